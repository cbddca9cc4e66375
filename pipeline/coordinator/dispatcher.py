"""The tasks that are with workers. This is the only place where a task is tracked."""

import contextlib
import enum
import functools
import itertools
import logging
import queue
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Protocol

import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.pipeline.lake.staging import StagingArea, StagingLostError, TaskFile
from plymill.pipeline.lake.store import PARALLEL_REQUESTS
from plymill.schemas.tasks import MergeTask, Outcome, ScanTask, Task, TaskNotice, TaskRef

MAX_ATTEMPTS = 4
# One task runs and one waits. This limits the files in staging.
TASKS_PER_SLOT = 2
# This many failed shards in a row mean a problem with the hosts or the disk, not with the games.
MAX_FAILED_IN_A_ROW = 8
_POLL_SECONDS = 0.02
_TICK_SECONDS = 0.1

log = logging.getLogger(__name__)


class TaskFailedError(PlymillError):
    """A task has used up its attempts."""


class NoWorkersError(PlymillError):
    """No worker or no broker was there for as long as the run would wait."""


class Step(enum.Enum):
    STAGING = enum.auto()  # its file is being written
    READY = enum.auto()  # waiting for the executor to take it
    SENT = enum.auto()  # queued or running
    COLLECTING = enum.auto()  # the attempt has ended, and its result is being read


@dataclass(eq=False)
class OpenTask:
    ref: TaskRef
    task: Task
    games: pa.Table | None  # a row for each game of a shard
    result: Future[TaskFile] = field(default_factory=Future)
    step: Step = Step.STAGING
    failures: int = 0
    is_resent: bool = False
    # Kept by the cluster's executor, to notice a task that is lost.
    worker: str | None = None
    missing_since: float | None = None


class Executor(Protocol):
    """Runs tasks somewhere. Each one that it takes gets a notice, even if a process dies."""

    slots: int  # tasks that can run at once
    scan_slots: int  # those that can read dumps

    def submit(self, task: OpenTask) -> bool:
        """Hand a task to the workers.

        Return False if they cannot take it now, as when the broker is down.
        """

    def poll(self, tasks: Sequence[OpenTask], timeout: float) -> list[TaskNotice]:
        """Wait for notices about `tasks`, which are all the open ones.

        Raises NoWorkersError when it gives up on them.
        """

    def close(self) -> None:
        """Withdraw whatever is queued or running."""


OpenExecutor = Callable[[StagingArea], Executor]


class Dispatcher:
    """One thread talks to the executor, and a pool writes and reads the staged files.

    So workers are fed while the caller commits, and no request to S3 waits for another.
    """

    def __init__(self, area: StagingArea, open_executor: OpenExecutor) -> None:
        self.area = area
        self.executor = open_executor(area)
        self.wake = threading.Event()  # set when there is something new for the caller
        # Tasks that `finished` has yet to give back.
        self.open_shards = self.open_merges = 0
        self._tasks: dict[str, OpenTask] = {}
        self._numbers = itertools.count(1)
        self._finished = queue.SimpleQueue[OpenTask]()
        self._failed_in_a_row = 0
        self._error: Exception | None = None
        self.is_closed = False
        self._closing = threading.Lock()
        self._pool = ThreadPoolExecutor(PARALLEL_REQUESTS)
        self._thread = threading.Thread(target=self._serve, name="dispatcher", daemon=True)
        self._thread.start()

    @property
    def slots(self) -> int:
        return max(1, self.executor.slots)

    @property
    def has_idle_slot(self) -> bool:
        return self.open_shards + self.open_merges < self.slots

    @property
    def has_room(self) -> bool:
        return self.open_shards + self.open_merges < TASKS_PER_SLOT * self.slots

    def submit(
        self, task: Task, tables: Mapping[str, pa.Table], games: pa.Table | None = None
    ) -> OpenTask:
        """Start a task. Its `result` may fail with TaskFailedError, or be cancelled by `close`."""
        opened = OpenTask(TaskRef(self.area.id, f"{next(self._numbers):x}"), task, games)
        with self._closing:  # the scan submits from a thread of its own
            if self.is_closed:
                opened.result.cancel()
                return opened
            self._tasks[opened.ref.id] = opened
            self._count(task, 1)
            self._in_pool(lambda: self._stage(opened, tables))
        return opened

    def finished(self) -> Iterator[OpenTask]:
        """The tasks that have a result or have failed for good, other than scans."""
        self.wake.clear()
        while not self._finished.empty():
            task = self._finished.get()
            with self._closing:
                self._count(task.task, -1)
            self._failed_in_a_row = self._failed_in_a_row + 1 if task.result.exception() else 0
            yield task

    def wait(self) -> None:
        self.wake.wait(_TICK_SECONDS)

    def discard(self, task_ids: Sequence[str]) -> None:
        """Delete results that are no longer needed."""
        with self._closing:
            if not self.is_closed:
                for task_id in task_ids:
                    self._in_pool(functools.partial(self.area.drop_result, task_id))
                return
        self.area.store.map(self.area.drop_result, task_ids)

    def reason_to_give_up(self) -> str | None:
        """Why no more results will come, or None. Raises if the lake failed or there is a bug."""
        if isinstance(self._error, NoWorkersError):
            return str(self._error)
        if self._error:
            raise self._error
        if self._failed_in_a_row >= MAX_FAILED_IN_A_ROW:
            return f"Gave up after {self._failed_in_a_row} shards in a row had failed."
        return None

    def close(self) -> None:
        """Stop the executor. Tasks that have just finished still deliver their results."""
        with self._closing:
            if self.is_closed:
                return
            self.is_closed = True
        self._thread.join()
        self.executor.close()
        self._pool.shutdown()
        with contextlib.suppress(OSError, PlymillError):
            if self._tasks:
                done = map(self._tasks.get, self.area.result_ids())
                self.area.store.map(self._deliver, list(filter(None, done)))
        for task in list(self._tasks.values()):
            task.result.cancel()

    def _count(self, task: Task, change: int) -> None:
        if isinstance(task, MergeTask):
            self.open_merges += change
        elif not isinstance(task, ScanTask):
            self.open_shards += change

    def _serve(self) -> None:
        with self._keeping_error():
            while not self.is_closed:
                tasks = list(self._tasks.values())
                # In the order of their games, so that bookmarks move steadily.
                for task in itertools.takewhile(lambda each: each.step != Step.STAGING, tasks):
                    if task.step == Step.READY and self.executor.submit(task):
                        task.step = Step.SENT
                for notice in self.executor.poll(tasks, _POLL_SECONDS):
                    ended = self._tasks.get(notice.ref.id)
                    if ended and ended.step == Step.SENT:  # else it is a second notice
                        ended.step = Step.COLLECTING
                        self._in_pool(functools.partial(self._collect, ended, notice))

    def _stage(self, task: OpenTask, tables: Mapping[str, pa.Table]) -> None:
        if not self.is_closed:
            self.area.put_task(task.ref.id, TaskFile.pack(task.task, tables))
            task.step = Step.READY

    def _collect(self, task: OpenTask, notice: TaskNotice) -> None:
        # Look for a result even after a failure: a worker may die just after it has written one.
        if self._deliver(task):
            return
        if not self.area.has_task(task.ref.id):
            raise StagingLostError
        if notice.outcome is not Outcome.RETURNED:
            task.failures += 1
            detail = notice.detail or "its result is not in the lake"
            if task.failures == MAX_ATTEMPTS:
                task.result.set_exception(TaskFailedError(detail))
                self._finish(task)
                return
            log.warning("A task failed and will be tried again: %s", detail)
        task.is_resent, task.worker, task.missing_since = True, None, None
        task.step = Step.READY

    def _deliver(self, task: OpenTask) -> bool:
        if result := self.area.result(task.ref.id):
            task.result.set_result(result)
            self._finish(task)
        return result is not None

    def _finish(self, task: OpenTask) -> None:
        del self._tasks[task.ref.id]
        self.area.drop_task(task.ref.id)
        if not isinstance(task.task, ScanTask):
            self._finished.put(task)
            self.wake.set()

    def _in_pool(self, job: Callable[[], None]) -> None:
        self._pool.submit(self._keeping_error()(job))

    @contextlib.contextmanager
    def _keeping_error(self) -> Iterator[None]:
        """The caller's thread raises it, in `reason_to_give_up`."""
        try:
            yield
        except Exception as error:
            self._error = self._error or error
