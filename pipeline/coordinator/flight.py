"""The shards that are out with workers: how many may be, which are back, and when to give up."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future

import pyarrow as pa

from plymill.pipeline.coordinator.dispatcher import Dispatcher, Result
from plymill.pipeline.coordinator.executor import OpenExecutor
from plymill.pipeline.coordinator.recovery import recover
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import Tenancy
from plymill.schemas.tasks import Progress, Task

# The cap on staged shards: one running and one waiting for each slot.
SHARDS_PER_SLOT = 2
# This many shards set aside in a row point at the hosts or the disk, not at the games.
MAX_SET_ASIDE_IN_A_ROW = 8


@contextlib.contextmanager
def open_flight(
    lake: Lake,
    progress: Progress,
    open_executor: OpenExecutor,
    on_progress: Callable[[Progress], None],
) -> Iterator["Flight"]:
    """A desk and an executor for some work. At the end, what is left in staging is committed."""
    lake.require_safe_store()
    with Tenancy(lake.store, progress) as tenancy:

        def announce(progress: Progress) -> None:
            if tenancy.outage:
                raise tenancy.outage
            tenancy.progress = progress
            on_progress(progress)

        yield Flight(Dispatcher(tenancy.desk, open_executor), announce)
    recover(lake)


class Flight:
    """Each shard is known by a table with a row for each of its games."""

    def __init__(self, dispatcher: Dispatcher, announce: Callable[[Progress], None]) -> None:
        self.announce = announce
        self.wake = threading.Event()  # set when a shard comes back
        self.dispatcher = dispatcher
        self._shards: dict[Future[Result], pa.Table] = {}
        self._returned = queue.SimpleQueue[Future[Result]]()
        self._set_aside_in_a_row = 0

    def __len__(self) -> int:
        return len(self._shards)

    @property
    def slots(self) -> int:
        return max(1, self.dispatcher.executor.slots)

    @property
    def has_room(self) -> bool:
        return len(self._shards) < SHARDS_PER_SLOT * self.slots

    def send(self, task: Task, tables: Mapping[str, pa.Table], shard: pa.Table) -> None:
        future = self.dispatcher.submit(task, tables)
        self._shards[future] = shard
        future.add_done_callback(self._on_return)

    def returns(self) -> Iterator[tuple[pa.Table, Result | BaseException]]:
        """The shards that are back, each with its result or with why it was set aside."""
        while not self._returned.empty():
            future = self._returned.get()
            error = future.exception()
            self._set_aside_in_a_row = self._set_aside_in_a_row + 1 if error else 0
            yield self._shards.pop(future), error or future.result()

    def reason_to_give_up(self) -> str | None:
        if self._set_aside_in_a_row >= MAX_SET_ASIDE_IN_A_ROW:
            return f"Gave up after {self._set_aside_in_a_row} shards in a row were set aside."
        return self.dispatcher.breakdown()

    def _on_return(self, future: Future[Result]) -> None:
        if not future.cancelled():
            self._returned.put(future)
            self.wake.set()
