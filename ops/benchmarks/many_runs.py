"""Whether `estimate` takes longer for each run as a lake gets more runs.

    python -m ops.benchmarks.many_runs GAMES_WITH_EVALS.pgn [--runs 10000]

Every run lists one of those games, and has a dump of its own.
"""

import argparse
import tempfile
import time
from pathlib import Path

from msgspec.structs import replace

import plymill
from ops.benchmarks.measure import hardware
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.tables import with_columns


def add_runs(location: Path, count: int) -> None:
    """Add copies of the lake's first run, until it has `count` runs."""
    lake = Lake.open(location)
    first, *_ = lake.state.runs.values()
    file = lake.state.files_of("run_games", scope=first.id)[0]
    listed, change = lake.read(file).slice(0, 1), Change()
    for number in range(len(lake.state.runs), count):
        dumps = tuple(replace(dump, id=f"{number:032x}") for dump in first.dumps)
        run = replace(first, id=f"{number:012x}", dumps=dumps)
        change.runs.append(run)
        rows = with_columns(listed, {"run": [run.id]})
        change.add("run_games", rows, analysis=run.analysis, month=file.month, scope=run.id)
    lake.commit(lambda _: change)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump")
    parser.add_argument("--runs", type=int, default=10_000)
    given = parser.parse_args()
    print(hardware())
    with tempfile.TemporaryDirectory() as folder:
        lake = Path(folder, "lake")
        plymill.grade(given.dump, lake, evals="embedded", jobs=1)
        plymill.estimate(lake, "acpl")  # Python's imports
        for runs in (1, given.runs // 4, given.runs):
            if runs > 1:
                add_runs(lake, runs)
            started = time.process_time()
            plymill.estimate(lake, "acpl")
            print(f"{runs:,} runs: {time.process_time() - started:.2f} CPU-seconds")


if __name__ == "__main__":
    main()
