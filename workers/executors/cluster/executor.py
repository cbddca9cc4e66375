"""The coordinator's side: sending tasks to Celery workers and noticing when one is lost."""

import contextlib
import logging
import math
import time
from dataclasses import dataclass
from typing import Any

import kombu.exceptions
import redis

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.executor import Outcome, Report
from plymill.pipeline.lake.staging import Desk
from plymill.schemas.records import FORMAT_VERSION
from plymill.schemas.tasks import Needs, ScanTask, Task, TaskRef
from plymill.workers.executors.cluster.address import Address
from plymill.workers.executors.cluster.app import TASK, App, queue_named
from plymill.workers.executors.cluster.broker import CALLS, WORKERS, Call, connect, explained
from plymill.workers.executors.cluster.crew import Crew
from plymill.workers.executors.cluster.switchboard import ROUTINE, URGENT, Switchboard, Whereabouts
from plymill.workers.executors.cluster.timing import Timing

log = logging.getLogger(__name__)


@dataclass
class _Open:
    """A task that has been submitted and not yet reported."""

    ref: TaskRef
    is_scan: bool
    priority: int
    holder: str | None = None  # of its claim, as last seen
    missing_since: float | None = None


class CeleryExecutor:
    def __init__(self, url: str, desk: Desk, needs: Needs, patience_seconds: float) -> None:
        self._address = Address.parse(url)
        self._timing = Timing.from_environment()
        self._patience = patience_seconds
        self._call = Call(desk.id, FORMAT_VERSION, needs)
        self._client = connect(self._address)
        self._board = Switchboard(self._client, desk.id)
        self._app = App(self._address)
        self._producer: Any = None
        self._crew = Crew(desk.id)
        self._unsent: dict[str, _Open] = {}
        self._sent: dict[str, _Open] = {}
        self._retries: set[str] = set()
        self._reports: list[Report] = []
        self._outage: str | None = None
        self._next_survey = 0.0
        self._unhindered = self._could_scan = time.monotonic()
        self._warned = -math.inf
        self._await_answers()

    @property
    def slots(self) -> int:
        return self._crew.slots

    @property
    def scan_slots(self) -> int:
        return self._crew.scan_slots

    def submit(self, ref: TaskRef, task: Task) -> None:
        is_scan = isinstance(task, ScanTask)
        # A retry has waited once already, and everything else waits for the scan.
        priority = URGENT if is_scan or ref.id in self._retries else ROUTINE
        self._retries.discard(ref.id)
        self._unsent[ref.id] = _Open(ref, is_scan, priority)

    def poll(self, timeout: float) -> list[Report]:
        self._exchange()
        if not self._reports:
            self._mind_hindrance()
            # Not BLPOP: an idle Redis checks timeouts only ten times a second.
            time.sleep(timeout)
        reports, self._reports = self._reports, []
        return reports

    def close(self) -> None:
        """Workers give up running tasks once these are gone from the desk."""
        if not self._outage:
            with contextlib.suppress(redis.RedisError):
                CALLS.leave(self._client, self._call.desk)
                self._board.clear()
        self._disconnect()

    def _await_answers(self) -> None:
        deadline = time.monotonic() + self._timing.heartbeat
        self._exchange()
        while self._crew.undecided and not self._outage and time.monotonic() < deadline:
            time.sleep(0.02)
            self._next_survey = 0.0
            self._exchange()

    def _exchange(self) -> None:
        """One round of talk with Redis. During an outage, one try for each survey."""
        try:
            with explained(self._address):
                if time.monotonic() >= self._next_survey:
                    self._next_survey = time.monotonic() + self._timing.survey
                    self._survey()
                if not self._outage:
                    self._send()
                    self._accept(self._board.take_reports())
        except PlymillError as error:
            self._outage = str(error)
            self._disconnect()
            self._forget_sightings()

    def _send(self) -> None:
        if not self._unsent:
            return
        try:
            if self._producer is None:
                self._producer = self._app.amqp.Producer(self._app.connection_for_write())
            for task_id, task in list(self._unsent.items()):
                self._app.send_task(
                    TASK,
                    args=[task.ref.desk, task_id],
                    task_id=task_id,
                    queue=queue_named(self._board.queue(scans=task.is_scan)),
                    priority=task.priority,
                    producer=self._producer,
                    ignore_result=True,
                )
                self._sent[task_id] = self._unsent.pop(task_id)
        except kombu.exceptions.OperationalError as error:
            raise redis.ConnectionError(str(error)) from error
        self._board.limit_queue_life()

    def _survey(self) -> None:
        if not CALLS.sign(self._client, self._call.desk, self._call, self._timing.term):
            self._forget_sightings()  # Redis has lost its keys, so a missing claim is no death
        self._crew.update(WORKERS.read(self._client))
        if self._sent:
            self._board.limit_queue_life()
            whereabouts = self._board.locate(list(self._sent))
            self._accept(whereabouts.reports)
            self._find_losses(whereabouts)
        if self._outage:
            log.info("The broker is back.")
            self._outage = None
        self._fail_stranded_scans()

    def _find_losses(self, whereabouts: Whereabouts) -> None:
        now = time.monotonic()
        for task_id, task in list(self._sent.items()):
            if task_id in whereabouts.holders or task_id in whereabouts.queued:
                task.holder, task.missing_since = whereabouts.holders.get(task_id), None
            elif task.missing_since is None:
                task.missing_since = now
            elif now - task.missing_since >= self._timing.grace:
                if task.holder:
                    detail = f"worker {task.holder.rpartition('/')[0]} died or froze"
                    self._accept([Report(task.ref, Outcome.FAILED, detail)])
                else:
                    self._accept([Report(task.ref, Outcome.RETURNED, "its message was lost")])

    def _fail_stranded_scans(self) -> None:
        """With no worker at all, a scan waits like any other task."""
        if self.scan_slots or not self.slots:
            self._could_scan = time.monotonic()
        elif time.monotonic() - self._could_scan >= self._timing.grace:
            detail = "no worker reads dumps any more; start one with --dump-root"
            stranded = [task for task in self._sent.values() if task.is_scan and not task.holder]
            self._accept([Report(task.ref, Outcome.FAILED, detail) for task in stranded])

    def _accept(self, reports: list[Report]) -> None:
        for report in reports:
            if self._sent.pop(report.ref.id, None):  # else a second answer to one submission
                self._reports.append(report)
                if report.outcome is not Outcome.DONE:
                    self._retries.add(report.ref.id)

    def _forget_sightings(self) -> None:
        for task in self._sent.values():
            task.holder = task.missing_since = None

    def _mind_hindrance(self) -> None:
        now = time.monotonic()
        if not (self._sent or self._unsent) or (self.slots and not self._outage):
            self._unhindered, self._warned = now, -math.inf
            return
        waited = now - self._unhindered
        if waited >= self._patience:
            raise PlymillError(f"Gave up after waiting {waited:.0f} s. {self._hindrance()}")
        soon = self._outage or waited >= self._timing.heartbeat
        if soon and now - self._warned >= self._timing.reminder:
            self._warned = now
            log.warning("%s Waiting up to %.0f s.", self._hindrance(), self._patience - waited)

    def _hindrance(self) -> str:
        return self._outage or self._crew.why_nobody_works(self._address)

    def _disconnect(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            with contextlib.suppress(redis.RedisError, OSError):
                producer.connection.collect()
        self._client.close()
