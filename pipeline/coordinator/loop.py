"""The coordinator's loop: collect shards, send more, commit, and end in a known state."""

import abc
import logging
from collections.abc import Callable

import pyarrow as pa

from plymill.pipeline.coordinator.dispatcher import MAX_ATTEMPTS, Result
from plymill.pipeline.coordinator.flight import Flight
from plymill.pipeline.coordinator.pace import Pace
from plymill.schemas.records import RunState
from plymill.schemas.tasks import Progress

TICK_SECONDS = 0.1

log = logging.getLogger(__name__)


class Loop(abc.ABC):
    """Grading and layering differ only in where shards come from and what a commit holds."""

    def __init__(self, pace: Pace, *, has_work: bool) -> None:
        self.state: RunState = "running" if has_work else "complete"
        self._pace = pace
        self._problems: list[str] = []
        self._cpu_seconds = self._engine_cpu_seconds = 0.0

    def drive(self, flight: Flight, should_stop: Callable[[], bool]) -> None:
        """Work until done, stopped or hopeless, and in each case commit what came back."""
        self._flight = flight
        try:
            self._work(should_stop)
        finally:
            flight.dispatcher.close()
        self._collect()
        if self.state == "running":
            finished: RunState = "incomplete" if self._problems else "complete"
            self.state = "stopped" if self._has_work() else finished
        self._commit()

    @abc.abstractmethod
    def _has_unsent(self) -> bool: ...

    @abc.abstractmethod
    def _send(self) -> None:
        """Send as many shards as there are, and as the flight has room for."""

    @abc.abstractmethod
    def _settle(self, shard: pa.Table, result: Result) -> None:
        """Keep a result for the next commit."""

    @abc.abstractmethod
    def _set_aside(self, shard: pa.Table) -> str:
        """Leave a shard's games pending, and say where a user finds the first."""

    @abc.abstractmethod
    def _is_full(self) -> bool:
        """Whether the next commit has as much as one should hold."""

    @abc.abstractmethod
    def _should_commit(self) -> bool: ...

    @abc.abstractmethod
    def _commit(self) -> None: ...

    @abc.abstractmethod
    def _progress(self) -> Progress: ...

    def _has_work(self) -> bool:
        return bool(self._flight) or self._has_unsent()

    def _work(self, should_stop: Callable[[], bool]) -> None:
        while self._has_work() and not should_stop():
            self._flight.wake.clear()
            self._collect()
            if reason := self._flight.reason_to_give_up():
                self._problems.append(reason)
                self.state = "failed"
                return
            self._send()
            self._flight.announce(self._progress())
            if not self._has_work():
                return
            if self._is_full() or self._should_commit():
                self._commit()
            else:
                self._flight.wake.wait(TICK_SECONDS)

    def _collect(self) -> None:
        """Settle the shards that are back, committing whenever they fill a commit."""
        for shard, outcome in self._flight.returns():
            if self._is_full():
                self._commit()
            if isinstance(outcome, Result):
                receipt = outcome.parcel.receipt()
                self._pace.record(shard.num_rows, receipt.seconds)
                self._cpu_seconds += receipt.cpu_seconds
                self._engine_cpu_seconds += receipt.engine_cpu_seconds
                self._settle(shard, outcome)
            else:
                self._report(
                    f"A shard of {shard.num_rows} games, from {self._set_aside(shard)}, was set "
                    f"aside after {MAX_ATTEMPTS} attempts; the same command tries it again. "
                    f"The last failure: {outcome}"
                )

    def _report(self, problem: str) -> None:
        self._problems.append(problem)
        if self._has_work():  # else the closing message says it
            log.warning("%s", self._problems[-1])
