"""The rows of `layers`."""

import json
import logging

import pyarrow as pa

from plymill.pipeline.lake.layers import basis_of, covered_games
from plymill.pipeline.query.snapshot import Snapshot
from plymill.schemas.layers import LAYERS

log = logging.getLogger(__name__)


def layer_rows(snapshot: Snapshot) -> pa.Table:
    """Warns when a layer that the views leave out covers more games than the one they show."""
    state, rows = snapshot.lake.state, []
    for analysis in snapshot.analyses:
        current, counts = (
            snapshot.current_layers[analysis.name],
            covered_games(state, analysis.name),
        )
        for key, games in counts.items():
            layer = state.layers[key]
            shown = current.get(layer.kind)
            if games > (counts[shown.key] if shown else 0):
                log.warning(
                    "The views leave out an earlier %s layer of %s, made with another engine or "
                    "other weights (see `layers`). Cover its games anew with `plymill grade --%s`.",
                    *(layer.kind, analysis.name, layer.kind),
                )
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
