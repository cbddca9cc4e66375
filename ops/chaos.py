"""Inject random faults into one run on a local cluster, and compare its rows with a clean run's.

    python -m ops.chaos [DUMP] [--seed N] [--faults N]

The seed fixes which faults come and after how many shards; their exact timing is the machine's.
Without a dump, the games are random legal ones. Logs and lakes are kept if the rows differ.
"""

import argparse
import collections
import contextlib
import itertools
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import chess.pgn
import psutil
import redis

from ops.benchmarks.measure import PLYMILL
from tests.harness.loopback import Background, RedisServer, is_alive, rows_of, send, wait_until

WORKERS = 3
SHARDS_PER_FAULT = 3
# With this heartbeat a task moves after 3.5 s, so some freezes outlast a claim and some do not.
ENVIRONMENT = {"PLYMILL_HEARTBEAT_SECONDS": "0.5", "PLYMILL_ENGINE_TIMEOUT": "8"}
LONGEST_FREEZE_SECONDS = 7.0
# A run that finishes no shard for this long has hung.
STANDSTILL_SECONDS = 300


class Chaos:
    """A cluster whose dead members are started again, as systemd would."""

    def __init__(self, folder: Path, run: Sequence[object], seed: int) -> None:
        self._folder, self._run = folder, run
        self._random = random.Random(seed)
        self._numbers = itertools.count()
        self._redis = RedisServer(folder)
        self._all_workers: list[Background] = []
        self._workers = [self._start_worker() for _ in range(WORKERS)]
        self._coordinators = [self._start_coordinator()]
        self._cures: list[tuple[float, Callable[[], object]]] = []
        self._troubled_redis = False
        self._seen: set[psutil.Process] = set()
        self.finished = False
        self.unforced_exits: list[str] = []

    def shards_done(self) -> int:
        return sum(worker.log.count(" done.") for worker in self._all_workers)

    def tend(self) -> None:
        for cure in [cure for cure in self._cures if cure[0] <= time.monotonic()]:
            self._cures.remove(cure)
            cure[1]()
        for at, worker in enumerate(self._workers):
            if worker.exit_code is not None:
                self._note_exit("worker", worker)
                self._workers[at] = self._start_worker()
        for ended in [each for each in self._coordinators if each.exit_code is not None]:
            self._note_exit("coordinator", ended)
            self._coordinators.remove(ended)
            self.finished |= ended.exit_code == 0
        if not (self._coordinators or self.finished):
            self._coordinators.append(self._start_coordinator())

    def is_over(self) -> bool:
        self.tend()
        return self.finished and not (self._coordinators or self._cures)

    def survivors(self) -> list[psutil.Process]:
        """Stop the workers in good order, and return the processes that outlive them."""
        for worker in self._workers:
            self._seen.update(worker.family())
            send(signal.SIGTERM, [worker.process])
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: not any(map(is_alive, self._seen)), "the workers to stop", 30)
        return [process for process in self._seen if is_alive(process)]

    def close(self) -> None:
        for each in (*self._coordinators, *self._workers, self._redis):
            each.kill()
        send(signal.SIGKILL, list(self._seen))

    # Each fault says whether it found a victim.

    def kill_engine(self) -> bool:
        return self._signal(signal.SIGKILL, self._descendants(depth=2))

    def hang_engine(self) -> bool:
        return self._signal(signal.SIGSTOP, self._descendants(depth=2))

    def kill_task_process(self) -> bool:
        return self._signal(signal.SIGKILL, self._descendants(depth=1))

    def kill_worker(self) -> bool:
        return self._signal(signal.SIGKILL, self._descendants(depth=0))

    def stop_worker(self) -> bool:
        return self._signal(signal.SIGTERM, self._descendants(depth=0))

    def freeze_worker(self) -> bool:
        return self._freeze(self._random.choice(self._workers).family())

    def kill_coordinator(self) -> bool:
        return self._signal(signal.SIGKILL, [each.process for each in self._coordinators])

    def freeze_coordinator(self) -> bool:
        return self._freeze([each.process for each in self._coordinators[:1]])

    def start_second_coordinator(self) -> bool:
        if len(self._coordinators) > 1:
            self.kill_coordinator()
        self._coordinators.append(self._start_coordinator())
        return True

    def restart_redis(self) -> bool:
        return self._trouble_redis(self._redis.kill, self._redis.start)

    def freeze_redis(self) -> bool:
        return self._trouble_redis(self._redis.process.suspend, self._redis.process.resume)

    def fill_redis(self) -> bool:
        set_limit = self._redis.client.config_set
        return self._trouble_redis(
            lambda: set_limit("maxmemory", 1), lambda: set_limit("maxmemory", 0)
        )

    def flush_redis(self) -> bool:
        return not self._troubled_redis and bool(self._redis.client.flushall())

    def deliver_twice(self) -> bool:
        if self._troubled_redis:
            return False
        client = self._redis.client
        with contextlib.suppress(redis.RedisError):
            for queue in client.scan_iter("plymill:desk:*:tasks*"):
                if message := client.lindex(queue, -1):
                    return bool(client.rpush(queue, message))
        return False

    def _descendants(self, depth: int) -> list[psutil.Process]:
        found = []
        for worker in self._workers:
            self._seen.update(worker.family())
            with contextlib.suppress(psutil.NoSuchProcess):
                generation = [worker.process] if "is ready" in worker.log else []
                for _ in range(depth):
                    generation = [child for each in generation for child in each.children()]
                found += generation
        return found

    def _signal(self, number: signal.Signals, candidates: list[psutil.Process]) -> bool:
        if alive := [process for process in candidates if is_alive(process)]:
            send(number, [self._random.choice(alive)])
        return bool(alive)

    def _freeze(self, processes: list[psutil.Process]) -> bool:
        send(signal.SIGSTOP, processes)
        self._later(lambda: send(signal.SIGCONT, processes))
        return bool(processes)

    def _trouble_redis(self, trouble: Callable[[], object], cure: Callable[[], object]) -> bool:
        def end() -> None:
            cure()
            self._troubled_redis = False

        if self._troubled_redis:
            return False
        trouble()
        self._troubled_redis = True
        self._later(end)
        return True

    def _later(self, cure: Callable[[], object]) -> None:
        seconds = self._random.uniform(0.2, LONGEST_FREEZE_SECONDS)
        self._cures.append((time.monotonic() + seconds, cure))

    def _note_exit(self, role: str, ended: Background) -> None:
        if (ended.exit_code or 0) > 0:
            self.unforced_exits.append(f"{role}: {ended.log.splitlines()[-1]}")

    def _start_worker(self) -> Background:
        self._all_workers.append(self._start("worker", "--jobs", 1))
        return self._all_workers[-1]

    def _start_coordinator(self) -> Background:
        return self._start(*self._run, "--shard-games", 1)

    def _start(self, *arguments: object) -> Background:
        place = ("--lake", self._folder / "lake", "--broker", self._redis.url)
        stem = self._folder / f"{next(self._numbers):03}-{arguments[0]}"
        return Background([*PLYMILL, *arguments, *place], stem, ENVIRONMENT)


FAULTS = (
    Chaos.kill_engine,
    Chaos.hang_engine,
    Chaos.kill_task_process,
    Chaos.kill_worker,
    Chaos.stop_worker,
    Chaos.freeze_worker,
    Chaos.kill_coordinator,
    Chaos.freeze_coordinator,
    Chaos.start_second_coordinator,
    Chaos.restart_redis,
    Chaos.freeze_redis,
    Chaos.fill_redis,
    Chaos.flush_redis,
    Chaos.deliver_twice,
)


def write_random_games(path: Path, count: int, chance: random.Random) -> Path:
    with path.open("w") as file:
        for number in range(count):
            board = chess.Board()
            while board.ply() < 40 and not board.is_game_over():
                board.push(chance.choice(list(board.legal_moves)))
            game = chess.pgn.Game.from_board(board)
            game.headers["Round"] = str(number)
            print(game, end="\n\n", file=file)
    return path


def inject(chaos: Chaos, faults: int, chance: random.Random) -> collections.Counter[str]:
    """Spread the faults over the first 80% of the shards; chance makes them overlap."""
    injected = collections.Counter[str]()
    moments = sorted(chance.randrange(faults * SHARDS_PER_FAULT * 4 // 5) for _ in range(faults))
    for moment in moments:
        fault = chance.choice(FAULTS)

        def strikes(moment: int = moment, fault: Callable[[Chaos], bool] = fault) -> bool:
            chaos.tend()
            return chaos.finished or (chaos.shards_done() >= moment and fault(chaos))

        wait_until(strikes, f"shard {moment} and then {fault.__name__}", STANDSTILL_SECONDS)
        if chaos.finished:
            break
        injected[fault.__name__] += 1
        print(f"{injected.total():4}  after {moment} shards: {fault.__name__}", flush=True)
    wait_until(chaos.is_over, "the run to end", 2 * STANDSTILL_SECONDS)
    return injected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dump", nargs="?", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--nodes", type=int, default=500)
    given = parser.parse_args()
    folder, chance = Path(tempfile.mkdtemp(prefix="plymill-chaos-")), random.Random(given.seed)
    games = given.faults * SHARDS_PER_FAULT
    dump = given.dump or write_random_games(folder / "games.pgn", games, chance)
    run = ["grade", str(dump), "--limit", str(games), "--nodes", str(given.nodes)]
    print(f"Working in {folder}", flush=True)
    subprocess.run([*PLYMILL, *run, "--lake", folder / "clean"], check=True, stdout=sys.stderr)
    with contextlib.closing(Chaos(folder, run, given.seed)) as chaos:
        injected = inject(chaos, given.faults, chance)
        problems = [f"process {each.pid} was left behind" for each in chaos.survivors()]
    clean, rows = rows_of(folder / "clean"), rows_of(folder / "lake")
    problems += [f"`{table}` differs" for table in clean if rows[table] != clean[table]]
    problems += [
        f"{log.name} has a traceback"
        for log in folder.glob("*.log")
        if "Traceback" in log.read_text()
    ]
    if subprocess.run([*PLYMILL, "verify", "--lake", folder / "lake"]).returncode:
        problems.append("`plymill verify` fails")
    if injected.total() < given.faults:
        problems.append(f"the run ended after only {injected.total()} faults")
    print(*(f"Started again after its own exit, {each}" for each in chaos.unforced_exits), sep="\n")
    print(", ".join(f"{count} {name}" for name, count in injected.most_common()))
    if problems:
        sys.exit(f"FAILED: {'; '.join(problems)}. See {folder}.")
    counts = ", ".join(f"{table.num_rows:,} {name}" for name, table in rows.items())
    print(f"After {injected.total()} faults the rows equal the clean run's: {counts}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
