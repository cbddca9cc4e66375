"""The Celery application, set up alike for coordinators, workers and monitors."""

from collections.abc import Callable
from typing import Any

import celery
import celery.app.events
import celery.events.dispatcher
import kombu

from plymill.workers.cluster.broker import TIMEOUTS, Broker
from plymill.workers.cluster.heartbeats import PREFIX

TASK = "plymill.run"  # its arguments are the two names of a TaskRef
# Each priority is a list of its own in Redis, and the lower number is served first.
URGENT, ROUTINE = 0, 1
_PRIORITY_SEPARATOR = "/"


class _EventDispatcher(celery.events.dispatcher.EventDispatcher):  # type: ignore[misc]
    """Tries each event once. Celery would repeat it until Redis is back, and ignore SIGTERM."""

    def send(self, *arguments: Any, **options: Any) -> Any:
        return super().send(*arguments, **options | {"retry": False})


class _Events(celery.app.events.Events):  # type: ignore[misc]
    dispatcher_cls = _EventDispatcher


class App(celery.Celery):  # type: ignore[misc]
    """Ignores the CELERY_* variables for brokers and backends, which may be another program's."""

    backend_cls = "disabled"
    events_cls = _Events

    def __init__(self, broker: Broker) -> None:
        super().__init__("plymill", loader="app", fixups=[], set_as_current=False)
        self._broker = broker
        # What a pool process calls to get its task, if it is not a fork of the worker.
        self.set_up_spawned: Callable[[App], None] | None = None
        self.conf.update(
            accept_content=["json"],
            broker_channel_error_retry=True,  # a full or read-only Redis is an outage too
            broker_connection_max_retries=None,
            broker_transport_options=TIMEOUTS
            | {
                "ack_emulation": False,  # heartbeats find lost tasks instead
                "global_keyprefix": PREFIX,
                "priority_steps": [URGENT, ROUTINE],
                "sep": _PRIORITY_SEPARATOR,
                "socket_keepalive": True,
                "max_retries": 0,  # of sending: the coordinator knows when to give up
            },
            broker_url=broker.url,
            task_default_queue="none",  # Celery insists on one; workers leave it at once
            task_queues=[_queue("none")],
            task_ignore_result=True,
            task_publish_retry=False,
            worker_disable_prefetch=True,  # a task that is neither queued nor running is lost
            worker_enable_prefetch_count_reduction=False,
            worker_enable_remote_control=False,
            worker_lost_wait=0.5,
            worker_proc_alive_timeout=60,  # a spawned process must import everything again
            worker_send_task_events=True,
        )

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(self._broker.url, **options)

    connection_for_write = connection = connection_for_read

    def __reduce__(self) -> tuple[object, ...]:
        """Celery pickles the app for each pool process that it spawns, as it does on macOS."""
        return _spawned_app, (self._broker, self.set_up_spawned)


def _spawned_app(broker: Broker, set_up: Callable[[App], None]) -> App:
    app = App(broker)
    set_up(app)
    return app


def queue_of(area: str, *, scans: bool) -> Any:
    """Each coordinator has two queues, so that a worker takes only the tasks that it can do."""
    return _queue(f"{area}:{'scans' if scans else 'tasks'}")


def queue_keys(area: str) -> list[str]:
    names = [PREFIX + queue_of(area, scans=scans).name for scans in (False, True)]
    return [*names, *(f"{name}{_PRIORITY_SEPARATOR}{ROUTINE}" for name in names)]


def _queue(name: str) -> Any:
    """A bare list in Redis. With no binding to declare, it needs no repair after a flush."""
    return kombu.Queue(name, kombu.Exchange(""), routing_key=name, no_declare=True)
