"""The rows of `layers`, and warnings about layers that are outdated or left out."""

import json
import logging
from collections.abc import Collection

import pyarrow as pa

from plymill.pipeline.lake.layers import basis_of, covered_games, is_outdated
from plymill.pipeline.lake.state import LakeState, Part
from plymill.pipeline.query.snapshot import Snapshot
from plymill.schemas.layers import LAYERS, TOP_MOVES_LAYER, kinds_behind, layer_flags
from plymill.schemas.records import Layer

log = logging.getLogger(__name__)


def layer_rows(snapshot: Snapshot) -> pa.Table:
    """Describe each layer, and warn of those that the user should make again."""
    state, rows = snapshot.lake.state, []
    for analysis in snapshot.analyses:
        for key, games in covered_games(state, analysis.name).items():
            layer = state.layers[key]
            shown = snapshot.current_layers[analysis.name].get(layer.kind)
            if warning := _warning(state, analysis.name, layer, shown):
                log.warning("%s", warning)
            rows.append(
                {
                    "layer": key,
                    "kind": layer.kind,
                    "analysis": analysis.name,
                    "is_current": layer == shown,
                    "games": games,
                    "engine": state.layers[basis_of(layer) or key]
                    .settings.get("engine", {})
                    .get("name"),
                    "weights": layer.settings.get("weights"),
                    "settings": json.dumps(layer.settings),
                }
            )
    return pa.Table.from_pylist(rows, LAYERS)


def rated_by_top_moves(snapshot: Snapshot) -> list[str]:
    """Name the analyses whose `engine_match_rate` comes from the top moves layer.

    A backward search's own rate is biased, so it is never shown. Embedded evals seldom have one.
    """
    return [
        each.name
        for each in snapshot.analyses
        if each.searches_backward
        or (not each.engine and TOP_MOVES_LAYER.name in snapshot.current_layers[each.name])
    ]


def kinds_named(words: Collection[str], snapshot: Snapshot) -> list[str]:
    """Name the kinds of layer behind the columns that are among these words."""
    needs_rates = "engine_match_rate" in words and rated_by_top_moves(snapshot)
    return [*kinds_behind(words), *([TOP_MOVES_LAYER.name] if needs_rates else [])]


def _warning(state: LakeState, analysis: str, layer: Layer, shown: Layer | None) -> str | None:
    """Say if the views show an outdated layer, or leave out one that has games they lack."""
    choice = f" --analysis {analysis}" if len(state.analyses) > 1 else ""
    command = f"`plymill grade {layer_flags(layer.kind, shown or layer)}{choice}`"
    if layer == shown and is_outdated(layer):
        return (
            f"The {layer.kind} layer of {analysis} is outdated. The views show it as an earlier "
            f"version of plymill made it, with NULL in any newer column. Upgrade it with {command}."
        )
    if layer == shown or all(
        _games_in(part, layer) <= _games_in(part, shown) for part in state.parts(analysis)
    ):
        return None
    basis = state.layers[basis_of(layer) or layer.key]
    origin = "with another engine or other weights"
    if is_outdated(layer) or is_outdated(basis):
        origin = "by an earlier version of plymill"
    elif (flags := layer_flags(layer.kind, layer)) != layer_flags(layer.kind, shown or layer):
        origin = f"with {flags}"
    return (
        f"The views leave out an earlier {layer.kind} layer of {analysis}, made {origin} "
        f"(see `layers`). Cover its games anew with {command}."
    )


def _games_in(part: Part, layer: Layer | None) -> int:
    return sum(file.rows for file in part.layer("layer_games", layer.key)) if layer else 0
