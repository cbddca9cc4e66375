"""Making one shard's rows of a layer."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.pipeline.grading.positions import position_rows
from plymill.schemas.layers import (
    WORKER_KINDS,
    CausesSettings,
    LinesSettings,
    MaiaSettings,
    TopMovesSettings,
)
from plymill.schemas.records import Layer
from plymill.schemas.tables import LAYER_GAMES, conform
from plymill.workers.engine.uci import Engine
from plymill.workers.maia.weights import weights_folder
from plymill.workers.passes.causes import explain_errors
from plymill.workers.passes.findability import judge_errors
from plymill.workers.passes.lines import search_errors
from plymill.workers.passes.top_moves import rank_moves

Tables = dict[str, pa.Table]


@dataclass(frozen=True)
class LayerShard:
    layer: Layer
    tables: Tables  # `games`, their `plies` in the same order, and their rows in the basis
    engine: Engine | None
    maia_weights: str | None

    def required_engine(self) -> Engine:
        """Give the engine, for a layer that cannot be made without it."""
        if self.engine is None:
            name = self.layer.settings["engine"]["name"]
            raise PlymillError(f"This worker has no engine. Install {name}.")
        return self.engine


def _positions(shard: LayerShard) -> Tables:
    return position_rows(shard.tables["games"], shard.tables["plies"])


def _lines(shard: LayerShard) -> Tables:
    engine, settings = shard.required_engine(), LinesSettings.of(shard.layer)
    return search_errors(engine, settings, shard.tables["games"], shard.tables["plies"])


def _causes(shard: LayerShard) -> Tables:
    engine, settings = shard.required_engine(), CausesSettings.of(shard.layer)
    games, plies = shard.tables["games"], shard.tables["plies"]
    return {"causes": explain_errors(engine, settings, games, plies)}


def _top_moves(shard: LayerShard) -> Tables:
    engine, settings = shard.required_engine(), TopMovesSettings.of(shard.layer)
    return rank_moves(engine, settings, shard.tables["games"], shard.tables["plies"])


def _maia(shard: LayerShard) -> Tables:
    folder = weights_folder(shard.maia_weights)
    return judge_errors(folder, MaiaSettings.of(shard.layer), shard.tables)


# For each of WORKER_KINDS, what gives the rows of its tables.
_MAKERS: dict[str, Callable[[LayerShard], Tables]] = {
    "positions": _positions,
    "causes": _causes,
    "lines": _lines,
    "maia": _maia,
    "top_moves": _top_moves,
}


def layer_rows(shard: LayerShard) -> Tables:
    """The layer's tables in their schemas, and the list of the games that they cover."""
    layer, kind = shard.layer, WORKER_KINDS.get(shard.layer.kind)
    if kind is None or layer.settings.get("version") != kind.version:
        raise PlymillError(
            f"This version of plymill cannot make the {layer.kind} layer as asked. "
            "Run the same version on every host."
        )
    tables = _MAKERS[kind.name](shard) | {"layer_games": shard.tables["games"]}
    schemas = kind.tables | {"layer_games": LAYER_GAMES}
    return {
        name: conform(tables[name], schema, layer=layer.key) for name, schema in schemas.items()
    }
