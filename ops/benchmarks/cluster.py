"""How the cluster scales.

python -m ops.benchmarks.cluster throughput DUMP   Celery against the local executor; idle cores
python -m ops.benchmarks.cluster share EVALS.pgn   the coordinator's share of a run's CPU
python -m ops.benchmarks.cluster shards            how many near-free shards it handles a second
python -m ops.benchmarks.cluster day               its cost and memory over a day of Lichess
python -m ops.benchmarks.cluster commits           opening and resuming a lake with a long log
"""

import argparse
import contextlib
import datetime
import functools
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from ops.benchmarks.dumps import real_games, write_dump
from ops.benchmarks.measure import PLYMILL, hardware, measure
from plymill.base.cores import core_count
from plymill.pipeline.coordinator.pace import SHARD_SECONDS
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.lake import CHECKPOINT_EVERY, Lake
from plymill.workers.cluster.heartbeats import live_workers
from tests.harness.loopback import Background, RedisServer, rows_of, wait_until
from tests.harness.s3 import S3Server

GAMES_PER_COMMIT = 15_000  # a million plies
BULK_SECONDS_A_GAME = 0.13  # from `ops.benchmarks.archive`
CANNED_PLYMILL = (
    sys.executable,
    "-c",
    "from ops.benchmarks.canned import main; main()",
)


@contextlib.contextmanager
def serving(
    folder: Path, lake: object, workers: int, *flags: object, program: Sequence[str] = PLYMILL
) -> Iterator[tuple[list[object], list[Background]]]:
    """Start Redis and workers. Gives the flags that send a run to them, and the workers."""
    with contextlib.ExitStack() as stack:
        url = stack.enter_context(RedisServer(folder)).url
        place = ["--lake", lake, "--broker", url]
        started = [
            stack.enter_context(Background([*program, "worker", *place, *flags], folder / f"w{n}"))
            for n in range(workers)
        ]
        wait_until(lambda: len(live_workers(url)) == workers, "the workers")
        yield place, started


@contextlib.contextmanager
def lake_for(folder: Path, given: argparse.Namespace) -> Iterator[object]:
    if given.s3_ms is None:
        yield folder / "lake"
    else:
        with contextlib.closing(S3Server(given.s3_ms / 1000)):
            yield "s3://chess/lake"


def cpu_of(workers: Sequence[Background]) -> float:
    return sum(sum(each.cpu_times()[:4]) for worker in workers for each in worker.family())


def write_tiny_games(path: Path, count: int) -> Path:
    game = '[Date "2020.01.01"]\n[Round "{}"]\n\n1. e4 {{ [%eval 0.3] }} e5 {{ [%eval 0.2] }} *\n\n'
    path.write_text("".join(game.format(number) for number in range(count)))
    return path


def throughput(folder: Path, given: argparse.Namespace) -> None:
    run = [*PLYMILL, "grade", given.dump, "--limit", given.games, "--preset", "fine"]
    seconds = {"local": 0.0, "celery": 0.0}
    # In this order a steady drift in the machine's speed favours neither.
    for number, kind in enumerate(("local", "celery", "celery", "local")):
        lake = folder / f"lake{number}"
        local = contextlib.nullcontext((["--lake", lake, "--jobs", given.jobs], []))
        cluster = serving(folder, lake, given.jobs, "--jobs", 1)
        with local if kind == "local" else cluster as (flags, _):
            wall = measure([*run, *flags]).wall_seconds
        seconds[kind] += wall
        print(f"{kind:7}{wall:7.1f} s{given.games / wall:8.2f} games/s", flush=True)
        if rows_of(lake) != rows_of(folder / "lake0"):
            sys.exit("The rows differ.")
    print(f"Celery has {seconds['local'] / seconds['celery']:.1%} of the local throughput.")


def share(folder: Path, given: argparse.Namespace) -> None:
    sources, dump = real_games([given.evals]), folder / "month.pgn.zst"
    games = write_dump(dump, sources, given.games * sum(map(len, sources)) // len(sources))
    run = [*PLYMILL, "grade", dump, "--evals", "embedded"]
    run += ["--shard-games", given.shard_games] if given.shard_games else []
    reading = [] if given.stream else ["--dump-root", folder]
    with (
        lake_for(folder, given) as lake,
        serving(folder, lake, 1, "--jobs", core_count(), *reading) as (flags, workers),
    ):
        before = cpu_of(workers)
        ours = measure([*run, *flags])
        theirs = cpu_of(workers) - before
    each = ours.cpu_seconds / games
    print(
        f"{games:,} games in {ours.wall_seconds:.0f} s. Workers: {theirs:.1f} CPU-s. Coordinator: "
        f"{ours.cpu_seconds:.1f} CPU-s, {ours.cpu_seconds / (ours.cpu_seconds + theirs):.1%} of "
        f"all, {ours.peak_megabytes:.0f} MB.\nThat is {each * 1e6:.0f} us a game, so one core of "
        f"it feeds {BULK_SECONDS_A_GAME / each:,.0f} cores at bulk."
    )


def shards(folder: Path, given: argparse.Namespace) -> None:
    dump = write_tiny_games(folder / "games.pgn", given.count)
    run = [*PLYMILL, "grade", dump, "--evals", "embedded", "--shard-games", 1]
    with (
        lake_for(folder, given) as lake,
        serving(folder, lake, 1, "--jobs", given.slots, program=CANNED_PLYMILL) as (flags, _),
    ):
        taken = measure([*run, *flags])
    rate = given.count / taken.wall_seconds
    print(
        f"{given.count:,} shards in {taken.wall_seconds:.0f} s: {rate:.0f} a second, enough for "
        f"{rate * SHARD_SECONDS:,.0f} cores. Each took "
        f"{1000 * taken.cpu_seconds / given.count:.1f} ms of the coordinator's CPU."
    )


def day(folder: Path, given: argparse.Namespace) -> None:
    game = (
        b'[Event "Rated Blitz game"]\n[Site "https://lichess.org/12345678"]\n'
        b'[UTCDate "2024.03.05"]\n\n1. e4 { [%eval 0.3] } e5 { [%eval 0.2] } 1-0\n\n'
    )
    dump, lake = folder / "day.pgn.zst", folder / "lake"
    write_dump(dump, [game], given.games * len(game), frame_bytes=2**21)  # 15,000 games, as usual
    print("    games  commits  coordinator's CPU us a game  ms a commit  peak MB")
    with serving(folder, lake, 1, "--jobs", core_count(), "--dump-root", folder) as (flags, _):
        run = Background([*PLYMILL, "grade", dump, "--evals", "embedded", *flags], folder / "run")
        opened = wait_until(lambda: Lake.find(lake), "the lake")
        games = commits = cpu = 0
        for fifth in range(1, 6):
            peak, before = 0, (games, commits, cpu)
            while games < given.games * fifth // 5 and run.exit_code is None:
                peak, cpu = (
                    max(peak, run.process.memory_info().rss),
                    sum(run.process.cpu_times()[:2]),
                )
                time.sleep(0.1)
                opened.refresh()
                games, commits = (
                    sum(f.rows for f in opened.state.files_of("games")),
                    opened.state.number,
                )
            spent = cpu - before[2]
            print(
                f"{games:9,}{commits:9}{1e6 * spent / (games - before[0]):29.1f}"
                f"{1e3 * spent / (commits - before[1]):13.0f}{peak / 1e6:9.0f}",
                flush=True,
            )
        if run.wait():
            sys.exit(run.log)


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
    flags = {
        each: parsers.add_parser(each.__name__)
        for each in (throughput, share, shards, day, commits)
    }
    for benchmark, own in flags.items():
        own.set_defaults(benchmark=benchmark)
    flags[throughput].add_argument("dump", type=Path)
    flags[throughput].add_argument("--games", type=int, default=60)
    flags[throughput].add_argument("--jobs", type=int, default=core_count())
    flags[share].add_argument("evals", type=Path, help="plain Lichess PGN with [%%eval]")
    flags[share].add_argument("--games", type=int, default=200_000)
    flags[share].add_argument("--shard-games", type=int, help="230 is 30 s of bulk")
    flags[share].add_argument("--stream", action="store_true", help="workers cannot see the dump")
    flags[shards].add_argument("--count", type=int, default=2_000)
    flags[shards].add_argument("--slots", type=int, default=24)
    for each in (share, shards):
        flags[each].add_argument("--s3-ms", type=float, help="use a mock S3 that adds this delay")
    flags[day].add_argument("--games", type=int, default=3_300_000)
    flags[commits].add_argument("--commits", type=int, default=10_000)
    given = parser.parse_args()
    print(hardware())
    with tempfile.TemporaryDirectory(prefix="plymill-cluster-") as folder:
        given.benchmark(Path(folder), given)


if __name__ == "__main__":
    main()
