"""The Celery task, which runs in a process of the prefork pool and sends a heartbeat meanwhile."""

import collections
import contextlib
import functools
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable

import billiard
import redis
from celery import signals

from plymill.base.errors import PlymillError
from plymill.base.retry import Patience
from plymill.pipeline.lake.staging import StagingArea
from plymill.pipeline.lake.store import open_store
from plymill.schemas.tasks import Outcome, TaskNotice, TaskRef
from plymill.workers.cluster import heartbeats
from plymill.workers.cluster.app import TASK, App
from plymill.workers.cluster.broker import Broker
from plymill.workers.host import HostSettings
from plymill.workers.tasks import TaskRunner

_STOP_CHECK_SECONDS = 0.1
_MISSING = "the task is no longer in the lake"
_MISSING_TASKS_REMEMBERED = 10_000  # more than a large cluster has queued

log = logging.getLogger(__name__)


class _GivenUp(BaseException):
    """Ends a task that was given up.

    It is no subclass of Exception, so that no handler for one game's errors can catch it.
    """


def _on_unraisable(
    signalled: threading.Event,
    usual_hook: Callable[["sys.UnraisableHookArgs"], object],
    lost: "sys.UnraisableHookArgs",
) -> None:
    """An exception cannot leave a destructor, so a signal that arrived in one must be repeated."""
    if isinstance(lost.exc_value, _GivenUp):
        logging.disable(logging.NOTSET)
        signalled.clear()
    else:
        usual_hook(lost)


class PoolTask:
    """Made before the pool starts, so that all of the worker's processes share its flags.

    On macOS the pool's processes are new interpreters, which get it by pickle.
    """

    def __init__(
        self,
        worker: str,
        broker: Broker,
        host: HostSettings,
        set_up_logs: Callable[[], None] | None,
    ) -> None:
        self._worker, self._broker, self._host = worker, broker, host
        self._set_up_logs = set_up_logs
        self._missing = collections.deque[TaskRef](maxlen=_MISSING_TASKS_REMEMBERED)
        self.has_started = billiard.RawValue("b")
        self.stopping = billiard.RawValue("b")
        self.lake_needs_check = billiard.RawValue("b")
        self.failures_in_a_row = billiard.RawValue("i")

    def install(self, app: App, **task_options: object) -> None:
        """Make this the app's only task."""
        if self._set_up_logs:
            self._set_up_logs()
        for name in list(app.tasks):  # Celery's own tasks would start others
            app.tasks.unregister(name)
        app.task(self.run, name=TASK, throws=(PlymillError,), **task_options)
        signals.worker_process_init.connect(self.open, weak=False)
        signals.worker_process_shutdown.connect(self.close, weak=False)

    def open(self, **_: object) -> None:
        self._runner = TaskRunner(self._host)
        self._store = open_store(self._host.lake, Patience(0))  # a wait would delay the heartbeat
        self.has_started.value = True

    def close(self, **_: object) -> None:
        self._runner.close()

    def run(self, area: str, task_id: str) -> str:
        """A failure is raised, for Celery to show and for the main process to pass on."""
        ref = TaskRef(area, task_id)
        if not self._beat(ref):
            return "already running"
        log.info("Task %s started.", ref)
        notice = self._run_with_heartbeat(ref)
        if notice.outcome is Outcome.FAILED:
            raise PlymillError(notice.detail)
        if notice.outcome is Outcome.DONE:
            self.failures_in_a_row.value = 0
        log.info("Task %s %s.", ref, f"handed back: {notice.detail}" if notice.detail else "done")
        self.notify(notice, os.getpid())
        return str(notice.outcome.value)

    def notify(self, notice: TaskNotice, pid: int) -> None:
        # Without a notice the coordinator misses the task, and then looks for its result.
        with contextlib.suppress(redis.RedisError):
            heartbeats.send_notice(self._broker, notice, f"{self._worker}/{pid}")

    def _run_with_heartbeat(self, ref: TaskRef) -> TaskNotice:
        ended, signalled, reasons = threading.Event(), threading.Event(), list[str]()

        def keep_beating() -> None:
            if reason := self._reason_to_give_up(ref, ended):
                reasons.append(reason)
                while not ended.is_set():
                    if not signalled.is_set():
                        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
                    ended.wait(_STOP_CHECK_SECONDS)

        def give_up(*_: object) -> None:
            if not (ended.is_set() or signalled.is_set()):
                signalled.set()
                logging.disable()  # DuckDB turns this into its own error, which is not a bug
                raise _GivenUp

        usual_hook = sys.unraisablehook
        sys.unraisablehook = functools.partial(_on_unraisable, signalled, usual_hook)
        heart = threading.Thread(target=keep_beating, daemon=True)
        with contextlib.suppress(_GivenUp):
            usual_handler = signal.signal(signal.SIGTERM, give_up)
            heart.start()
            notice = self._runner.run(ref)
            ended.set()
        if signalled.is_set() and not reasons:
            heart.join(3 * _STOP_CHECK_SECONDS)  # the whole worker may have got the signal
        ended.set()
        heart.join()
        signal.signal(signal.SIGTERM, usual_handler)
        sys.unraisablehook = usual_hook
        if not signalled.is_set():
            # The runner hands a task back only if it cannot find it.
            return self._notice_of_missing(ref) if notice.outcome is Outcome.RETURNED else notice
        logging.disable(logging.NOTSET)
        self._runner.close()
        if not reasons:
            return TaskNotice(ref, Outcome.FAILED, "its process got SIGTERM")
        if reasons[0] == _MISSING:
            return self._notice_of_missing(ref)
        return TaskNotice(ref, Outcome.RETURNED, reasons[0])

    def _notice_of_missing(self, ref: TaskRef) -> TaskNotice:
        """Either the coordinator has withdrawn the task, or this host no longer sees the lake."""
        # Wait for the main process to check, so that this slot takes no other task meanwhile.
        self.lake_needs_check.value = True
        end = time.monotonic() + self._broker.heartbeat
        while self.lake_needs_check.value and not self.stopping.value and time.monotonic() < end:
            time.sleep(_STOP_CHECK_SECONDS)
        if ref in self._missing:  # a coordinator sends a task again only if it can see its file
            problem = f"the task is not in the worker's lake, {self._host.lake}. Check its mount."
            return TaskNotice(ref, Outcome.FAILED, problem)
        self._missing.append(ref)
        return TaskNotice(ref, Outcome.RETURNED, _MISSING)

    def _reason_to_give_up(self, ref: TaskRef, ended: threading.Event) -> str | None:
        """Send heartbeats until the task ends or there is a reason to stop it."""
        sent = time.monotonic()
        while not ended.wait(_STOP_CHECK_SECONDS):
            if self.stopping.value:
                return "the worker is stopping"
            if time.monotonic() - sent >= self._broker.heartbeat:
                sent = time.monotonic()
                if not self._beat(ref):
                    return "another worker has taken it over"
                with contextlib.suppress(PlymillError, OSError):  # the task itself reports those
                    if not StagingArea(self._store, ref.area).has_task(ref.id):
                        return _MISSING
        return None

    def _beat(self, ref: TaskRef) -> bool:
        with contextlib.suppress(redis.RedisError):
            return heartbeats.beat_for_task(self._broker, ref, f"{self._worker}/{os.getpid()}")
        return True  # work goes on through an outage
