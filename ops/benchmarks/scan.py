"""The cost of scanning with a filter and a 1% sample, beside zstd + grep and python-chess.

python -m ops.benchmarks.scan RECENT.pgn... [--gigabytes 1 10] [--two-cores]
"""

import argparse
import json
import shlex
import sys
import tempfile
import time
from pathlib import Path

import chess.pgn

from ops.benchmarks.dumps import real_games, write_dump, zstd
from ops.benchmarks.measure import Measured, hardware, measure

BASELINE_GAMES = 20_000
FLAGS = ("--min-rating", 1500, "--speed", "blitz,rapid", "--sample", 0.01)
# The real command as a dry run, but without the trial grading that follows its scan.
DRY_RUN = """
import plymill.pipeline.coordinator.sinks.dry_run as estimate
from plymill.cli.main import main
estimate.TRIAL_GAMES = 0
main()
"""


def scan(dump: Path, games: int, jobs: int) -> Measured:
    lake = dump.with_name("lake")
    flags = (*FLAGS, "--dry-run", "--json", "--jobs", jobs)
    measured = measure([sys.executable, "-c", DRY_RUN, "grade", dump, "--lake", lake, *flags])
    seen = json.loads(measured.output)["seen"]
    if seen != games:
        raise SystemExit(f"The scan saw {seen:,} of {games:,} games.")
    return measured


def read_headers_seconds_per_game(dump: Path) -> float:
    with zstd.open(dump, "rt", encoding="utf-8") as stream:
        started, count = time.process_time(), 0
        while count < BASELINE_GAMES and chess.pgn.read_headers(stream) is not None:
            count += 1
    return (time.process_time() - started) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="plain PGN from a recent Lichess month")
    parser.add_argument("--gigabytes", nargs="+", type=float, default=[1, 10], help="of text")
    parser.add_argument("--two-cores", action="store_true", help="needs two idle cores")
    arguments = parser.parse_args()
    sources = real_games(arguments.files)
    print(hardware())
    for gigabytes in arguments.gigabytes:
        with tempfile.TemporaryDirectory() as folder:
            dump = Path(folder) / "month.pgn.zst"
            games = write_dump(dump, sources, int(gigabytes * 1e9))
            floor = measure(
                ["sh", "-c", rf"zstd -dc {shlex.quote(str(dump))} | grep -c '^\[Event '"]
            )
            ours = scan(dump, games, jobs=1)
            headers = read_headers_seconds_per_game(dump) * games
            cpu = ours.cpu_seconds
            print(f"{gigabytes:g} GB of text, {games:,} games")
            print(f"  plymill       {cpu:7.1f} CPU-s, start-up included")
            print(f"  zstd + grep   {floor.cpu_seconds:7.1f} CPU-s: ", end="")
            print(f"plymill takes {cpu / floor.cpu_seconds:.2f} times that (target: at most 3)")
            print(f"  read_headers  {headers:7.1f} CPU-s, from {BASELINE_GAMES:,} games: ", end="")
            print(f"plymill is {headers / cpu:.1f} times as fast (target: at least 10)")
            print(f"  largest process {ours.peak_megabytes:.0f} MB (target: at most 500)")
            if arguments.two_cores:
                gain = ours.wall_seconds / scan(dump, games, jobs=2).wall_seconds
                print(f"  two jobs are {gain:.2f} times as fast as one (target: at least 1.7)")


if __name__ == "__main__":
    main()
