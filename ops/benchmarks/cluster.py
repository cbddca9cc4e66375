"""How the cluster scales.

python -m ops.benchmarks.cluster throughput DUMP   Celery against the local executor; idle cores
python -m ops.benchmarks.cluster shards            the coordinator's CPU for each shard
python -m ops.benchmarks.cluster commits           opening and resuming a lake with a long log
"""

import argparse
import contextlib
import datetime
import functools
import json
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import pyarrow as pa

from ops.benchmarks.measure import PLYMILL, hardware, measure
from plymill.pipeline.coordinator.executor import Report
from plymill.pipeline.coordinator.pace import SHARD_SECONDS
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.lake import CHECKPOINT_EVERY, Lake
from plymill.schemas.tables import conform
from plymill.schemas.tasks import Task, TaskRef
from plymill.workers.host import HostSettings, core_count
from plymill.workers.tasks import TaskRunner
from tests.harness.loopback import Background, RedisServer, rows_of

GAMES_PER_COMMIT = 15_000  # a million plies
# `plymill worker`, with CannedChild in place of its child processes.
CANNED_PLYMILL = (
    sys.executable,
    "-c",
    "from ops.benchmarks.cluster import CannedChild; from plymill.cli.main import main;"
    "from plymill.workers.executors.cluster import slots;"
    "slots.LocalExecutor = CannedChild; main()",
)


class CannedChild(TaskRunner):
    """A near-free task: it grades its first game, and gives every later one the same rows."""

    def __init__(self, host: HostSettings, jobs: int) -> None:
        super().__init__(host)
        self._rows: dict[str, pa.Table] = {}

    def submit(self, ref: TaskRef) -> None:
        self._report = self.run(ref)

    def poll(self, timeout: float) -> list[Report]:
        return [self._report]

    def _tables(self, task: Task, given: dict[str, pa.Table]) -> dict[str, pa.Table]:
        self._rows = self._rows or super()._tables(task, given)
        game_id = given["candidates"]["game_id"][0].as_py()
        return {name: conform(t, t.schema, game_id=game_id) for name, t in self._rows.items()}


@contextlib.contextmanager
def serving(
    lake: Path, workers: int, jobs: int, program: Sequence[str] = PLYMILL
) -> Iterator[list[object]]:
    """Start Redis and workers, and give the flags that send a run to them."""
    with contextlib.ExitStack() as stack:
        flags = ["--lake", lake, "--broker", stack.enter_context(RedisServer(lake.parent)).url]
        for number in range(workers):
            command = [*program, "worker", "--jobs", jobs, *flags]
            stack.enter_context(Background(command, Path(f"{lake}-{number}"))).await_log("is ready")
        yield flags


def write_tiny_games(path: Path, count: int) -> Path:
    game = '[Date "2020.01.01"]\n[Round "{}"]\n\n1. e4 {{ [%eval 0.3] }} e5 {{ [%eval 0.2] }} *\n\n'
    path.write_text("".join(game.format(number) for number in range(count)))
    return path


def throughput(folder: Path, given: argparse.Namespace) -> None:
    run = [*PLYMILL, "grade", given.dump, "--limit", given.games, "--preset", "quick"]
    seconds = {"local": 0.0, "celery": 0.0}
    # In this order a steady drift in the machine's speed favours neither.
    for number, kind in enumerate(("local", "celery", "celery", "local")):
        lake = folder / f"lake{number}"
        local = contextlib.nullcontext(["--lake", lake, "--jobs", given.jobs])
        with local if kind == "local" else serving(lake, given.jobs, 1) as flags:
            wall = measure([*run, *flags]).wall_seconds
        seconds[kind] += wall
        print(f"{kind:7}{wall:7.1f} s{given.games / wall:8.2f} games/s", flush=True)
        if rows_of(lake) != rows_of(folder / "lake0"):
            sys.exit("The rows differ.")
    print(f"Celery has {seconds['local'] / seconds['celery']:.1%} of the local throughput.")


def shards(folder: Path, given: argparse.Namespace) -> None:
    print("shards  coordinator CPU s  ms a shard  shards a CPU s  cores fed  wall s")
    for count in given.counts:
        dump = write_tiny_games(folder / f"{count}.pgn", count)
        run = [*PLYMILL, "grade", dump, "--evals", "embedded", "--shard-games", 1, "--json"]
        with serving(folder / f"lake{count}", 1, given.slots, CANNED_PLYMILL) as flags:
            taken = measure([*run, *flags])
        if json.loads(taken.output)["graded"] != count:
            sys.exit("Some games were not graded.")
        rate = count / taken.cpu_seconds
        print(
            f"{count:6}{taken.cpu_seconds:19.1f}{1000 / rate:12.2f}{rate:16.0f}"
            f"{rate * SHARD_SECONDS:11.0f}{taken.wall_seconds:8.0f}",
            flush=True,
        )


def lengthen_log(lake: Lake, commits: int) -> None:
    """Repeat a real commit under earlier dates, recorded as if its files were full-sized.

    Past a million games, opening and resuming read only the files of the dates at hand.
    """
    [part, *_] = lake.state.parts()
    [members, *_] = lake.state.files_of("run_games")
    files = [(file, lake.content(file)) for file in (*part.files, members)]
    runs = list(lake.state.runs.values())

    def copy(number: int, _state: object) -> Change:
        change, part = Change(runs=runs), new_name()
        day = datetime.date(2000, 1, 1) + datetime.timedelta(days=number // 4)
        month = f"{day:%Y-%m}"
        for file, content in files:
            path = f"{file.path.rsplit('/', 2)[0]}/{month}/{new_name()}.parquet"
            where = {"path": path, "month": month, "dates": (day, day), "part": file.part and part}
            change.added.append(
                (msgspec.structs.replace(file, rows=GAMES_PER_COMMIT, **where), content)
            )
        return change

    for number in range(lake.state.number, commits):
        lake.commit(functools.partial(copy, number))


def commits(folder: Path, given: argparse.Namespace) -> None:
    lake = folder / "lake"

    def grade(games: int) -> list[object]:
        dump = write_tiny_games(folder / f"{games}.pgn", games)
        return [*PLYMILL, "grade", dump, "--evals", "embedded", "--lake", lake, "--jobs", 1]

    first = grade(1)
    measure(first)
    print("commits   files  CPU s: open  status  resume a finished run  grade one more game")
    # Just short of a checkpoint, where opening has the most records to read.
    for more, count in enumerate((1, given.commits + CHECKPOINT_EVERY - 2), start=2):
        lengthen_log(Lake.open(lake), count)
        started = time.process_time()
        state = Lake.open(lake).state
        opening = time.process_time() - started
        commands = ([*PLYMILL, "status", "--lake", lake], first, grade(more))
        status, resuming, adding = (measure(command).cpu_seconds for command in commands)
        print(
            f"{state.number:7}{len(state.files):8}{opening:13.2f}{status:8.2f}"
            f"{resuming:23.2f}{adding:21.2f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parsers = parser.add_subparsers(required=True)
    flags = {each: parsers.add_parser(each.__name__) for each in (throughput, shards, commits)}
    for benchmark, own in flags.items():
        own.set_defaults(benchmark=benchmark)
    flags[throughput].add_argument("dump", type=Path)
    flags[throughput].add_argument("--games", type=int, default=60)
    flags[throughput].add_argument("--jobs", type=int, default=core_count())
    flags[shards].add_argument("--counts", type=int, nargs="+", default=[200, 2_000, 20_000])
    flags[shards].add_argument("--slots", type=int, default=16)
    flags[commits].add_argument("--commits", type=int, default=10_000)
    given = parser.parse_args()
    print(hardware())
    with tempfile.TemporaryDirectory(prefix="plymill-cluster-") as folder:
        given.benchmark(Path(folder), given)


if __name__ == "__main__":
    main()
