"""The Maia pass: how likely a person is to find the best move, and to play the error."""

import functools
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from plymill.schemas.layers import MAIA, MAIA_LAYER, LinesSettings, MaiaSettings
from plymill.schemas.tables import conform
from plymill.workers.maia.encoding import encode_game
from plymill.workers.maia.weights import OFFICIAL, WeightSet, file_name, load_model, nearest_model
from plymill.workers.passes.game import games_of

if TYPE_CHECKING:
    from plymill.workers.maia.network import MaiaNetwork

# As lc0 prints them. Further digits differ between families of CPU.
_DECIMALS = 4


def maia_settings(lines: LinesSettings, weights: WeightSet) -> MaiaSettings:
    return MaiaSettings(lines.analysis, MAIA_LAYER.version, lines.layer.key, dict(weights.hashes))


def judge_errors(
    folder: Path, settings: MaiaSettings, given: dict[str, pa.Table]
) -> dict[str, pa.Table]:
    """The layer's table, from `games`, `plies` and the tables of their lines layer.

    Every searched error gets a row. In Chess960, which Maia never learnt, it is all NULL.
    """
    errors = defaultdict[str, dict[int, dict[str, Any]]](dict)
    for error in given["searched_errors"].to_pylist():
        errors[error["game_id"]][error["ply"]] = error
    for line in given["lines"].filter(pc.field("rank") == 1).to_pylist():
        errors[line["game_id"]][line["ply"]]["best"] = line["uci"]
    ratings = given["games"].select(["white_elo", "black_elo"]).to_pylist()
    for game, rating in zip(games_of(given["games"], given["plies"]), ratings, strict=True):
        if game.chess960:
            continue
        plies = sorted(errors[game.id])
        positions = encode_game(game.start_fen, game.moves, {ply - 1 for ply in plies})
        for ply, position in zip(plies, positions, strict=True):
            error = errors[game.id][ply]
            model = nearest_model(rating["black_elo" if error["color"] == "white" else "white_elo"])
            name = file_name(model)
            policy = _network(folder / name, settings.weights[name]).policy(position)
            error["maia_model"] = model
            error["temptation"] = round(policy[error["uci"]], _DECIMALS)
            if "best" in error:
                error["findability"] = round(policy[error["best"]], _DECIMALS)
    rows = [error for of_game in errors.values() for error in of_game.values()]
    return {"maia": conform(pa.Table.from_pylist(rows, MAIA), MAIA, layer=settings.layer.key)}


@functools.lru_cache(maxsize=len(OFFICIAL))
def _network(file: Path, sha256: str) -> "MaiaNetwork":
    from plymill.workers.maia.network import MaiaNetwork  # needs the `maia` extra

    return MaiaNetwork(load_model(file, sha256))
