"""The selected games of some dumps. Each dump resumes at a bookmark of its own."""

import collections
import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass

import pyarrow as pa
from msgspec.structs import replace

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.dispatcher import Dispatcher, OpenTask
from plymill.pipeline.coordinator.sources.source import (
    Batch,
    GradingSource,
    ResumePoint,
    reading_problem,
)
from plymill.pipeline.ingest.dumps import Dump, Pipe
from plymill.pipeline.ingest.scan import CurrentCutoffs, scan_dump
from plymill.schemas.records import DumpProgress, Tally
from plymill.schemas.selection import Bookmark, Selection
from plymill.schemas.tasks import ScanTask

# Ranges under way at once. Each result waits in memory, compressed, for its turn.
MAX_RANGES_AHEAD = 16


@dataclass(frozen=True)
class InDump:
    bookmark: Bookmark
    share_read: float
    sha256: str | None  # of the dump, if it was verified


@dataclass(frozen=True)
class DumpEnd:
    is_whole: bool  # otherwise a problem ended the scan


DumpBatch = Batch[InDump | DumpEnd]


class DumpScanSource(GradingSource[InDump | DumpEnd]):
    """A batch's `stream` is the number of its dump."""

    def __init__(
        self, dumps: Sequence[Dump], selection: Selection, starts: Sequence[DumpProgress]
    ) -> None:
        self._dumps, self._selection, self._starts = dumps, selection, starts
        self._progress = list(starts)
        self._shares_read = [float(start.complete) for start in starts]
        self.tally_at_start = sum((start.tally for start in starts), Tally())
        self.can_start_again = not any(isinstance(dump.source, Pipe) for dump in dumps)

    @property
    def is_empty(self) -> bool:
        return all(start.complete for start in self._starts)

    def batches(
        self, dispatcher: Dispatcher, cutoffs: CurrentCutoffs = lambda: None
    ) -> Iterator[DumpBatch]:
        limit, selected = self._selection.limit, 0
        for number, (dump, start) in enumerate(zip(self._dumps, self._starts, strict=True)):
            selected += start.tally.selected
            if start.complete:
                continue
            room = None if limit is None else max(limit - selected, 0)
            in_ranges = functools.partial(_scan_ranges, dispatcher)
            map_ranges = in_ranges if dispatcher.executor.scan_slots else None
            problems: tuple[str, ...] = ()
            try:
                for found in scan_dump(
                    dump, self._selection, start.bookmark, room, map_ranges, cutoffs
                ):
                    selected += found.tally.selected
                    yield Batch(
                        InDump(found.end, found.fraction or 0.0, found.sha256),
                        found.candidates,
                        found.tally,
                        found.rejects,
                        stream=number,
                        players=found.players,
                    )
            except Exception as error:
                problems = (reading_problem(dump.name, error),)
            is_last = all(later.complete for later in self._starts[number + 1 :])
            end = DumpEnd(is_whole=not problems)
            yield Batch(end, problems=problems, is_last=is_last, stream=number)

    def note_read(self, batch: DumpBatch) -> None:
        number, place = batch.stream, batch.place
        self._shares_read[number] = place.share_read if isinstance(place, InDump) else 1.0
        if isinstance(place, InDump) and place.sha256:
            self._progress[number] = replace(self._progress[number], sha256=place.sha256)

    def note_done(self, batch: DumpBatch, outcomes: Tally) -> None:
        before = self._progress[batch.stream]
        if isinstance(batch.place, DumpEnd):
            after = replace(before, complete=batch.place.is_whole)
        else:
            tally = before.tally + batch.tally + outcomes
            after = replace(before, bookmark=batch.place.bookmark, tally=tally)
        self._progress[batch.stream] = after

    def resume_point(self) -> ResumePoint:
        return ResumePoint(tuple(self._progress))

    def games_to_come(self, selected: int) -> int | None:
        sizes = [dump.size or 1 for dump in self._dumps]
        read = sum(size * share for size, share in zip(sizes, self._shares_read, strict=True))
        estimates = [round(selected * (sum(sizes) - read) / read)] if read else []
        if self._selection.limit:
            estimates.append(self._selection.limit - selected)
        return min(estimates, default=None)


def _scan_ranges(
    dispatcher: Dispatcher, requests: Iterable[ScanTask]
) -> Iterator[dict[str, pa.Table]]:
    """Have workers scan the ranges, and give their results in order."""
    waiting = iter(requests)
    running = collections.deque[OpenTask]()

    def collect(task: OpenTask) -> dict[str, pa.Table]:
        result = task.result.result()
        dispatcher.discard([task.ref.id])
        return result.tables()

    try:
        while True:
            ahead = min(2 * dispatcher.executor.scan_slots or 1, MAX_RANGES_AHEAD)
            for request in itertools.islice(waiting, max(0, ahead - len(running))):
                running.append(dispatcher.submit(request, {}))
            if not running:
                return
            yield collect(running.popleft())
    finally:  # when the ranges are planned again, these must not stay in staging
        for task in running:
            with contextlib.suppress(CancelledError, PlymillError):
                collect(task)
