"""Making one shard's rows of a layer."""

import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.pipeline.grading.positions import position_rows
from plymill.schemas import layers
from plymill.schemas.layers import LinesSettings, MaiaSettings, PositionsSettings
from plymill.schemas.records import Layer
from plymill.schemas.tables import LAYER_GAMES, conform
from plymill.workers.engine.uci import Engine
from plymill.workers.maia.weights import weights_folder
from plymill.workers.passes import findability, lines


def layer_shard(
    layer: Layer, given: dict[str, pa.Table], engine: Engine | None, maia_weights: str | None
) -> dict[str, pa.Table]:
    match layer.kind, layer.settings.get("version"):
        case LinesSettings.kind, lines.VERSION:
            settings = LinesSettings.of(layer)
            if engine is None:
                raise PlymillError(f"This worker has no engine. Install {settings.engine.name}.")
            tables = lines.search_errors(engine, settings, given["games"], given["plies"])
        case MaiaSettings.kind, findability.VERSION:
            folder = weights_folder(maia_weights)
            tables = findability.judge_errors(folder, MaiaSettings.of(layer), given)
        case PositionsSettings.kind, layers.POSITIONS_VERSION:
            tables = {"positions": position_rows(given["games"], given["plies"])}
        case _:
            raise PlymillError(
                f"This version of plymill cannot make the {layer.kind} layer as asked. "
                "Run the same version on every host."
            )
    return tables | {"layer_games": conform(given["games"], LAYER_GAMES, layer=layer.key)}
