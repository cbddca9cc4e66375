"""A worker's slots: each runs one claimed task at a time, in a child process."""

import contextlib
import logging
import secrets
import threading
import time
from typing import Any

import redis

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.executor import Outcome, Report
from plymill.pipeline.lake.staging import Desk
from plymill.pipeline.lake.store import Store
from plymill.schemas.tasks import TaskRef
from plymill.workers.executors.cluster.switchboard import Switchboard
from plymill.workers.executors.cluster.timing import Timing
from plymill.workers.executors.local import LocalExecutor
from plymill.workers.host import HostSettings

_STOP_CHECK_SECONDS = 0.1

log = logging.getLogger(__name__)


class Slots:
    """The children are the local executor's, so rows and clean-up are the same under both."""

    def __init__(
        self, name: str, count: int, host: HostSettings, store: Store, client: Any, timing: Timing
    ) -> None:
        self._name, self._count, self._host = name, count, host
        self._store, self._client, self._timing = store, client, timing
        self.stopping = False
        self._lock = threading.Lock()
        self._reserved = 0
        self._idle: list[LocalExecutor] = []
        self._failures_in_a_row = 0
        self._rest_until = 0.0

    def has_room(self) -> bool:
        resting = time.monotonic() < self._rest_until
        return self._reserved < self._count and not (resting or self.stopping)

    def reserve(self) -> None:
        """Set a slot aside for one call of `run`."""
        with self._lock:
            self._reserved += 1

    def run(self, ref: TaskRef, queue: str) -> None:
        board = Switchboard(self._client, ref.desk)
        holder = f"{self._name}/{secrets.token_hex(4)}"
        try:
            if self._holds(board, ref, holder):
                report = self._attend(board, ref, holder)
                _log_outcome(report)
                if queue != board.queue(scans=True):  # a dump that is not here is no ill health
                    self._rest_after(report.outcome)
                self._deliver(board, report, holder)
            else:
                log.info("Task %s came again while it is running; ignoring it.", _label(ref))
        finally:
            with self._lock:
                self._reserved -= 1

    def renew(self, host: HostSettings) -> None:
        """Retire every child, since each keeps its engine running. Busy ones finish first."""
        with self._lock:
            retired, self._idle, self._host = self._idle, [], host
        for child in retired:
            child.close()

    def close(self) -> None:
        self.renew(self._host)

    def _attend(self, board: Switchboard, ref: TaskRef, holder: str) -> Report:
        with self._lock:
            home = self._idle
            child = home.pop() if home else LocalExecutor(self._host, jobs=1)
        log.info("Task %s started.", _label(ref))
        child.submit(ref)
        renewed = time.monotonic()
        while not (reports := child.poll(_STOP_CHECK_SECONDS)):
            reason = "the worker is stopping" if self.stopping else None
            if not reason and time.monotonic() - renewed >= self._timing.heartbeat:
                renewed = time.monotonic()
                reason = self._reason_to_drop(board, ref, holder)
            if reason:
                child.close()
                return Report(ref, Outcome.RETURNED, reason)
        with self._lock:
            retired = home is not self._idle
            home.append(child)
        if retired:
            child.close()
        [report] = reports
        if report.outcome is not Outcome.FAILED:
            return report
        if self.stopping:  # the signal may have reached the child too
            return Report(ref, Outcome.RETURNED, "the worker is stopping")
        return Report(ref, Outcome.FAILED, f"on worker {self._name}: {report.detail}")

    def _reason_to_drop(self, board: Switchboard, ref: TaskRef, holder: str) -> str | None:
        if not self._holds(board, ref, holder):
            return "another worker has taken it over"
        with contextlib.suppress(PlymillError, OSError):  # the child meets and reports those
            if not Desk(self._store, ref.desk).has_task(ref.id):
                return "the task has been withdrawn"
        return None

    def _holds(self, board: Switchboard, ref: TaskRef, holder: str) -> bool:
        try:
            return board.hold(ref.id, holder, self._timing.term)
        except redis.RedisError:  # work goes on through an outage
            return True

    def _rest_after(self, outcome: Outcome) -> None:
        if outcome is not Outcome.RETURNED:
            self._failures_in_a_row = 0 if outcome is Outcome.DONE else self._failures_in_a_row + 1
            self._rest_until = time.monotonic() + self._timing.rest(self._failures_in_a_row)

    def _deliver(self, board: Switchboard, report: Report, holder: str) -> None:
        while True:
            with contextlib.suppress(redis.RedisError):
                board.finish(report, holder)
                return
            if self.stopping:  # the coordinator will miss the task and look in the lake
                return
            time.sleep(self._timing.glance)


def _log_outcome(report: Report) -> None:
    match report.outcome:
        case Outcome.DONE:
            log.info("Task %s done.", _label(report.ref))
        case Outcome.RETURNED:
            log.info("Task %s handed back: %s.", _label(report.ref), report.detail)
        case Outcome.FAILED:
            log.warning("Task %s failed %s", _label(report.ref), report.detail)


def _label(ref: TaskRef) -> str:
    return f"{ref.desk}/{ref.id}"
