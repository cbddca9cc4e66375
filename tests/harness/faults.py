"""A cluster on one machine, and the faults that the chaos script injects into it."""

import contextlib
import fnmatch
import itertools
import json
import random
import signal
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import psutil
import redis

from plymill.base.errors import PlymillError
from plymill.base.retry import Patience
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import open_store
from tests.harness.loopback import Background, RedisServer, is_alive, send, wait_until
from tests.harness.s3 import S3Server

WORKERS = 3
# With this heartbeat a task moves after 3.5 s, so some freezes outlast a claim and some do not.
ENVIRONMENT = {"PLYMILL_HEARTBEAT_SECONDS": "0.5", "PLYMILL_ENGINE_TIMEOUT": "8"}
LONGEST_FREEZE_SECONDS = 7.0


class FaultyCluster:
    """A cluster whose dead members are started again, as systemd would."""

    def __init__(
        self, folder: Path, run: Sequence[object], seed: float, s3: S3Server | None
    ) -> None:
        folder.mkdir()
        self.folder, self._run, self._s3 = folder, run, s3
        self.lake = f"s3://chess/{folder.name}" if s3 else str(folder / "lake")
        self._store = open_store(self.lake, Patience(0))
        self._results: set[str] = set()
        self._next_look = 0.0
        self._commands: list[Background] = []  # those that look after the lake
        self._random = random.Random(seed)
        self._numbers = itertools.count()
        self._redis = RedisServer(folder)
        self._workers = [self._start_worker() for _ in range(WORKERS)]
        self._coordinators = [self._start_coordinator()]
        self._cures: list[tuple[float, Callable[[], object]]] = []
        self._troubled_redis = False
        self._seen: set[psutil.Process] = set()
        self.finished = False
        self.own_exits: list[str] = []

    def tasks_done(self) -> int:
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + 0.25
            with contextlib.suppress(PlymillError):
                self._results.update(fnmatch.filter(self._store.walk("staging"), "*/results/*.zip"))
        return len(self._results)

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
        self._commands = [each for each in self._commands if each.exit_code is None]
        if not (self._coordinators or self.finished):
            self._coordinators.append(self._start_coordinator())

    def is_over(self) -> bool:
        self.tend()
        if self.finished and not (self._coordinators or self._cures or self._commands):
            # After a drop that came late, the lake itself says that the run is not complete.
            runs = Lake(self._store).state.runs.values()
            self.finished = any(run.state == "complete" for run in runs)
            return self.finished
        return False

    def survivors(self) -> list[psutil.Process]:
        """Stop the workers in good order, and return the processes that outlive them."""
        for worker in self._workers:
            self._seen.update(worker.family())
            send(signal.SIGTERM, [worker.process])
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: not any(map(is_alive, self._seen)), "the workers to stop", 30)
        return [process for process in self._seen if is_alive(process)]

    def close(self) -> None:
        for each in (*self._coordinators, *self._commands, *self._workers, self._redis):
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
        with contextlib.suppress(redis.RedisError):
            for queue, messages in self._redis.queues().items():
                return bool(self._redis.client.rpush(queue, messages[0]))
        return False

    def compact(self) -> bool:
        return self._start_command("compact")

    def verify(self) -> bool:
        return self._start_command("verify", "--drop-damaged")

    def drop_analysis(self) -> bool:
        """It is refused unless it lands while no coordinator has a lease."""
        return self._start_command("analyses", "--drop", "nodes", "--yes")

    def suspend_and_repair(self) -> bool:
        return self._during_long_suspension(self._damage_and_repair)

    def suspend_and_drop(self) -> bool:
        return self._during_long_suspension(
            lambda: self._finish_command("analyses", "--drop", "nodes", "--yes")
        )

    def overload_s3(self) -> bool:
        return self._trouble_s3(lambda _: 503)

    def cut_s3_responses(self) -> bool:
        return self._trouble_s3(lambda request: "cut" if request.method == "GET" else None)

    def lose_s3_answers(self) -> bool:
        return self._trouble_s3(lambda _: "lost" if self._random.random() < 0.5 else None)

    def conflict_on_s3(self) -> bool:
        return self._trouble_s3(lambda request: 409 if "If-None-Match" in request.headers else None)

    def _trouble_s3(self, fault: Callable[..., object]) -> bool:
        self._s3.fault = fault
        self._later(self._cure_s3)
        return True

    def _cure_s3(self) -> None:
        if self._s3:
            self._s3.fault = lambda _: None

    def _during_long_suspension(self, action: Callable[[], object]) -> bool:
        if self._commands or self._cures:  # a cure could wake the coordinator too soon
            return False
        processes = [each.process for each in self._coordinators]
        send(signal.SIGSTOP, processes)
        time.sleep(0.2)  # for a renewal that is under way
        # Dating the leases back stands for minutes of suspension.
        for path in self._store.walk("staging"):
            if path.endswith("lease.json"):
                lease = json.loads(self._store.read(path)) | {"renewed": "2000-01-01T00:00:00Z"}
                self._store.write(path, json.dumps(lease).encode())
        action()
        send(signal.SIGCONT, processes)
        return True

    def _damage_and_repair(self) -> None:
        tables = ("games", "plies", "run_games")
        if files := [path for table in tables for path in self._store.walk(table)]:
            self._store.write(self._random.choice(files), b"damaged")
            self._finish_command("verify", "--drop-damaged")

    def _start_command(self, *arguments: object) -> bool:
        if len(self._commands) < 2:
            self._commands.append(self._start(*arguments))
            return True
        return False

    def _finish_command(self, *arguments: object) -> None:
        self._start(*arguments).wait()

    def _descendants(self, depth: int) -> list[psutil.Process]:
        found = []
        for worker in self._workers:
            self._seen.update(worker.family())
            with contextlib.suppress(psutil.NoSuchProcess):
                generation = [worker.process] if worker.process.children() else []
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
            self.own_exits.append(f"{role}: {ended.log.splitlines()[-1]}")

    def _start_worker(self) -> Background:
        return self._start("worker", "--jobs", 1)

    def _start_coordinator(self) -> Background:
        return self._start(*self._run, "--shard-games", 1)

    def _start(self, *arguments: object) -> Background:
        place = {"PLYMILL_LAKE": self.lake, "PLYMILL_BROKER": self._redis.url}
        stem = self.folder / f"{next(self._numbers):03}-{arguments[0]}"
        return Background([sys.executable, "-m", "plymill", *arguments], stem, ENVIRONMENT | place)


FAULTS = (
    FaultyCluster.kill_engine,
    FaultyCluster.hang_engine,
    FaultyCluster.kill_task_process,
    FaultyCluster.kill_worker,
    FaultyCluster.stop_worker,
    FaultyCluster.freeze_worker,
    FaultyCluster.kill_coordinator,
    FaultyCluster.freeze_coordinator,
    FaultyCluster.start_second_coordinator,
    FaultyCluster.restart_redis,
    FaultyCluster.freeze_redis,
    FaultyCluster.fill_redis,
    FaultyCluster.flush_redis,
    FaultyCluster.deliver_twice,
    FaultyCluster.compact,
    FaultyCluster.verify,
    FaultyCluster.drop_analysis,
    FaultyCluster.suspend_and_repair,
    FaultyCluster.suspend_and_drop,
)
S3_FAULTS = (
    FaultyCluster.overload_s3,
    FaultyCluster.cut_s3_responses,
    FaultyCluster.lose_s3_answers,
    FaultyCluster.conflict_on_s3,
)
