"""The selected games of earlier runs, for `--from-run`.

Compaction reorders the parts, so there is no place to resume at: each call reads all games, and
the sink passes over those that the lake has.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from plymill.pipeline.coordinator.dispatcher import Dispatcher
from plymill.pipeline.coordinator.sources.source import (
    Batch,
    GradingSource,
    ResumePoint,
    reading_problem,
)
from plymill.pipeline.ingest.scan import CurrentCutoffs
from plymill.pipeline.ingest.selection.hash_sampler import Sampler
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import Store
from plymill.schemas.records import DumpProgress, Tally
from plymill.schemas.selection import Selection


@dataclass(frozen=True)
class InRuns:
    share_read: float
    is_whole: bool = False  # all games have been read


class EarlierRunsSource(GradingSource[InRuns]):
    def __init__(
        self, store: Store, selection: Selection, sampler: Sampler, record: DumpProgress
    ) -> None:
        """A run's record can only list dumps, so `record` describes the source runs as a dump."""
        self._store, self._selection, self._sampler = store, selection, sampler
        self._record, self._share_read = record, 0.0

    @property
    def is_empty(self) -> bool:
        return False

    def batches(
        self, dispatcher: Dispatcher, cutoffs: CurrentCutoffs = lambda: None
    ) -> Iterator[Batch[InRuns]]:
        from plymill.pipeline.sampling.from_run import scan_runs  # loads DuckDB

        try:
            lake = Lake(self._store)  # this thread's own view
            for found in scan_runs(lake, self._selection, self._sampler, cutoffs):
                yield Batch(
                    InRuns(found.share_read), found.games, found.tally, players=found.players
                )
        except Exception as error:
            problem = reading_problem(self._record.name, error)
            yield Batch(InRuns(1.0), problems=(problem,), is_last=True)
        else:
            yield Batch(InRuns(1.0, is_whole=True), is_last=True)

    def note_read(self, batch: Batch[InRuns]) -> None:
        self._share_read = batch.place.share_read

    def note_done(self, batch: Batch[InRuns], outcomes: Tally) -> None:
        tally = self._record.tally + batch.tally + outcomes
        self._record = replace(self._record, tally=tally, complete=batch.place.is_whole)

    def resume_point(self) -> ResumePoint:
        return ResumePoint((self._record,))

    def games_to_come(self, selected: int) -> int | None:
        if not self._share_read:
            return None
        return round(selected * (1 - self._share_read) / self._share_read)
