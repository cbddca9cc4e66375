"""The time and memory of `export` and `delete` on a large lake, which is left as it is.

    python -m ops.benchmarks.export_and_delete LAKE

It works in a folder beside the lake, and needs about as much room again.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import plymill
from ops.benchmarks.measure import PLYMILL, hardware, measure

_PLAYERS = """
    SELECT max(player) FILTER (games = 20), arg_max(player, games), max(games) FROM players
"""


def report(name: str, *arguments: object) -> None:
    cost = measure([*PLYMILL, *arguments])
    print(
        f"{name}: {cost.wall_seconds:.0f} s, {cost.cpu_seconds:.0f} CPU-s, "
        f"{cost.peak_megabytes:,.0f} MB. {' '.join(cost.output.split())}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path)
    lake = parser.parse_args().lake.resolve()
    with plymill.connect(lake, memory_limit="2GB") as connection:
        [(usual, busiest, games)] = connection.sql(_PLAYERS).fetchall()
        [(last_day,)] = connection.sql("SELECT max(date) FROM games").fetchall()
    print(f"On {hardware()}. The busiest player has {games:,} games.")
    exports = {
        "Export all": ("all",),
        "Export one player": ("one", "--player", busiest),
        "Export all, pseudonymised": ("hidden", "--pseudonymise"),
        "Export all as PGN": ("all.pgn.zst",),
    }
    for name, (output, *flags) in exports.items():
        with tempfile.TemporaryDirectory(dir=lake.parent) as folder:
            report(name, "export", "--lake", lake, "--output", Path(folder, output), *flags)
    deletions = {
        "Delete a player of 20 games": ("--player", usual),
        "Delete the busiest player": ("--player", busiest),
        "Delete all, by date": ("--until", last_day),
    }
    with tempfile.TemporaryDirectory(dir=lake.parent) as folder:
        # A lake's files never change, so links to them are a copy.
        copy = shutil.copytree(lake, Path(folder, "lake"), copy_function=os.link)
        for name, flags in deletions.items():
            report(name, "delete", "--lake", copy, "--yes", *flags)


if __name__ == "__main__":
    main()
