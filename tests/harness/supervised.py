"""A cluster that works through the chaos script's commands, and restarts whatever dies."""

import contextlib
import fnmatch
import itertools
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from plymill.base.errors import PlymillError
from plymill.base.retry import Patience
from plymill.pipeline.lake.store import open_store
from tests.harness.loopback import Background, RedisServer, is_alive, send, wait_until
from tests.harness.network import BROKER_ADDRESS, Host, Network
from tests.harness.workload import Workload

WORKERS = 3
# With this heartbeat a task moves after 3.5 s, so some freezes outlast a claim and some do not.
ENVIRONMENT = {"PLYMILL_HEARTBEAT_SECONDS": "0.5", "PLYMILL_ENGINE_TIMEOUT": "8"}


class SupervisedCluster:
    """With a network, each worker has a host, and all other commands share one."""

    def __init__(self, folder: Path, work: Workload, on_s3: bool, network: Network | None) -> None:
        folder.mkdir()
        self.folder, self._work, self._network = folder, work, network
        self.lake = f"s3://chess/{folder.name}" if on_s3 else str(folder / "lake")
        self._store = open_store(self.lake, Patience(0))
        self._staged: set[str] = set()
        self._next_look = 0.0
        self._numbers = itertools.count()
        self._cures: list[tuple[float, Callable[[], object]]] = []
        self._seen: set[psutil.Process] = set()
        self._commands: list[Background] = []  # those that look after the lake
        self._drops: list[Background] = []  # those of them that delete an analysis
        self._coordinators: list[Background] = []
        self._on_this_step: list[Background] = []  # others still repeat an earlier command
        self.step = 0  # the number of commands that have succeeded
        self.own_exits: list[str] = []
        self.exports: list[Path] = []  # finished or not
        if network:
            self._redis = RedisServer(folder, "--protected-mode", "no", address=BROKER_ADDRESS)
        else:
            self._redis = RedisServer(folder)
        self._workers = [self._start_worker(number) for number in range(WORKERS)]
        self._start_coordinator()

    @property
    def finished(self) -> bool:
        return self.step == len(self._work.commands)

    @property
    def is_grading(self) -> bool:
        return not self.finished and self._work.commands[self.step][0] == "grade"

    def files_staged(self) -> int:
        """Count the tasks and results that have been seen so far, as a measure of progress."""
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + 0.25
            with contextlib.suppress(PlymillError):
                self._staged.update(fnmatch.filter(self._store.walk("staging"), "*.zip"))
        return len(self._staged)

    def tend(self) -> None:
        for cure in [cure for cure in self._cures if cure[0] <= time.monotonic()]:
            self._cures.remove(cure)
            cure[1]()
        for number, worker in enumerate(self._workers):
            if worker.exit_code is not None:
                self._note_exit("worker", worker)
                self._workers[number] = self._start_worker(number)
        for ended in [each for each in self._commands if each.exit_code is not None]:
            self._commands.remove(ended)
            if ended in self._drops and ended.exit_code == 0:
                self._start_over()
        self._tend_coordinators()

    def is_over(self) -> bool:
        self.tend()
        return self.finished and not (self._coordinators or self._cures or self._commands)

    def survivors(self) -> list[psutil.Process]:
        """Stop the workers in good order, and return the processes that outlive them."""
        for worker in self._workers:
            self._seen.update(worker.family())
            send(signal.SIGTERM, [worker.process])
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: not any(map(is_alive, self._seen)), "the workers to stop", 30)
        return [process for process in self._seen if is_alive(process)]

    def download_lake(self) -> None:
        """Copy a lake on S3 into the folder, where it outlasts the store."""
        if self.lake.startswith("s3://"):
            copy = open_store(self.folder / "lake")
            for path in self._store.walk(""):
                copy.write(path, self._store.read(path), durable=False)

    def close(self) -> None:
        for each in (*self._coordinators, *self._commands, *self._workers, self._redis):
            each.kill()
        send(signal.SIGKILL, list(self._seen))

    def _tend_coordinators(self) -> None:
        for ended in [each for each in self._coordinators if each.exit_code is not None]:
            self._note_exit("coordinator", ended)
            self._coordinators.remove(ended)
            if ended in self._on_this_step:
                self._on_this_step.remove(ended)
                if ended.exit_code == 0:
                    self.step, self._on_this_step = self.step + 1, []
        if not (self._on_this_step or self.finished):
            self._start_coordinator()

    def _start_over(self) -> None:
        """After rows were dropped, an operator repeats the commands that made them."""
        self.step, self._on_this_step = 0, []

    def _note_exit(self, role: str, ended: Background) -> None:
        if (ended.exit_code or 0) > 0:
            self.own_exits.append(f"{role}: {ended.log.splitlines()[-1]}")

    def _start_worker(self, number: int) -> Background:
        host = self._network.workers[number] if self._network else None
        return self._start("worker", "--jobs", 1, host=host)

    def _start_coordinator(self) -> None:
        coordinator = self._start(*self._work.commands[self.step])
        self._coordinators.append(coordinator)
        self._on_this_step.append(coordinator)

    def _start(self, *arguments: object, host: Host | None = None) -> Background:
        prefix = (host or self._network.coordinator).prefix if self._network else []
        place = {"PLYMILL_LAKE": self.lake, "PLYMILL_BROKER": self._redis.url}
        stem = self.folder / f"{next(self._numbers):03}-{arguments[0]}"
        command = [*prefix, sys.executable, "-m", "plymill", *arguments]
        return Background(command, stem, ENVIRONMENT | place)
