"""The games that a request would select, for a dry run. It also counts the players."""

from collections.abc import Iterator
from dataclasses import replace as replace_fields

from msgspec.structs import replace

from plymill.pipeline.coordinator.dispatcher import Dispatcher
from plymill.pipeline.coordinator.sources.dumps import DumpScanSource
from plymill.pipeline.coordinator.sources.runs import EarlierRunsSource
from plymill.pipeline.coordinator.sources.source import Batch, Source
from plymill.pipeline.ingest.selection.hash_sampler import Sampler
from plymill.pipeline.sampling.pool import Pool
from plymill.schemas.records import Tally
from plymill.schemas.selection import Selection


class SurveySource(Source[Tally]):
    """A batch's place is the tally of the scan so far. Nothing resumes."""

    def __init__(
        self, scan: DumpScanSource | EarlierRunsSource, selection: Selection, sampler: Sampler
    ) -> None:
        # Without its random order, since that would keep every game in the pool.
        self._scan, self._design = scan, replace(selection, random_order=False)
        self._pool = Pool(self._design, sampler)
        self.scan_so_far = Tally()
        self.can_start_again = False
        # Both are known once all batches have been read.
        self.tally, self.players = Tally(), 0

    @property
    def is_empty(self) -> bool:
        return False

    def batches(self, dispatcher: Dispatcher) -> Iterator[Batch[Tally]]:
        pool = self._pool
        pool.begin(count_players=True)
        for found in self._scan.batches(dispatcher, lambda: pool.cutoffs):
            pool.add(found.games, found.tally, found.players)
            batch = Batch(pool.scanned, problems=found.problems)
            yield batch if self._design.is_drawn else replace_fields(batch, games=found.games)
        self.tally, self.players = pool.finish(), pool.count_players()
        for games in pool.sample():
            yield Batch(self.tally, games)
        yield Batch(self.tally, is_last=True)

    def note_read(self, batch: Batch[Tally]) -> None:
        self.scan_so_far = batch.place

    def games_to_come(self, selected: int) -> None:
        return None

    def close(self) -> None:
        self._pool.close()
