"""A run whose sample is drawn first: the scan fills a pool, which is then graded in order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from plymill.pipeline.coordinator.progress import RunProgress
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.coordinator.scanning import DumpEnded, Scan, Scanned
from plymill.pipeline.ingest.scan import Segment
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.records import DrawProgress, DumpProgress, Tally
from plymill.schemas.selection import Bookmark
from plymill.schemas.tables import REJECTS

if TYPE_CHECKING:
    from plymill.pipeline.sampling.pool import Pool

# With a budget, one scan keeps as many games as cores that are faster than `bulk` could grade.
_GAMES_A_CORE_SECOND = 10
MIN_ROOM, MAX_ROOM = 50_000, 10_000_000
# The bookmark moves by whole segments, so each is small beside what has been graded.
_SEGMENTS_SO_FAR = 50


@dataclass(frozen=True)
class Drawing:
    """The scan goes on."""

    tally: Tally  # so far
    rejects: pa.Table


@dataclass(frozen=True)
class Drawn:
    """The scan has ended. The sample follows, as the segments of a single dump."""

    tally: Tally
    problems: dict[int, str]  # by dump


def drawn_events(
    scan: Scan, pool: "Pool", start: DrawProgress
) -> Iterator[Drawing | Drawn | Scanned | DumpEnded]:
    request, position, done = scan.request, start.position, start.done.selected
    room = _room(request, scan.dispatcher.slots)
    while True:
        pool.begin(position, room)
        problems = {}
        for event in scan.events(request.starting_points(LakeState()), lambda: pool.cutoffs):
            if isinstance(event, Scanned):
                pool.add(event.segment)
                yield Drawing(pool.scanned, event.segment.rejects)
            elif event.problem:
                problems[event.dump] = event.problem
        yield Drawn(pool.finish(), problems)
        for games in _segments(pool.sample(), done, small=request.selection.random_order):
            position, done = games["position"][-1].as_py() + 1, done + len(games)
            tally = Tally(seen=len(games), selected=len(games))
            yield Scanned(
                0, Segment(games, REJECTS.empty_table(), tally, Bookmark(position), None, None)
            )
        if pool.holds_the_rest or not room:
            yield DumpEnded(0, None)
            return
        room = min(4 * room, MAX_ROOM)


def _room(request: Request, slots: int) -> int | None:
    if request.has_pipe:
        return None
    games = int((request.budget_seconds or 0) * slots * _GAMES_A_CORE_SECOND)
    return min(max(games, MIN_ROOM), MAX_ROOM)


def _segments(batches: Iterable[pa.Table], done: int, *, small: bool) -> Iterator[pa.Table]:
    """Games that share a position, as copies do, stay together."""
    rest = None
    for batch in batches:
        rest = batch if rest is None else pa.concat_tables([rest, batch])
        while True:
            positions = rest["position"].to_numpy()
            size = max(done // _SEGMENTS_SO_FAR, 1) if small else len(rest) - 1
            last = positions[max(min(size, len(rest) - 1), 1) - 1]
            if (count := int(np.searchsorted(positions, last, "right"))) == len(rest):
                break
            yield rest.slice(0, count)
            rest, done = rest.slice(count), done + count
    if rest:
        yield rest


def without_sample(state: LakeState, run: str) -> Change:
    """Forget which games a run has drawn. They stay in the lake."""
    lists = [
        file for table in ("run_games", "run_weights") for file in state.files_of(table, scope=run)
    ]
    runs = [
        replace(each, draw=None, state="incomplete")
        for each in state.runs.values()
        if each.id == run
    ]
    return Change(removed=lists, runs=runs)


class DrawnRunProgress(RunProgress):
    """The sample takes the place of a single dump, whose bookmark is a position in it."""

    def __init__(self, starts: Sequence[DumpProgress], start: DrawProgress) -> None:
        is_complete = all(each.complete for each in starts)
        bookmark = Bookmark(start.position)
        super().__init__([DumpProgress("", "", "", 0, bookmark, start.done, is_complete)])
        self._sources, self._scan = list(starts), start.scan
        self._damaged: set[int] = set()
        self.committed(start.scan + replace(start.done, seen=0, selected=0))

    def accept(self, drawn: Drawn, request: Request) -> bool:
        """False if the dumps gave another sample than they did before."""
        if self._scan == Tally():
            self._scan = drawn.tally
            self.tally += drawn.tally
        self._damaged.update(drawn.problems)
        for number, dump in enumerate(request.dumps):
            if number not in self._damaged:
                self._sources[number] = replace(self._sources[number], sha256=dump.sha256)
        return self._scan == drawn.tally

    def add_segment(self, dump: int, segment: Segment) -> int:
        counted = self.tally  # since the draw, it has included these games as pending
        number = super().add_segment(dump, segment)
        self.tally = counted
        return number

    def dumps(self) -> tuple[DumpProgress, ...]:
        [sample] = super().dumps()
        is_complete = sample.complete and not self._damaged
        return tuple(replace(source, complete=is_complete) for source in self._sources)

    def draw(self) -> DrawProgress:
        [sample] = super().dumps()
        return DrawProgress(self._scan, sample.tally, sample.bookmark.text_offset)

    def games_to_come(self, request: Request) -> int | None:
        return 0 if self._scan.seen else None
