"""A sample that is drawn first: a scan fills a pool, whose games then come in order of rank."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from plymill.pipeline.coordinator.dispatcher import Dispatcher
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.coordinator.sources.dumps import DumpScanSource
from plymill.pipeline.coordinator.sources.runs import EarlierRunsSource
from plymill.pipeline.coordinator.sources.source import Batch, GradingSource, ResumePoint
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import OutdatedError
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.sampling.pool import Pool
from plymill.schemas.records import Tally

# With a budget, one scan keeps a few more games than `bulk` could grade in that time.
_GAMES_A_CORE_SECOND = 10
MIN_ROOM, MAX_ROOM = 50_000, 10_000_000
# In random order the run lists whole batches, so each is small beside what has been graded.
_BATCHES_SO_FAR = 50


@dataclass(frozen=True)
class Scanning:
    tally: Tally  # so far


@dataclass(frozen=True)
class Drawn:
    """The scan has ended, and the sample follows."""

    tally: Tally
    damaged_dumps: frozenset[int]


@dataclass(frozen=True)
class InSample:
    next_rank: int
    games: int  # of the batch


@dataclass(frozen=True)
class SampleEnd:
    pass


SamplePlace = Scanning | Drawn | InSample | SampleEnd


class SampleSource(GradingSource[SamplePlace]):
    """Every call scans all of its input again, and resumes the sample at a rank."""

    def __init__(
        self, lake: Lake, request: Request, scan: DumpScanSource | EarlierRunsSource
    ) -> None:
        self._lake, self._request, self._scan = lake, request, scan
        self._records = request.starting_points(lake.state)
        self._start = self._draw = request.draw_start(lake.state)
        self._is_complete = all(record.complete for record in self._records)
        self._damaged_dumps: set[int] = set()
        self._pool = Pool(request.selection, request.sampler(lake.state))
        self.tally_at_start = self._start.scan + replace(self._start.done, seen=0, selected=0)
        self.can_start_again = scan.can_start_again

    @property
    def is_empty(self) -> bool:
        return self._is_complete

    def batches(self, dispatcher: Dispatcher) -> Iterator[Batch[SamplePlace]]:
        pool, rank, done = self._pool, self._start.next_rank, self._start.done.selected
        room, is_counted = self._room(dispatcher.slots), self._start.scan != Tally()
        while True:
            pool.begin(rank, room)
            problems: dict[int, tuple[str, ...]] = {}
            for batch in self._scan.batches(dispatcher, lambda: pool.cutoffs):
                pool.add(batch.games, batch.tally, batch.players)
                if batch.problems:
                    problems[batch.stream] = batch.problems
                yield Batch(Scanning(pool.scanned), rejects=batch.rejects)
            drawn = Drawn(pool.finish(), frozenset(problems))
            # From here on the whole sample counts as pending, so its batches add nothing.
            tally = Tally() if is_counted else drawn.tally
            yield Batch(drawn, tally=tally, problems=sum(problems.values(), ()))
            is_counted = True
            is_random = self._request.selection.random_order
            for games in _in_batches(pool.sample(), done, small=is_random):
                rank, done = games["rank"][-1].as_py() + 1, done + len(games)
                yield Batch(InSample(rank, len(games)), games)
            if pool.has_all_remaining or not room:
                yield Batch(SampleEnd(), is_last=True)
                return
            room = min(4 * room, MAX_ROOM)

    def note_read(self, batch: Batch[SamplePlace]) -> None:
        place = batch.place
        self.scan_so_far = place.tally if isinstance(place, Scanning) else None
        if not isinstance(place, Drawn):
            return
        if self._draw.scan not in (Tally(), place.tally):
            self._lake.commit(lambda state: _without_sample(state, self._request.run_id))
            raise OutdatedError("The dumps no longer give the sample that this run began with.")
        self._draw = replace(self._draw, scan=place.tally)
        self._damaged_dumps |= place.damaged_dumps
        for number, dump in enumerate(self._request.dumps):
            if number not in self._damaged_dumps:
                self._records[number] = replace(self._records[number], sha256=dump.sha256)

    def note_done(self, batch: Batch[SamplePlace], outcomes: Tally) -> None:
        place = batch.place
        if isinstance(place, InSample):
            done = self._draw.done + Tally(seen=place.games, selected=place.games) + outcomes
            self._draw = replace(self._draw, done=done, next_rank=place.next_rank)
        elif isinstance(place, SampleEnd):
            self._is_complete = not self._damaged_dumps

    def resume_point(self) -> ResumePoint:
        records = (replace(record, complete=self._is_complete) for record in self._records)
        return ResumePoint(tuple(records), self._draw)

    def games_to_come(self, selected: int) -> int | None:
        return 0 if self._draw.scan.seen else None

    def close(self) -> None:
        self._pool.close()

    def _room(self, slots: int) -> int | None:
        """How many games one scan keeps. A pipe gets only one scan, so it keeps all."""
        if not self.can_start_again:
            return None
        games = int((self._request.budget_seconds or 0) * slots * _GAMES_A_CORE_SECOND)
        return min(max(games, MIN_ROOM), MAX_ROOM)


def _in_batches(tables: Iterable[pa.Table], done: int, *, small: bool) -> Iterator[pa.Table]:
    """Games that share a rank, as copies do, stay together.

    So the games of a table's last rank wait for the next table, which may have more of them.
    """
    rest = None
    for table in tables:
        rest = table if rest is None else pa.concat_tables([rest, table])
        while len(rest) > 1:
            ranks = rest["rank"].to_numpy()
            size = len(rest) - 1
            if small:
                size = min(size, max(done // _BATCHES_SO_FAR, 1))
            size = int(np.searchsorted(ranks, ranks[size - 1], "right"))
            if size == len(rest):
                break
            yield rest.slice(0, size)
            rest, done = rest.slice(size), done + size
    if rest:
        yield rest


def _without_sample(state: LakeState, run: str) -> Change:
    """Forget which games a run has drawn. They stay in the lake."""
    change = Change(cause="a run drew its sample again")
    for table in ("run_games", "run_weights"):
        change.removed += state.files_of(table, scope=run)
    if run in state.runs:
        record = replace(state.runs[run], draw=None, state="incomplete", deleted=0, not_exported=0)
        change.runs.append(record)
    return change
