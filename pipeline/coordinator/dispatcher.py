"""Seeing tasks through: staging them, sending them again when they fail, collecting results."""

import contextlib
import itertools
import logging
import queue
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field

import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.executor import OpenExecutor, Outcome, Report
from plymill.pipeline.lake.staging import DamagedParcelError, Desk, Parcel
from plymill.schemas.tasks import Task, TaskRef

MAX_ATTEMPTS = 4
POLL_SECONDS = 0.02

log = logging.getLogger(__name__)


class SetAsideError(PlymillError):
    """A task has used up its attempts."""


@dataclass(frozen=True)
class Result:
    """A finished task. It stays in staging, safe from a crash, until it is discarded."""

    desk: Desk
    task_id: str
    parcel: Parcel

    def discard(self) -> None:
        self.desk.drop_result(self.task_id)


@dataclass
class _Ticket:
    ref: TaskRef
    task: Task
    parcel: Parcel  # kept, because a coordinator that was frozen may find its desk cleared
    future: Future[Result] = field(default_factory=Future)
    failures: int = 0


class Dispatcher:
    """Its own thread keeps the executor fed while the caller is busy with a commit."""

    def __init__(self, desk: Desk, open_executor: OpenExecutor) -> None:
        self.executor = open_executor(desk)
        self._desk = desk
        self._numbers = itertools.count(1)
        self._unsent = queue.SimpleQueue[_Ticket]()
        self._tickets: dict[str, _Ticket] = {}
        self._accepting = threading.Lock()
        self._closed = threading.Event()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._serve, name="dispatcher", daemon=True)
        self._thread.start()

    def submit(self, task: Task, tables: Mapping[str, pa.Table]) -> Future[Result]:
        """The future fails with SetAsideError, or is cancelled by `close`. Any thread may call."""
        ref = TaskRef(self._desk.id, f"{next(self._numbers):x}")
        ticket = _Ticket(ref, task, Parcel.pack(task, tables))
        with self._accepting:
            if self._closed.is_set():
                ticket.future.cancel()
            else:
                self._desk.put_task(ref.id, ticket.parcel)
                self._tickets[ref.id] = ticket
                self._unsent.put(ticket)
        return ticket.future

    def breakdown(self) -> str | None:
        """Why no more results will come, if so. A failure of any other kind is raised."""
        if self._failure and not isinstance(self._failure, PlymillError):
            raise self._failure
        return str(self._failure) if self._failure else None

    def close(self) -> None:
        """Stop the executor. Tasks that have just finished still deliver their results."""
        with self._accepting:
            self._closed.set()
        self._thread.join()
        self.executor.close()
        for ticket in list(self._tickets.values()):
            with contextlib.suppress(OSError, PlymillError):
                self._deliver(ticket)
            ticket.future.cancel()

    def _serve(self) -> None:
        try:
            while not self._closed.is_set():
                while not self._unsent.empty():
                    ticket = self._unsent.get()
                    self.executor.submit(ticket.ref, ticket.task)
                for report in self.executor.poll(POLL_SECONDS):
                    self._handle(report)
        except Exception as error:
            self._failure = error

    def _handle(self, report: Report) -> None:
        ticket = self._tickets.get(report.ref.id)
        if ticket is None:  # a second delivery, or a frozen worker that woke
            return
        # Whatever the report says: a worker may die between its result and its report.
        try:
            self._deliver(ticket)
            return
        except DamagedParcelError:
            self._desk.drop_result(ticket.ref.id)
        except FileNotFoundError:
            pass
        if report.outcome is not Outcome.RETURNED:
            ticket.failures += 1
            detail = report.detail or "its result is not in the lake"
            if ticket.failures == MAX_ATTEMPTS:
                self._forget(ticket)
                ticket.future.set_exception(SetAsideError(detail))
                return
            log.warning("A task failed and will be tried again: %s", detail)
        self._desk.put_task(ticket.ref.id, ticket.parcel)
        self._unsent.put(ticket)

    def _deliver(self, ticket: _Ticket) -> None:
        result = Result(self._desk, ticket.ref.id, self._desk.result(ticket.ref.id))
        self._forget(ticket)
        ticket.future.set_result(result)

    def _forget(self, ticket: _Ticket) -> None:
        self._desk.drop_task(ticket.ref.id)
        del self._tickets[ticket.ref.id]
