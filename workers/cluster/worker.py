"""Making a Celery worker serve every coordinator whose work it can do."""

import collections
import contextlib
import functools
import logging
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import billiard
import celery.exceptions
import celery.worker.request
import msgspec
import psutil
import redis
from celery import bootsteps, signals

from plymill.base.cores import core_count
from plymill.base.errors import PlymillError
from plymill.base.retry import Patience
from plymill.schemas.tasks import Outcome, TaskNotice, TaskRef
from plymill.workers.cluster import heartbeats
from plymill.workers.cluster.app import App, queue_of
from plymill.workers.cluster.broker import Broker
from plymill.workers.cluster.capabilities import Capabilities
from plymill.workers.cluster.heartbeats import CoordinatorInfo, WorkerInfo
from plymill.workers.cluster.idle import IdleExit
from plymill.workers.cluster.task import PoolTask
from plymill.workers.host import HostSettings

_TICK_SECONDS = 0.2  # also how late a worker joins a run
# A message's arguments, keywords, and callbacks or chains.
_ALLOWED_BODY = tuple[tuple[str, str], dict[str, None], dict[str, None]]

log = logging.getLogger(__name__)


def serve(
    url: str,
    host: HostSettings,
    jobs: int | None,
    idle_seconds: float | None,
    set_up_logs: Callable[[], None],
) -> None:
    """Run a worker as `celery -A plymill worker` would, with plymill's logs and exit codes.

    `set_up_logs` must be picklable, since a spawned pool process calls it too.
    """
    for number in (signal.SIGTERM, signal.SIGINT):  # until Celery takes them over
        signal.signal(number, lambda *_: sys.exit())
    app = App(broker := Broker(url))
    own_logs = functools.partial(_replace_celerys_logs, set_up_logs)
    worker = Worker(app, broker, host, own_logs, idle_seconds)
    app.Worker(
        hostname=f"plymill@{worker.name}", concurrency=jobs or core_count(), quiet=True
    ).start()
    if not worker.task.stopping.value:
        raise PlymillError("The worker stopped on the error above. Start it again.")


def _replace_celerys_logs(set_up_logs: Callable[[], None]) -> None:
    set_up_logs()
    signals.setup_logging.connect(lambda **_: None, weak=False)
    warnings.simplefilter("ignore", celery.exceptions.SecurityWarning)  # about running as root
    for handler in logging.getLogger().handlers:  # the pool's logger does not propagate
        billiard.get_logger().addHandler(handler)
    for name in ("celery", "kombu"):
        logging.getLogger(name).setLevel(logging.ERROR)
    for name in ("celery.worker.consumer.consumer", "celery.worker.request"):
        logging.getLogger(name).addFilter(_without_traceback)


def _without_traceback(record: logging.LogRecord) -> bool:
    """A lost process or connection is not a bug."""
    record.exc_info = None
    return True


class Worker:
    """Adds the task, a guard and a bootstep to an app whose worker is about to start."""

    def __init__(
        self,
        app: App,
        broker: Broker,
        host: HostSettings,
        set_up_logs: Callable[[], None] | None = None,
        idle_seconds: float | None = None,
    ) -> None:
        self._broker, self._capabilities = broker, Capabilities(host, broker.heartbeat)
        self.name = self._capabilities.name
        self.task = PoolTask(self.name, broker, self._capabilities.host, set_up_logs)
        is_alive = self._capabilities.is_alive_in_lake
        self._idle_exit = IdleExit(idle_seconds, is_alive) if idle_seconds else None
        self._sent: WorkerInfo | None = None
        self._next_beat = self._next_warning = self._paused_until = 0.0
        self._ticks_stopped = collections.Counter[int]()  # by the id of a pool process
        Patience(5 * broker.heartbeat).call("the broker", broker.check)  # it may be starting too
        self.task.install(app, Request=_request_class(self))
        app.set_up_spawned = self.task.install
        app.steps["consumer"].add(_bootstep(self))
        for event, handler in (
            (signals.worker_init, self._on_init),
            (signals.worker_shutting_down, self._on_stop),
            (signals.worker_shutdown, self._on_exit),
        ):
            event.connect(handler, weak=False)

    def tick(self, consumer: Any) -> None:
        """Runs on the event loop, so a worker has a heartbeat only while it can take messages."""
        self._consumer = consumer
        self._watch_pool(consumer.pool)
        if not self.task.has_started.value:  # no process could run a task yet
            return
        if checks_lake := self.task.lake_needs_check.value:
            self._capabilities.check_lake_again()
        try:
            with self._broker.explained():
                coordinators = heartbeats.alive(self._broker, CoordinatorInfo)
                info = self._capabilities.info(coordinators, consumer.pool.num_processes)
                if self._idle_exit:
                    self._idle_exit.note(info.serves)
                self._beat(info)
        except PlymillError as error:
            if time.monotonic() >= self._next_warning:
                self._next_warning = time.monotonic() + 20 * self._broker.heartbeat
                log.warning("%s The worker keeps trying.", error)
        self._follow_queues()
        if checks_lake:
            self.task.lake_needs_check.value = False

    def note_failure(self, request: Any, error: object) -> None:
        ref = TaskRef(*request.args)
        log.warning("Task %s failed: %s", ref, error)
        outcome = Outcome.RETURNED if self.task.stopping.value else Outcome.FAILED
        self.task.notify(
            TaskNotice(ref, outcome, f"on worker {self.name}: {error}"), request.worker_pid
        )
        # A missing dump does not count as a worker failure.
        if request.delivery_info["routing_key"] != queue_of(ref.area, scans=True).name:
            # A worker that fails every task must leave the retries to others.
            pause = self._broker.heartbeat * min(self.task.failures_in_a_row.value**2, 10)
            self.task.failures_in_a_row.value += 1
            self._paused_until = time.monotonic() + pause
            self._follow_queues()

    def _beat(self, info: WorkerInfo) -> None:
        if info != self._sent or time.monotonic() >= self._next_beat:
            heartbeats.beat(self._broker, info)
            if self._sent is None:
                engines = " and ".join(map(str, info.engines)) or "no engine"
                terms = (self.name, info.slots, engines, info.lake, self._broker)
                log.info("Worker %s is ready: --jobs %d, %s, lake %s, broker %s", *terms)
            self._sent, self._next_beat = info, time.monotonic() + self._broker.heartbeat

    def _follow_queues(self) -> None:
        if not (tasks := self._consumer.task_consumer):
            return
        info, wanted = self._sent, []
        if info and time.monotonic() >= self._paused_until and not self.task.stopping.value:
            kinds = {False, info.reads_dumps}
            wanted = [queue_of(area, scans=scans) for area in info.serves for scans in kinds]
        for name in {queue.name for queue in tasks.queues} - {queue.name for queue in wanted}:
            tasks.cancel_by_queue(name)
        for queue in wanted:
            if not tasks.consuming_from(queue):
                tasks.add_queue(queue)
                tasks.consume()

    def _watch_pool(self, pool: Any) -> None:
        """Kill a process that stays suspended, and find a dead one sooner than Celery would."""
        for pid in pool.info["processes"]:
            with contextlib.suppress(psutil.Error, ProcessLookupError):
                is_stopped = psutil.Process(pid).status() == psutil.STATUS_STOPPED
                self._ticks_stopped[pid] = self._ticks_stopped[pid] + 1 if is_stopped else 0
                if self._ticks_stopped[pid] * _TICK_SECONDS >= self._broker.grace:
                    os.kill(pid, signal.SIGKILL)
        pool.maintain_pool()

    def _on_init(self, sender: Any, **_: object) -> None:
        # Workers need not talk to each other, and with gossip a message could start any task.
        sender.options.update(without_gossip=True, without_mingle=True)

    def _on_stop(self, **_: object) -> None:
        self.task.stopping.value = True

    def _on_exit(self, **_: object) -> None:
        with contextlib.suppress(redis.RedisError):
            heartbeats.leave(self._broker, WorkerInfo, self.name)


def _request_class(worker: Worker) -> type:
    class Request(celery.worker.request.Request):  # type: ignore[misc]
        def __init__(self, message: Any, *arguments: Any, **options: Any) -> None:
            try:
                TaskRef(*msgspec.convert(message.payload, _ALLOWED_BODY)[0])
            except ValueError as error:
                raise celery.exceptions.InvalidTaskError(str(error)) from None
            super().__init__(message, *arguments, **options)

        def on_failure(self, exc_info: Any, *arguments: Any, **options: Any) -> None:
            """Note a failed task.

            Celery calls it in the main process, also when the task's own has died.
            """
            worker.note_failure(self, getattr(exc_info.exception, "exc", exc_info.exception))
            super().on_failure(exc_info, *arguments, **options)

    return Request


def _bootstep(worker: Worker) -> type:
    class Heartbeat(bootsteps.StartStopStep):  # type: ignore[misc]
        """Celery starts and stops it for each connection to Redis."""

        requires = ("celery.worker.consumer.tasks:Tasks",)
        timer = None

        def __init__(self, consumer: Any, **options: Any) -> None:
            # What kombu raises for a list item that is not a message. Celery would exit.
            consumer.channel_errors += (ValueError, TypeError, AttributeError)

        def start(self, consumer: Any) -> None:
            consumer.task_consumer.queues = []
            self.timer = consumer.timer.call_repeatedly(_TICK_SECONDS, worker.tick, (consumer,))

        def stop(self, consumer: Any) -> None:
            if self.timer:
                self.timer.cancel()

    return Heartbeat
