"""A long run through Celery: its cost, its memory over time, and its rows against a local run's.

python -m ops.benchmarks.archive lichess_db_standard_rated_2013-01.pgn.zst --games 10000
"""

import argparse
import contextlib
import json
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow.compute as pc

from ops.benchmarks.measure import PLYMILL, hardware, measure
from tests.harness.loopback import Background, RedisServer, rows_of

NIGHT_SECONDS = 8 * 3600
# Lichess's, in games.
DAY, MONTH = 3_300_000, 100_000_000
PERIODS = 5


def watch(run: Background, workers: list[Background]) -> tuple[dict[str, list[float]], float]:
    """Megabytes by role, once a second, and the CPU seconds of all processes."""
    memory, cpu = defaultdict[str, list[float]](list), {}
    while run.exit_code is None:
        for role, command in {"coordinator": run, "worker 1": workers[0]}.items():
            with contextlib.suppress(psutil.Error):
                memory[role].append(sum(p.memory_info().rss for p in command.family()) / 1e6)
        for process in (process for each in (run, *workers) for process in each.family()):
            with contextlib.suppress(psutil.Error):
                cpu[process.pid] = sum(process.cpu_times()[:2])
        time.sleep(1)
    return memory, sum(cpu.values())


def through_celery(
    grade: list[object], lake: Path, workers: int
) -> tuple[dict[str, Any], dict[str, list[float]], float]:
    """Run a `grade --json` command on new workers. Return its summary, and what `watch` saw."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="plymill-celery-")))
        flags = ["--lake", lake, "--broker", stack.enter_context(RedisServer(folder)).url]

        def start(name: str, *command: object) -> Background:
            return stack.enter_context(Background([*command, *flags], folder / name))

        started = [start(f"w{n}", *PLYMILL, "worker", "--jobs", 1) for n in range(workers)]
        for worker in started:
            worker.await_log("is ready")
        run = start("run", *grade)
        memory, cpu = watch(run, started)
        if run.exit_code:
            sys.exit(run.log)
        return json.loads(run.output), memory, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path)
    parser.add_argument("--preset", default="bulk")
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    grade = [*PLYMILL, "grade", given.dump, "--preset", given.preset, "--json"]
    with tempfile.TemporaryDirectory(prefix="plymill-archive-") as scratch:
        folder = Path(scratch)
        limited = [*grade, "--limit", given.games]
        summary, memory, cpu = through_celery(limited, folder / "lake", given.workers)
        # The strong players' games among them, which are spread over all of the run's shards.
        part = ("--min-rating", 1850, "--limit", given.games // 50)
        measure([*grade, *part, "--lake", folder / "local"])
        theirs, ours = (rows_of(folder / lake)["plies"] for lake in ("lake", "local"))
    theirs = theirs.filter(pc.is_in(theirs["game_id"], ours["game_id"]))
    ours = ours.filter(pc.is_in(ours["game_id"], theirs["game_id"]))
    games, per_night = summary["graded"], NIGHT_SECONDS * summary["graded"] / cpu
    print(f"{summary['analysis']}, {given.workers} workers, on {hardware()}:")
    print(f"{games:,} games and {summary['plies']:,} plies in {summary['seconds']:.0f} s.")
    print(f"{1000 * cpu / summary['plies']:.2f} ms of CPU a ply in all processes, ", end="")
    print(f"{summary['engine_cpu_seconds'] / cpu:.1%} of it inside Stockfish.")
    print(f"{per_night:,.0f} games a core-night. A day of Lichess needs ", end="")
    print(f"{DAY / per_night:.1f} cores for a night, and a month {MONTH / per_night:.0f}.")
    for role, megabytes in memory.items():
        peaks = (f"{max(period):.0f}" for period in np.array_split(megabytes, PERIODS))
        print(f"Peak MB of the {role} with its children, by fifth of the run: {', '.join(peaks)}")
    if not len(ours) or ours != theirs:
        sys.exit("A local run gives other rows.")
    print(f"A local run of {len(pc.unique(ours['game_id']))} of the games gives the same rows.")


if __name__ == "__main__":
    main()
