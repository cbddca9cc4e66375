"""Running tasks in child processes of the coordinator, one for each core.

The children are plain subprocesses: `multiprocessing` would import the caller's script again,
and one death would break its whole pool.
"""

import contextlib
import logging
import os
import queue
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence

import msgspec
import psutil

from plymill.pipeline.coordinator.dispatcher import OpenTask
from plymill.schemas.tasks import Outcome, TaskNotice, TaskRef
from plymill.workers.host import HostSettings

_CHILD = "plymill.workers.local_child"
# A child that is found stopped this many times in a row, a second apart, is given up.
_LOOKS_AT_A_STOPPED_CHILD = 10


class LocalExecutor:
    def __init__(self, host: HostSettings, jobs: int) -> None:
        self.slots = self.scan_slots = jobs
        self._host = host
        self._waiting = queue.SimpleQueue[TaskRef | None]()
        self._notices = queue.SimpleQueue[TaskNotice]()
        self._children: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._closed = False
        self._threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(jobs)]
        for thread in self._threads:
            thread.start()

    def submit(self, task: OpenTask) -> bool:
        self._waiting.put(task.ref)
        return True

    def poll(self, tasks: Sequence[OpenTask], timeout: float) -> list[TaskNotice]:
        try:
            return [self._notices.get(timeout=timeout)]
        except queue.Empty:
            return []

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._children:
                child.terminate()
        for _ in self._threads:
            self._waiting.put(None)
        for thread in self._threads:
            thread.join()

    def _serve(self) -> None:
        child = None
        while (ref := self._waiting.get()) and not self._closed:
            try:
                child = child or self._start()
                notice = _ask(child, ref)
            except OSError as error:
                notice = TaskNotice(ref, Outcome.FAILED, f"cannot start a worker process: {error}")
            if notice is None and child:
                notice = TaskNotice(ref, Outcome.FAILED, f"its process {self._end(child)}")
                child = None
            if notice:
                self._notices.put(notice)
        if child:
            self._end(child)

    def _start(self) -> subprocess.Popen[bytes]:
        # In a group of its own, so that Ctrl-C reaches the coordinator alone. In a session of its
        # own it would ignore `nice`, since Linux first divides the CPU among sessions.
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", _CHILD, msgspec.json.encode(self._host).decode()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            process_group=0,
        )
        with self._lock:
            self._children.add(child)
            if self._closed:
                child.terminate()
        return child

    def _end(self, child: subprocess.Popen[bytes]) -> str:
        """Wait for a child's end, end the engine that it may have left, and say how it ended."""
        with self._lock:
            self._children.remove(child)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.communicate(timeout=2)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        code = child.wait()
        return f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"


def _ask(child: subprocess.Popen[bytes], ref: TaskRef) -> TaskNotice | None:
    """The child's notice, or None if it dies first. What it logs meanwhile is logged here."""
    assert child.stdin and child.stdout
    try:
        child.stdin.write(msgspec.json.encode(ref) + b"\n")
        while _has_output(child):
            line = msgspec.json.decode(
                child.stdout.readline(), type=TaskNotice | tuple[str, int, str]
            )
            if isinstance(line, TaskNotice):
                return line
            logger, level, message = line
            logging.getLogger(logger).log(level, "%s", message)
    except (BrokenPipeError, msgspec.DecodeError):
        pass
    return None


def _has_output(child: subprocess.Popen[bytes]) -> bool:
    """Wait until the child writes or ends. False if it is frozen instead."""
    assert child.stdout
    output = select.poll()
    output.register(child.stdout, select.POLLIN)
    looks = 0
    while looks < _LOOKS_AT_A_STOPPED_CHILD:
        if output.poll(1000):
            return True
        with contextlib.suppress(psutil.Error):
            looks = looks + 1 if psutil.Process(child.pid).status() == psutil.STATUS_STOPPED else 0
    return False
