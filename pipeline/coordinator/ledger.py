"""The one place where games are counted.

A game is pending from the moment its batch is opened until it has one outcome: found in the lake,
stored, rejected, or kept out by a deletion.
"""

import collections
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic

import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.coordinator.sources.source import Batch, Place
from plymill.schemas.records import DELETED, Tally

# The column by which a game names its batch, on its way through the coordinator.
BATCH_NUMBER = "batch_number"


@dataclass
class _OpenBatch(Generic[Place]):
    batch: Batch[Place]  # without its rows
    pending: int
    # Counted as a resumed run would: a game that is stored now counts as already in the lake.
    outcomes: Tally = field(default_factory=Tally)


class Ledger(Generic[Place]):
    def __init__(self, tally: Tally) -> None:
        self.tally = self._committed_tally = tally
        self._open: dict[int, _OpenBatch[Place]] = {}
        self._numbers = itertools.count()

    @property
    def has_changed(self) -> bool:
        """Whether the tally has changed since the last commit."""
        return self.tally != self._committed_tally

    def open(self, batch: Batch[Place]) -> pa.Table:
        """Returns its games, each with the number of the batch."""
        number, games = next(self._numbers), batch.games
        without_rows = Batch(batch.place, tally=batch.tally, stream=batch.stream)
        self._open[number] = _OpenBatch(without_rows, len(games))
        self.tally += batch.tally
        return games.append_column(BATCH_NUMBER, pa.repeat(number, len(games)))

    def count_found(self, games: pa.Table) -> None:
        self._count_as_in_lake(games)
        self.tally += Tally(already_in_lake=len(games))

    def count_stored(self, games: pa.Table) -> None:
        """Games that the next commit adds."""
        self._count_as_in_lake(games)
        self.tally += Tally(graded=len(games))

    def count_rejected(self, games: pa.Table, reasons: Sequence[str]) -> None:
        counts = collections.Counter(zip(games[BATCH_NUMBER].to_pylist(), reasons, strict=True))
        for (number, reason), count in counts.items():
            self._count(number, count, Tally(rejected={reason: count}))
            self.tally += Tally(rejected={reason: count})

    def count_deleted(self, games: pa.Table) -> None:
        for number, count in collections.Counter(games[BATCH_NUMBER].to_pylist()).items():
            self._count(number, count, Tally(filtered={DELETED: count}))
        self.tally += Tally(filtered={DELETED: len(games)})

    def note_commit(self, tally: Tally) -> None:
        """The commit's own tally, in which games that another run stored first count as found."""
        self.tally = self._committed_tally = tally

    def close_finished(self) -> Iterator[tuple[Batch[Place], Tally]]:
        """Close each stream's batches up to the first with a pending game, and yield their
        outcomes.
        """
        waiting_streams: set[int] = set()
        for number, opened in list(self._open.items()):
            if opened.pending or opened.batch.stream in waiting_streams:
                waiting_streams.add(opened.batch.stream)
            else:
                del self._open[number]
                yield opened.batch, opened.outcomes

    def _count_as_in_lake(self, games: pa.Table) -> None:
        for each in pc.value_counts(games[BATCH_NUMBER]).to_pylist():
            self._count(each["values"], each["counts"], Tally(already_in_lake=each["counts"]))

    def _count(self, number: int, games: int, outcome: Tally) -> None:
        self._open[number].pending -= games
        self._open[number].outcomes += outcome
