"""Whether questions about one month get slower as a lake gets other months.

    python -m ops.benchmarks.pruning GAMES_WITH_EVALS.pgn [--parts 7000] [--s3-ms 30]

The parts are small: each has the first few of those games, under new ids and one date.
"""

import argparse
import contextlib
import datetime
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

import plymill
from ops.benchmarks.dumps import fresh_id
from ops.benchmarks.measure import hardware
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import open_store
from plymill.schemas.tables import RUN_GAMES, conform, with_columns
from tests.harness.s3 import S3Server

MONTHS, DAYS = 12, 28
GAMES_A_PART = 6  # enough plies for a file to get statistics and a Bloom filter
S3_LAKE = "s3://chess/lake"
GAME = "zzzzzzz0"  # in the first part
QUERIES = {
    "One month": "SELECT avg(win_loss) FROM moves WHERE month = '2025-01'",
    "A range of dates": "SELECT avg(win_loss) FROM moves "
    "WHERE game_date BETWEEN '2025-01-10' AND '2025-01-12'",
    "One game, with its month": f"FROM moves WHERE game_id = '{GAME}' AND month = '2025-01'",
    "One game, by its id alone": f"FROM moves WHERE game_id = '{GAME}'",
    "LIMIT 10": "FROM moves LIMIT 10",
}


def add_month(lake: Lake, seed: Lake, month: int, parts: int) -> None:
    """A commit for each day, and one list of the month's games, as a compaction leaves it."""
    [original], [run] = seed.state.parts(), seed.state.runs
    tables = {file: seed.read(file) for file in original.files}
    old_ids, chance = tables[original.games]["game_id"], random.Random(month)
    listed = []
    for day in range(1, DAYS + 1):
        change = Change(analyses=[*seed.state.analyses.values()])
        change.layers += seed.state.layers.values()
        date = datetime.date(2025, month, day)
        place = {"analysis": original.games.analysis, "month": f"{date:%Y-%m}"}
        for number in range(day - 1, parts, DAYS):
            ids, part = sorted(fresh_id(chance).decode() for _ in old_ids), new_name()
            if (month, number) == (1, 0):
                ids[-1] = GAME
            for file, rows in tables.items():
                new_ids = pa.array(ids).take(pc.index_in(rows["game_id"], old_ids))
                renamed = with_columns(rows, {"game_id": new_ids})
                dated = conform(renamed, rows.schema, date=date, game_date=date, **place)
                change.add(file.table, dated, part=part, scope=file.scope, **place)
            listed.append(
                conform(pa.table({"game_id": ids}), RUN_GAMES, run=run, date=date, **place)
            )
        if day == DAYS:
            change.add("run_games", pa.concat_tables(listed).sort_by("game_id"), scope=run, **place)
        lake.commit(lambda _, change=change: change)


def copy_to_s3(lake: Lake, server: S3Server) -> None:
    latency, server.latency = server.latency, 0
    bucket = open_store(S3_LAKE)
    missing = sorted(set(lake.store.walk("")) - set(bucket.walk("")))
    bucket.map(lambda path: bucket.write(path, lake.store.read(path)), missing)
    server.latency = latency


def report(location: str, server: S3Server | None) -> None:
    """Each query is the first of its connection, so nothing is cached."""

    def show(name: str, action: Callable[[], object]) -> None:
        started, requests = time.perf_counter(), len(server.requests) if server else 0
        action()
        counted = f"{len(server.requests) - requests:8,} requests" if server else ""
        print(f"  {name:28}{time.perf_counter() - started:7.2f} s{counted}", flush=True)

    plymill.connect(location).close()  # Python's imports
    show("Connect", lambda: plymill.connect(location).close())
    for name, query in QUERIES.items():
        with plymill.connect(location) as connection:
            show(name, lambda query=query, own=connection: own.execute(query).fetchall())
    show("plymill game", lambda: plymill.game(location, GAME))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path, help="games of one month, with [%%eval] comments")
    parser.add_argument("--parts", type=int, default=7_000)
    parser.add_argument("--s3-ms", type=float, help="also on a mock S3 that adds this delay")
    given = parser.parse_args()
    print(hardware())
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        plymill.grade(given.dump, f"{folder}/seed", evals="embedded", limit=GAMES_A_PART)
        seed, lake = Lake.open(f"{folder}/seed"), Lake.open(f"{folder}/lake", create=True)
        server = given.s3_ms and stack.enter_context(
            contextlib.closing(S3Server(given.s3_ms / 1e3))
        )
        for month in range(1, MONTHS + 1):
            add_month(lake, seed, month, round(given.parts / MONTHS + 0.5))
            if month not in (1, MONTHS):
                continue
            print(f"{month} months, {len(lake.state.parts()):,} parts, in a folder")
            report(lake.store.location, None)
            if server:
                copy_to_s3(lake, server)
                print("On S3")
                report(S3_LAKE, server)


if __name__ == "__main__":
    main()
