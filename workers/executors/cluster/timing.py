"""The cluster's clocks, all multiples of one heartbeat."""

import math
import os
from dataclasses import dataclass
from typing import Self

from plymill.base.errors import UsageError


@dataclass(frozen=True)
class Timing:
    """In seconds. A dead worker's task is sent again after `term` + `grace`: 21 s by default."""

    heartbeat: float = 3.0

    @classmethod
    def from_environment(cls) -> Self:
        text = os.environ.get("PLYMILL_HEARTBEAT_SECONDS", "").strip()
        try:
            seconds = float(text or cls.heartbeat)
        except ValueError:
            seconds = math.nan
        if not 0.1 <= seconds <= 600:
            raise UsageError(f"PLYMILL_HEARTBEAT_SECONDS must be from 0.1 to 600, not {text!r}.")
        return cls(seconds)

    @property
    def term(self) -> float:
        """How long a claim, a worker's presence or a coordinator's call lasts unrenewed."""
        return 4 * self.heartbeat

    @property
    def grace(self) -> float:
        """How long a task may be missing. Enough for claims to return to an emptied Redis."""
        return 3 * self.heartbeat

    @property
    def survey(self) -> float:
        """Between a coordinator's looks at its workers and tasks."""
        return self.heartbeat / 3

    @property
    def glance(self) -> float:
        """Between a worker's looks for coordinators, which is how late it joins a run."""
        return max(self.heartbeat / 12, 0.1)

    @property
    def start_wait(self) -> float:
        """How long a new worker waits for Redis, which may be starting too."""
        return 5 * self.heartbeat

    @property
    def reminder(self) -> float:
        """Between warnings about the same trouble."""
        return 20 * self.heartbeat

    def rest(self, failures_in_a_row: int) -> float:
        """A worker that fails every task must leave the retries to others."""
        return self.heartbeat * min(max(failures_in_a_row - 1, 0) ** 2, 10)
