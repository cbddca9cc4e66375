"""An analysis's layers that list their games: which ones the views show, and adding to one."""

import functools
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.index import GameIndex
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState, Part
from plymill.schemas.layers import worker_kind
from plymill.schemas.records import Layer
from plymill.schemas.tables import LAYER_GAMES, conform
from plymill.schemas.tasks import LayerTask


def covered_games(state: LakeState, analysis: str) -> dict[str, int]:
    """Count the games of each layer that covers any, by its key.

    The layer that was asked for last comes last.
    """
    counts = dict.fromkeys(state.layers, 0)
    for file in state.files_of("layer_games", analysis):
        counts[file.scope] += file.rows
    return {key: count for key, count in counts.items() if count}


def current_layers(state: LakeState, analysis: str) -> dict[str, Layer]:
    """Return the latest layer of each kind. One with a basis counts only if that basis is shown."""
    layers = [state.layers[key] for key in covered_games(state, analysis)]
    current = {layer.kind: layer for layer in layers if not basis_of(layer)}
    keys = [layer.key for layer in current.values()]
    return current | {layer.kind: layer for layer in layers if basis_of(layer) in keys}


def basis_of(layer: Layer) -> str | None:
    """The key of the layer whose rows this one is made from, under a setting like `lines_layer`."""
    basis = worker_kind(layer.kind).basis
    return str(layer.settings[f"{basis.name}_layer"]) if basis else None


def is_outdated(layer: Layer) -> bool:
    """Whether the version of its kind has been raised since the layer was made."""
    return int(layer.settings["version"]) < worker_kind(layer.kind).version


def parts_with_unnamed_copies(state: LakeState, analysis: str) -> list[Part]:
    """List the parts with a layer that does not say which copies of the games it was made from."""
    return [
        part
        for part in state.parts(analysis)
        if any(file.table == "layer_games" and not file.names_copies for file in part.layers)
    ]


def _is_sorted(values: pa.ChunkedArray) -> bool:
    return not pc.any(pc.greater(values[:-1], values[1:])).as_py()


def layer_change(lake: Lake, task: LayerTask, shards: Sequence[dict[str, pa.Table]]) -> Change:
    """Store the shards' rows with the parts that hold their games now, after any compaction.

    A game that has been replaced meanwhile is left out, since the rows describe its old copy.
    """
    state, key, index, change = lake.state, task.layer.key, GameIndex(lake), Change()
    tables = {name: pa.concat_tables(shard[name] for shard in shards) for name in shards[0]}
    covered = conform(tables["layer_games"], LAYER_GAMES, layer=key)
    new = index.absent(state.files_of("layer_games", task.analysis, key), covered)
    tables["layer_games"] = new
    files = state.files_of("games", task.analysis)
    for file, stored in index.matches(files, new, ["game_id", "text_hash"]):
        made_from = new["text_hash"].take(pc.index_in(stored["game_id"], new["game_id"]))
        games = stored.filter(pc.equal(stored["text_hash"], made_from))
        add = functools.partial(change.add, analysis=task.analysis, month=file.month, scope=key)
        for name, rows in tables.items():
            rows = rows.filter(pc.is_in(rows["game_id"], games["game_id"]))
            rows = rows if _is_sorted(rows["game_id"]) else rows.sort_by("game_id")
            if rows.num_rows:
                add(name, rows, part=file.part)
    if change.added and key not in state.layers:
        change.layers.append(task.layer)
    return change
