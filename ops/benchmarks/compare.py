"""Time and peak memory of `plymill compare` on a month's worth of player-games.

    python -m ops.benchmarks.compare GAMES_WITH_EVALS.pgn [--player-games N] [--lake FOLDER]

The lake holds the dump's games over and over, with all their plies, under fresh ids and players.
Their scores are jittered, since counting 500 distinct values would be too easy.
"""

import argparse
import json
import math
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ops.benchmarks.measure import PLYMILL, hardware, measure
from ops.benchmarks.queries import one_part
from plymill.pipeline.grading.catalog import built_in_methods
from plymill.pipeline.grading.scores import score_games, scores_layer
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.research.statistics.metrics import metrics_of
from plymill.schemas.analysis import EMBEDDED

TARGET_MEGABYTES = 2000
PLAYER_GAMES_PER_PLAYER = 10


def replaced(rows: pa.Table, **columns: pa.Array) -> pa.Table:
    for name, values in columns.items():
        index = rows.column_names.index(name)
        rows = rows.set_column(index, rows.field(index), values.cast(rows.field(index).type))
    return rows


def build_lake(
    folder: Path, games: pa.Table, plies: pa.Table, player_games: int, last_ply: int | None
) -> None:
    scores = score_games(games, plies)
    if last_ply:
        plies = plies.filter(pc.less_equal(plies["ply"], last_ply))
    lake, layer, dice = Lake.open(folder, create=True), scores_layer(), np.random.default_rng(0)
    for number in range(math.ceil(player_games / len(scores))):
        ids = pa.array([f"{number:04x}{row:04x}" for row in range(len(games))])
        # A few players have thousands of games, and most have a handful.
        pairs = dice.random((len(games), 2)) ** 2 * player_games / PLAYER_GAMES_PER_PLAYER
        white, black, player, opponent = (
            pa.array([f"player{n}" for n in side.astype(int).ravel().tolist()])
            for side in (pairs[:, 0], pairs[:, 1], pairs, pairs[:, ::-1])
        )
        jittered = {
            metric.column: pc.multiply(scores[metric.column], dice.uniform(0.9, 1, len(scores)))
            for metric in metrics_of(built_in_methods())
        }
        tables = {
            "games": replaced(games, white=white, black=black),
            "plies": plies,
            "player_games": replaced(scores, player=player, opponent=opponent, **jittered),
        }
        change, part = Change(analyses=[EMBEDDED], layers=[layer]), new_name()
        for table, rows in tables.items():
            change.add(
                table,
                replaced(rows, game_id=ids.take(rows["game_id"].cast(pa.int32()))),
                analysis=EMBEDDED.name,
                month=games["month"][0].as_py(),
                part=part,
                scope=layer.key if table == "player_games" else "",
            )
        lake.commit(lambda _, change=change: change)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path)
    parser.add_argument("--player-games", type=int, default=12_000_000)
    parser.add_argument("--last-ply", type=int, help="store no later plies, to build faster")
    parser.add_argument("--lake", type=Path, help="keep the lake here, and reuse it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.lake or Path(scratch, "lake")
        if not folder.exists():
            games, plies = one_part(arguments.dump, Path(scratch, "seed"))
            build_lake(folder, games, plies, arguments.player_games, arguments.last_ply)
        cost = measure([*PLYMILL, "compare", "--lake", folder, "--format", "json"])
        plies = sum(part.plies.rows for part in Lake.open(folder).state.parts())
    compared = json.loads(cost.output)["tables"]["correlations"][0]["n"]
    print(
        f"{compared:,} player-games and {plies:,} plies on {hardware()}: "
        f"{cost.cpu_seconds:.0f} s of CPU, {cost.wall_seconds:.0f} s in all, a peak of "
        f"{cost.peak_megabytes:,.0f} MB (target: under {TARGET_MEGABYTES:,})"
    )


if __name__ == "__main__":
    main()
