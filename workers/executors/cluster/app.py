"""The Celery application, set up alike for coordinators and workers."""

from typing import Any

import celery
import kombu

from plymill.workers.executors.cluster.address import Address
from plymill.workers.executors.cluster.broker import SOCKET_SECONDS
from plymill.workers.executors.cluster.switchboard import PRIORITY_SEPARATOR, ROUTINE, URGENT

# The only task. Its arguments are the two names of a TaskRef.
TASK = "plymill.run"
_UNUSED_QUEUE = "plymill:unused"

_TRANSPORT = {
    "ack_emulation": False,  # claims take its place
    "priority_steps": [URGENT, ROUTINE],
    "sep": PRIORITY_SEPARATOR,
    "socket_timeout": SOCKET_SECONDS,
    "socket_connect_timeout": SOCKET_SECONDS,
    "socket_keepalive": True,
    "health_check_interval": 5,
    "max_retries": 0,  # the callers try again, and know when to stop
}


class App(celery.Celery):  # type: ignore[misc]
    """Takes nothing from CELERY_* variables, which may be meant for another program."""

    backend_cls = "disabled"

    def __init__(self, address: Address) -> None:
        super().__init__("plymill", loader="app", fixups=[], set_as_current=False)
        self._address = address
        self.conf.update(
            task_serializer="json",
            accept_content=["json"],
            # Celery insists on a default queue, and its own may be another program's.
            task_queues=[queue_named(_UNUSED_QUEUE)],
            task_default_queue=_UNUSED_QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            broker_channel_error_retry=True,  # a full or read-only Redis is an outage too
            worker_enable_remote_control=False,
            worker_enable_prefetch_count_reduction=False,
            worker_prefetch_multiplier=1,
        )

    def connection_for_read(self, *_: object, **__: object) -> Any:
        address = self._address
        return kombu.Connection(
            transport="redis",
            hostname=address.host,
            port=address.port,
            virtual_host=str(address.database),
            userid=address.username,
            password=address.password,
            ssl=address.tls,
            transport_options=_TRANSPORT,
        )

    connection_for_write = connection_for_read


def queue_named(name: str) -> Any:
    """A bare list in Redis. With no binding to declare, it needs no repair after a flush."""
    return kombu.Queue(name, kombu.Exchange(""), routing_key=name, no_declare=True)
