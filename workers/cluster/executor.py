"""The coordinator's side: sending tasks to Celery workers, and noticing when one is lost."""

import contextlib
import logging
import math
import time
from collections.abc import Iterator, Sequence

import kombu.exceptions
import msgspec
import redis

from plymill.base.clock import awake_seconds
from plymill.base.errors import PlymillError
from plymill.base.version import VERSION
from plymill.pipeline.coordinator.dispatcher import NoWorkersError, OpenTask, Step
from plymill.schemas.records import FORMAT_VERSION
from plymill.schemas.tasks import MergeTask, Needs, Outcome, ScanTask, TaskNotice
from plymill.workers.cluster import heartbeats
from plymill.workers.cluster.app import ROUTINE, TASK, URGENT, App, queue_keys, queue_of
from plymill.workers.cluster.broker import Broker
from plymill.workers.cluster.heartbeats import CoordinatorInfo, WorkerInfo

log = logging.getLogger(__name__)


class _Message(msgspec.Struct):
    headers: dict[str, object]


class CeleryExecutor:
    def __init__(self, url: str, area: str, needs: Needs, patience_seconds: float) -> None:
        self._broker, self._patience = Broker(url), patience_seconds
        self._info = CoordinatorInfo(area, FORMAT_VERSION, needs, VERSION)
        self._app = App(self._broker)
        self._connection = self._app.connection_for_write()
        self.slots = self.scan_slots = 0
        self._workers: list[WorkerInfo] = []
        self._outage: str | None = None
        self._next_check, self._warned = 0.0, -math.inf
        self._could_work = self._could_scan = started = awake_seconds()
        # Workers answer within a moment, and the scan needs to know whether they can help.
        while awake_seconds() - started < self._broker.heartbeat:
            self._next_check = 0.0
            self.poll([], 0.02)
            if self._outage or all(area in (*w.serves, *w.declines) for w in self._workers):
                break

    def submit(self, task: OpenTask) -> bool:
        # A resent task has waited once already, and other work waits for scans and merges.
        is_urgent = task.is_resent or isinstance(task.task, ScanTask | MergeTask)
        if not self._outage:
            with self._noting_outage():
                self._app.send_task(
                    TASK,
                    args=[task.ref.area, task.ref.id],
                    task_id=str(task.ref),
                    shadow=f"plymill.{task.task.__struct_config__.tag}",  # as monitors show it
                    queue=queue_of(task.ref.area, scans=isinstance(task.task, ScanTask)),
                    priority=URGENT if is_urgent else ROUTINE,
                    connection=self._connection,
                )
        return not self._outage

    def poll(self, tasks: Sequence[OpenTask], timeout: float) -> list[TaskNotice]:
        notices: list[TaskNotice] = []
        with self._noting_outage():
            if awake_seconds() >= self._next_check:
                self._next_check = awake_seconds() + self._broker.heartbeat / 3
                notices = self._check([task for task in tasks if task.step is Step.SENT])
            elif not self._outage:
                key = heartbeats.notices_key(self._info.name)
                taken, _ = self._broker.client.pipeline().lrange(key, 0, -1).delete(key).execute()
                notices = heartbeats.decoded(taken, TaskNotice)
        if not notices:
            self._limit_waiting(bool(tasks))
            time.sleep(timeout)  # not BLPOP: an idle Redis checks timeouts only ten times a second
        return notices

    def close(self) -> None:
        """Workers give up running tasks once these are gone from staging."""
        if not self._outage:
            with self._noting_outage():
                name = self._info.name
                heartbeats.leave(self._broker, CoordinatorInfo, name)
                self._broker.client.delete(heartbeats.notices_key(name), *queue_keys(name))
        self._connection.collect()

    def _check(self, sent: Sequence[OpenTask]) -> list[TaskNotice]:
        """Send our heartbeat, read the workers', and find the tasks that are done or lost."""
        if not heartbeats.beat(self._broker, self._info) or self._outage:
            for task in sent:  # Redis may have lost its keys, so do not assume that workers died
                task.worker = task.missing_since = None
        self._read_workers()
        key, steps = heartbeats.notices_key(self._info.name), self._broker.client.pipeline()
        steps.lrange(key, 0, -1).delete(key).mget(
            [key, *(heartbeats.task_key(t.ref) for t in sent)]
        )
        for queue in queue_keys(self._info.name):
            steps.lrange(queue, 0, -1).expire(queue, heartbeats.LEFTOVER_SECONDS)
        taken, _, (_, *processes), *queues = steps.execute()
        if self._outage:
            log.info("The broker is back.")
            self._outage = None
        messages = heartbeats.decoded((m for queue in queues[::2] for m in queue), _Message)
        queued = {str(message.headers.get("id")) for message in messages}
        losses = (
            self._loss(t, p, str(t.ref) in queued) for t, p in zip(sent, processes, strict=True)
        )
        return [*heartbeats.decoded(taken, TaskNotice), *filter(None, losses)]

    def _loss(self, task: OpenTask, process: bytes | None, is_queued: bool) -> TaskNotice | None:
        now, grace = awake_seconds(), self._broker.grace
        if isinstance(task.task, ScanTask) and not process and now - self._could_scan >= grace:
            return TaskNotice(task.ref, Outcome.FAILED, "no worker with --dump-root is left")
        if process or is_queued:
            task.worker = process.decode(errors="replace").rpartition("/")[0] if process else None
            task.missing_since = None
            return None
        task.missing_since = task.missing_since or now
        if now - task.missing_since < grace:
            return None
        if task.worker:
            return TaskNotice(task.ref, Outcome.FAILED, f"worker {task.worker} died or froze")
        return TaskNotice(task.ref, Outcome.RETURNED, "its message was lost")

    def _read_workers(self) -> None:
        known, self._workers = self._refusals(), heartbeats.alive(self._broker, WorkerInfo)
        serving = [worker for worker in self._workers if self._info.name in worker.serves]
        self.scan_slots = sum(worker.slots for worker in serving if worker.reads_dumps)
        self.slots = sum(worker.slots for worker in serving)
        if self.scan_slots or not self.slots:  # with no worker at all, a scan waits like any task
            self._could_scan = awake_seconds()
        for refusal in self._refusals():
            if serving and refusal not in known:  # if none serves, `_limit_waiting` logs it
                log.warning("%s", refusal)

    def _refusals(self) -> list[str]:
        names: dict[str, list[str]] = {}
        for worker in self._workers:
            if reason := worker.declines.get(self._info.name):
                names.setdefault(reason, []).append(worker.name)
        refusals = []
        for reason, workers in names.items():
            more = " and more" if len(workers) > 10 else ""
            refusals.append(f"Declined by {', '.join(workers[:10])}{more}: {reason}")
        return refusals

    def _limit_waiting(self, has_tasks: bool) -> None:
        now, heartbeat = awake_seconds(), self._broker.heartbeat
        if not has_tasks or (self.slots and not self._outage):
            self._could_work, self._warned = now, -math.inf
            return
        refusals, waited = " ".join(self._refusals()), now - self._could_work
        cause = self._outage or (
            f"No worker can take this run. {refusals}"
            if refusals
            else f"No worker is serving {self._broker}. "
            "Start `plymill worker` of this release, with the same --broker and --lake."
        )
        if waited >= self._patience:
            raise NoWorkersError(f"Gave up after waiting {waited:.0f} s. {cause}")
        if (self._outage or waited >= heartbeat) and now - self._warned >= 20 * heartbeat:
            self._warned = now
            log.warning("%s Waiting up to %.0f s.", cause, self._patience - waited)

    @contextlib.contextmanager
    def _noting_outage(self) -> Iterator[None]:
        try:
            with self._broker.explained():
                try:
                    yield
                except kombu.exceptions.OperationalError as error:
                    raise redis.ConnectionError(str(error)) from error
        except PlymillError as error:
            self._outage = str(error)
            self._connection.collect()
            self._connection = self._app.connection_for_write()
