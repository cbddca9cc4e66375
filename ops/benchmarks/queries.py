"""Query speed on a large lake under a memory limit, as ratios to a plain scan.

    python -m ops.benchmarks.queries GAMES_WITH_EVALS.pgn [--parts 50] [--lake FOLDER]

The lake holds the dump's games over and over under fresh ids, a million plies to a part.
"""

import argparse
import random
import resource
import shutil
import statistics
import string
import subprocess
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import plymill
from ops.benchmarks.measure import PLYMILL, hardware, measure
from plymill.pipeline.grading.labels import label_plies
from plymill.pipeline.grading.scores import score_games, scores_layer
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.parts import PART_PLIES
from plymill.schemas.analysis import EMBEDDED

MEMORY_LIMIT = "2GB"
REPEATS = 5
SCAN = "SELECT max(mean) FROM (SELECT avg(eval_cp) AS mean FROM plies GROUP BY game_id)"
BY_BAND = """
    SELECT rating // 200 * 200 AS band, speed, count(*), avg(accuracy_lichess), avg(acpl)
    FROM player_games GROUP BY ALL"""
NEW_METHOD = "[curve]\nslope = 0.003\n[skip]\nbook = true\n"


@dataclass(frozen=True)
class Timing:
    wall_seconds: float
    cpu_seconds: float


def one_part(dump: Path, scratch: Path) -> tuple[pa.Table, pa.Table]:
    """The dump's graded games, repeated to the size of a part. An id is the game's row."""
    grade = [*PLYMILL, "grade", str(dump), "--evals", "embedded", "--lake", str(scratch)]
    subprocess.run(grade, check=True, capture_output=True)
    lake = Lake.open(scratch)
    games = pa.concat_tables(lake.read(part.games) for part in lake.state.parts())
    plies = pa.concat_tables(lake.read(part.plies) for part in lake.state.parts())
    copies = max(1, round(PART_PLIES / len(plies)))
    games, plies = (pa.concat_tables([rows] * copies).combine_chunks() for rows in (games, plies))
    rows = np.arange(len(games))
    owners = np.repeat(rows, games["ply_count"].to_numpy())
    return with_ids(games, pa.array(rows)), with_ids(plies, pa.array(owners))


def with_ids(rows: pa.Table, ids: pa.Array) -> pa.Table:
    index = rows.column_names.index("game_id")
    return rows.set_column(index, rows.field(index), ids.cast(pa.string()))


def build_lake(folder: Path, games: pa.Table, plies: pa.Table, parts: int) -> None:
    started = time.process_time()
    plies = label_plies(games, plies)
    labelled = time.process_time()
    scores = score_games(games, plies)
    label_cost, score_cost = labelled - started, time.process_time() - labelled
    print(
        f"At grading, per ply: {label_cost / len(plies) * 1e6:.2f} µs of CPU for labels, "
        f"{score_cost / len(plies) * 1e6:.2f} µs for the scores of all methods"
    )
    lake, layer, rng = Lake.open(folder, create=True), scores_layer(), random.Random(0)
    alphabet = string.ascii_letters + string.digits
    for _ in range(parts):
        ids = pa.array(sorted("".join(rng.choices(alphabet, k=8)) for _ in range(len(games))))
        change, part = Change(analyses=[EMBEDDED], layers=[layer]), new_name()
        for table, rows in {"games": games, "plies": plies, "player_games": scores}.items():
            change.add(
                table,
                with_ids(rows, ids.take(pc.cast(rows["game_id"], pa.int32()))),
                analysis=EMBEDDED.name,
                month=games["month"][0].as_py(),
                part=part,
                scope=layer.key if table == "player_games" else "",
            )
        lake.commit(lambda _, change=change: change)


def timed(connection: duckdb.DuckDBPyConnection, queries: Iterable[str]) -> Timing:
    """The median of the queries' times."""
    walls, cpus = [], []
    for query in queries:
        wall, cpu = time.perf_counter(), time.process_time()
        if not len(connection.sql(query).to_arrow_table()):
            raise SystemExit(f"No rows from: {query}")
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return Timing(statistics.median(walls), statistics.median(cpus))


def report_queries(folder: Path) -> None:
    connection = plymill.connect(folder, memory_limit=MEMORY_LIMIT)
    games, plies = connection.sql("SELECT games, plies FROM analyses").fetchall()[0]
    print(f"{plies:,} plies in {games:,} games; medians of {REPEATS}, limit {MEMORY_LIMIT}")
    sample = connection.sql(f"SELECT game_id FROM games ORDER BY hash(game_id) LIMIT {REPEATS}")
    ids = [game_id for (game_id,) in sample.fetchall()]
    scan = timed(connection, [SCAN] * REPEATS)
    timings = {
        "avg(eval_cp) by game": scan,
        "accuracy and ACPL by band and speed (target 1)": timed(connection, [BY_BAND] * REPEATS),
    }
    for view in ("games", "plies", "player_games", "moves"):
        lookups = [f"FROM {view} WHERE game_id = '{game_id}'" for game_id in ids]
        timings[f"one game from {view} (target 0.1)"] = timed(connection, lookups)
    for name, timing in timings.items():
        wall, cpu = timing.wall_seconds, timing.cpu_seconds
        print(
            f"{name:48} {wall:6.3f} s wall ({wall / scan.wall_seconds:.3f}x)"
            f" {cpu:6.3f} s CPU ({cpu / scan.cpu_seconds:.3f}x)"
        )
    print(f"Peak of this process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


def report_new_method(folder: Path, scratch: Path) -> None:
    """The whole command, on a copy, so that the scores are never there already."""
    copy = shutil.copytree(folder, scratch / f"copy-{new_name()}")
    plies = sum(part.plies.rows for part in Lake.open(copy).state.parts())
    (scratch / "mine.toml").write_text(NEW_METHOD)
    query = "SELECT speed, avg(accuracy) FROM method_scores('mine') GROUP BY ALL"
    flags = ["--lake", copy, "--method-file", scratch / "mine.toml", "--memory-limit", MEMORY_LIMIT]
    first, again = (measure([*PLYMILL, "sql", query, *flags]) for _ in range(2))
    print(
        f"A new method on {plies:,} plies: {first.cpu_seconds:.1f} s CPU, peak "
        f"{first.peak_megabytes:.0f} MB; {again.cpu_seconds:.1f} s once stored; the difference is "
        f"{(first.cpu_seconds - again.cpu_seconds) / plies * 1e6:.2f} µs a ply"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path, help="games with [%%eval] comments")
    parser.add_argument("--parts", type=int, default=50, help="millions of plies")
    parser.add_argument("--lake", type=Path, help="build the lakes here, and reuse them next time")
    parser.add_argument("--no-new-method", action="store_true", help="skip the slowest measure")
    arguments = parser.parse_args()
    print(hardware())
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        sizes = sorted({max(1, arguments.parts // 5), arguments.parts})
        lakes = {parts: (arguments.lake or scratch) / f"parts-{parts}" for parts in sizes}
        if missing := [parts for parts, folder in lakes.items() if not folder.exists()]:
            games, plies = one_part(arguments.dump, scratch / "seed")
            for parts in missing:
                build_lake(lakes[parts], games, plies, parts)
        report_queries(lakes[arguments.parts])
        for folder in [] if arguments.no_new_method else lakes.values():
            report_new_method(folder, scratch)


if __name__ == "__main__":
    main()
