"""What the coordinator asks of whatever runs its tasks."""

import enum
from collections.abc import Callable
from typing import Protocol

import msgspec

from plymill.pipeline.lake.staging import Desk
from plymill.schemas.tasks import Task, TaskRef


class Outcome(enum.Enum):
    DONE = "done"  # the result is in staging
    FAILED = "failed"  # an error, or the death of its process: uses up an attempt
    RETURNED = "returned"  # a shutdown or a lost message: sent again at no cost


class Report(msgspec.Struct, frozen=True):
    ref: TaskRef
    outcome: Outcome
    detail: str = ""


class Executor(Protocol):
    """Every `submit` is answered by one report sooner or later, whatever dies.

    `submit` and `poll` are called from one thread. They ride out an outage instead of raising,
    and return within seconds.
    """

    @property
    def slots(self) -> int:
        """How many tasks can run at once, as last seen. Any thread may ask."""

    @property
    def scan_slots(self) -> int:
        """How many of those can read dumps."""

    def submit(self, ref: TaskRef, task: Task) -> None: ...

    def poll(self, timeout: float) -> list[Report]: ...

    def close(self) -> None:
        """Withdraw whatever is queued or running."""


OpenExecutor = Callable[[Desk], Executor]
