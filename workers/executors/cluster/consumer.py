"""Celery's consumer, cut down to one task on queues that come and go."""

import logging
import time
from collections.abc import Callable
from typing import Any, Protocol

import msgspec
import redis
from celery.worker import consumer, loops, state

from plymill.schemas.tasks import TaskRef
from plymill.workers.executors.cluster.app import TASK, queue_named
from plymill.workers.executors.cluster.slots import Slots
from plymill.workers.executors.cluster.timing import Timing

# The body of a Celery message: arguments, keywords and a work flow. Only the first is read.
_BODY = tuple[tuple[str, str], msgspec.Raw, msgspec.Raw]

log = logging.getLogger(__name__)


class Owner(Protocol):
    slots: Slots
    timing: Timing

    def check_in(self) -> set[str]:
        """Tell Redis of this worker, and return the queues to take tasks from."""

    def note_outage(self, error: Exception) -> None: ...


class Consumer(consumer.Consumer):  # type: ignore[misc]
    def __init__(self, *arguments: Any, worker_options: dict[str, Any], **options: Any) -> None:
        super().__init__(*arguments, worker_options=worker_options, **options)
        self._owner: Owner = worker_options["owner"]
        # What kombu raises for a list item that is no message at all. Celery would exit.
        self.channel_errors += (ValueError, TypeError, AttributeError)

    def ensure_connected(self, connection: Any) -> Any:
        """Try for ever and often: Celery's own pauses grow longer than a claim lasts."""
        while True:
            state.maybe_shutdown()
            try:
                return connection.ensure_connection(max_retries=0, reraise_as_library_errors=False)
            except (redis.RedisError, OSError) as error:
                self._owner.note_outage(error)
                time.sleep(self._owner.timing.glance)

    def loop(self, *arguments: Any) -> None:
        """Runs once for each connection."""
        self.task_consumer.queues = []  # waiting on the default one would delay the first task
        # Celery's count of busy slots starts again at zero with each connection.
        self.task_consumer.channel.qos.can_consume = self._owner.slots.has_room
        # On the event loop, so that a worker is present only while it can take messages.
        ticking = self.hub.call_repeatedly(self._owner.timing.glance, self._follow_calls)
        try:
            loops.asynloop(*arguments)
        finally:
            ticking.cancel()

    def create_task_handler(self) -> Callable[[Any], None]:
        """Celery's own handler would obey callbacks, chains, time limits and built-in tasks."""
        return self._receive

    def _receive(self, message: Any) -> None:
        message.ack()
        try:
            if message.headers.get("task") != TASK:
                raise ValueError("it names another task")
            ref = TaskRef(*msgspec.json.decode(message.body, type=_BODY)[0])
        except (ValueError, msgspec.DecodeError) as error:
            log.warning("Dropped a message that is not one of plymill's: %s.", error)
            return
        arguments = (ref, message.delivery_info.get("routing_key"))
        self._owner.slots.reserve()
        # The callback only wakes the event loop, which then asks for the next message.
        self.pool.apply_async(self._run, arguments, callback=lambda _: self.call_soon(lambda: None))

    def _run(self, ref: TaskRef, queue: str) -> None:
        try:
            self.app.tasks[TASK].run(ref, queue)
        except Exception:  # the thread pool would swallow it
            log.exception("Task %s hit a bug in plymill.", ref.id)

    def _follow_calls(self) -> None:
        wanted = self._owner.check_in()
        current = {queue.name for queue in self.task_consumer.queues}
        for name in current - wanted:
            self.task_consumer.cancel_by_queue(name)
        for name in wanted - current:
            self.task_consumer.add_queue(queue_named(name))
            self.task_consumer.consume()
