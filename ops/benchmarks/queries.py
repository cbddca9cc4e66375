"""The CPU time of queries under a memory limit and with no spilling, as multiples of a plain scan.

    python -m ops.benchmarks.queries LAKE [targets] [cookbook] [studies] [estimates] [all-plies]

`ops.benchmarks.day_lake` builds a large lake. `studies` shows what `compare` and `player` spill
under that limit, and `all-plies` is `compare` with every game's moves.
"""

import argparse
import re
import statistics
import tempfile
import threading
import time
from collections.abc import Mapping
from pathlib import Path

import duckdb

import plymill
from ops.benchmarks.measure import PLYMILL, hardware, measure

MEMORY_LIMIT = "2GB"
COOKBOOK = Path(__file__).parents[2] / "docs/guides/cookbook.md"
# The examples of the cookbook, which give way to a player and a game of the lake.
PLAYER, GAME = "Player7", "s0000007"
SCAN = "SELECT lichess_phase, avg(eval_cp) FROM plies GROUP BY 1"


def mean(column: str, by: str, rows: str = "moves") -> str:
    return f"SELECT {by}, avg({column}) FROM {rows} GROUP BY 1"


def worst(rows: str) -> str:
    return f"FROM {rows} ORDER BY win_loss DESC LIMIT 10"


BAND = "mover_rating // 200"
TARGETS = {
    "cp_loss by phase (5)": mean("cp_loss", "lichess_phase"),
    "win_loss by rating (5)": mean("win_loss", BAND),
    "accuracy by speed (5)": mean("accuracy", "game_speed"),
    "seconds_spent by rating (5)": mean("seconds_spent", BAND),
    "The ten worst moves (5)": worst("moves"),
    "chessblood's cp_loss by phase (8)": mean(
        "cp_loss", "lichess_phase", "method_moves('chessblood')"
    ),
    "mq's win_loss by rating (8)": mean("win_loss", BAND, "method_moves('mq')"),
    "gchess's accuracy by speed (8)": mean("accuracy", "game_speed", "method_moves('gchess')"),
    "gchess's ten worst moves (8)": worst("method_moves('gchess')"),
    "One player's moves (1)": f"FROM moves WHERE mover = '{PLAYER}'",
    "LIMIT 10 (1)": "FROM moves LIMIT 10",
}
# An expression on `moves`, its --by, and its --adjust-for if it has one.
ESTIMATES = [
    ("cp_loss", "lichess_phase"),
    ("accuracy", BAND),
    ("win_loss", "least(move_number, 60)"),
    ("is_blunder", "clock_before_seconds < 10", "floor(win_percent_before / 5)"),
]


def cookbook() -> dict[str, str]:
    recipe = re.compile(r"^## (.+?)\n.*?```sql\n(.*?)```", re.DOTALL | re.MULTILINE)
    return dict(recipe.findall(COOKBOOK.read_text("utf-8")))


def timed(connection: duckdb.DuckDBPyConnection, query: str) -> float:
    started = time.process_time()
    if not connection.execute(query).fetchall():
        print(f"No rows from: {query}")
    return time.process_time() - started


def report(connection: duckdb.DuckDBPyConnection, queries: Mapping[str, str], rounds: int) -> None:
    """Each query is timed beside a scan, since the machine's speed drifts."""
    for name, query in queries.items():
        started = time.process_time()
        connection.execute(f"EXPLAIN {query}").fetchall()  # which stores any scores that it lacks
        if (first_use := time.process_time() - started) > 1:
            print(f"{name}: {first_use:.0f} CPU-s once, to store its scores")
        pairs = [(timed(connection, SCAN), timed(connection, query)) for _ in range(rounds)]
        scan, seconds = map(statistics.median, zip(*pairs, strict=True))
        scans = statistics.median(own / scan for scan, own in pairs)
        print(f"{name:58}{seconds:7.2f} CPU-s{scans:7.2f} scans of {scan:.2f} s", flush=True)


def report_command(lake: Path, *arguments: object) -> None:
    """A study cannot be told not to spill, so its folder is watched."""
    spilled, done = [0], threading.Event()
    with tempfile.TemporaryDirectory() as folder:

        def watch() -> None:
            while not done.wait(0.5):
                files = [file for file in Path(folder).rglob("*.tmp") if file.exists()]
                spilled.append(sum(file.stat().st_size for file in files))

        threading.Thread(target=watch, daemon=True).start()
        limits = ["--memory-limit", MEMORY_LIMIT, "--temp-directory", folder]
        cost = measure([*PLYMILL, *arguments, "--lake", lake, *limits])
        done.set()
    print(
        f"plymill {' '.join(map(str, arguments)):50}{cost.cpu_seconds:7.1f} CPU-s, a peak of "
        f"{cost.peak_megabytes:,.0f} MB, {max(spilled) / 1e6:,.0f} MB spilled",
        flush=True,
    )


def report_estimate(lake: Path, expression: str, by: str, *strata: str) -> None:
    """Against the query that gives the same groups' plain means."""
    plain = f"SELECT {', '.join((by, *strata))}, avg({expression}::DOUBLE) FROM moves GROUP BY ALL"
    plain_seconds = measure([*PLYMILL, "sql", plain, "--lake", lake]).cpu_seconds
    flags = ["--by", by, *(word for stratum in strata for word in ("--adjust-for", stratum))]
    cost = measure([*PLYMILL, "estimate", expression, "--of", "moves", *flags, "--lake", lake])
    print(
        f"estimate {expression} {' '.join(flags)}: {cost.cpu_seconds:.1f} CPU-s, "
        f"{cost.cpu_seconds / plain_seconds:.1f} times the plain query, "
        f"{cost.peak_megabytes:,.0f} MB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path)
    parser.add_argument("groups", nargs="*", default=["targets", "cookbook", "studies"])
    parser.add_argument("--rounds", type=int, default=1, help="of each target, for a median")
    given = parser.parse_args()
    connection = plymill.connect(given.lake, memory_limit=MEMORY_LIMIT)
    connection.execute("SET temp_directory = ''")
    [(games, plies)] = connection.sql("SELECT games, plies FROM analyses").fetchall()
    print(f"{plies:,} plies in {games:,} games, on {hardware()}")
    example = """SELECT min(player), min(game_id) FROM player_games WHERE speed = 'blitz'
        GROUP BY lower(player) ORDER BY count(*) DESC, 1 LIMIT 1"""
    player, game = (connection.sql(example).fetchall() or [(PLAYER, GAME)])[0]
    for group, queries, rounds in (("targets", TARGETS, given.rounds), ("cookbook", cookbook(), 1)):
        if group in given.groups:
            filled = {
                name: query.replace(PLAYER, player).replace(GAME, game)
                for name, query in queries.items()
            }
            report(connection, filled, rounds)
    connection.close()
    if "studies" in given.groups:
        report_command(given.lake, "compare")
        report_command(given.lake, "player", player)
    if "estimates" in given.groups:
        for question in ESTIMATES:
            report_estimate(given.lake, *question)
    if "all-plies" in given.groups:
        report_command(given.lake, "compare", "--ply-games", games)


if __name__ == "__main__":
    main()
