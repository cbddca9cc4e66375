"""What the loop asks of a source."""

import abc
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.base.unexpected import unexpected_problem
from plymill.pipeline.coordinator.dispatcher import Dispatcher
from plymill.pipeline.lake.staging import OutdatedError
from plymill.schemas.records import DrawProgress, DumpProgress, Tally
from plymill.schemas.tables import CANDIDATES, REJECTS

Place = TypeVar("Place")


@dataclass(frozen=True)
class Batch(Generic[Place]):
    """Some games in a source's order. It may have none, and only mark a place."""

    place: Place  # how far the source has come, in its own terms
    games: pa.Table = field(default_factory=CANDIDATES.empty_table)  # a row for each
    tally: Tally = field(default_factory=Tally)  # what it adds to the run's; `games` are pending
    rejects: pa.Table = field(default_factory=REJECTS.empty_table)
    problems: tuple[str, ...] = ()
    is_last: bool = False
    # Batches of one stream are done in order, so a failed shard holds back no other stream.
    stream: int = 0
    players: pa.Table | None = None  # for a sample by player, the hashes of all who were seen


class Source(abc.ABC, Generic[Place]):
    """Where a run's games come from.

    Only `batches` runs in a thread of its own. The loop's thread calls everything else.
    """

    tally_at_start = Tally()  # of the games that earlier calls have done
    scan_so_far: Tally | None = None  # set during a scan that must end before any game comes
    can_start_again = True

    @property
    @abc.abstractmethod
    def is_empty(self) -> bool:
        """Whether it is known to have nothing to give, so that no worker need start."""

    @abc.abstractmethod
    def batches(self, dispatcher: Dispatcher) -> Iterator[Batch[Place]]: ...

    @abc.abstractmethod
    def games_to_come(self, selected: int) -> int | None:
        """An estimate, given the number of games so far."""

    def note_read(self, batch: Batch[Place]) -> None:
        """The loop has taken this batch."""

    def note_done(self, batch: Batch[Place], outcomes: Tally) -> None:
        """Note that after the next commit, no game of this or an earlier batch is pending."""

    def close(self) -> None:
        """Free what `batches` holds. It may still be running."""


@dataclass(frozen=True)
class ResumePoint:
    """Where a later call resumes a run, in the form in which the run's record stores it."""

    dumps: tuple[DumpProgress, ...]
    draw: DrawProgress | None = None


class GradingSource(Source[Place]):
    """A source of games to grade."""

    @abc.abstractmethod
    def resume_point(self) -> ResumePoint: ...


def reading_problem(name: str, error: Exception) -> str:
    """Why an input could not be read to its end. An error that ends all reading is raised again."""
    if isinstance(error, CancelledError | OutdatedError):
        raise error
    if isinstance(error, PlymillError):
        return str(error)
    if isinstance(error, OSError):
        return f"Cannot read {name}: {error.strerror or error}."
    return unexpected_problem(name, error)
