"""A run's count of games, and the bookmarks up to which all of its games are committed."""

import collections
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.ingest.scan import Segment
from plymill.schemas.records import DrawProgress, DumpProgress, Tally
from plymill.schemas.selection import Bookmark


@dataclass
class _OpenSegment:
    dump: int
    tally: Tally
    end: Bookmark


class RunProgress:
    """Dumps are known by their position in the run, and each game by its `segment` column."""

    def __init__(self, starts: Sequence[DumpProgress]) -> None:
        self.tally = self._committed_tally = sum((start.tally for start in starts), Tally())
        self._dumps = list(starts)
        self._segments: dict[int, _OpenSegment] = {}
        self._numbers = itertools.count()
        self._share_read = {n: 0.0 for n, start in enumerate(starts) if not start.complete}
        self._read_to_end: set[int] = set()

    @property
    def is_scanning(self) -> bool:
        return bool(self._share_read)

    @property
    def has_changed(self) -> bool:
        """Since the last commit."""
        return self.tally != self._committed_tally

    def add_segment(self, dump: int, segment: Segment) -> int:
        """Returns the number that the segment's games must carry."""
        number = next(self._numbers)
        self._segments[number] = _OpenSegment(dump, segment.tally, segment.end)
        self._share_read[dump] = segment.fraction or 0.0
        self.tally += segment.tally
        if segment.sha256:
            self._dumps[dump] = replace(self._dumps[dump], sha256=segment.sha256)
        return number

    def end_scan(self, dump: int, *, whole: bool) -> None:
        del self._share_read[dump]
        if whole:
            self._read_to_end.add(dump)

    def found(self, games: pa.Table) -> None:
        """Games that the lake had already."""
        self._count_as_in_lake(games)
        self.tally += Tally(already_in_lake=games.num_rows)

    def graded(self, games: pa.Table) -> None:
        """Games that the next commit adds."""
        self._count_as_in_lake(games)
        self.tally += Tally(graded=games.num_rows)

    def rejected(self, games: pa.Table, reasons: Sequence[str]) -> None:
        counts = collections.Counter(zip(games["segment"].to_pylist(), reasons, strict=True))
        for (number, reason), count in counts.items():
            self._segments[number].tally += Tally(rejected={reason: count})
            self.tally += Tally(rejected={reason: count})

    def committed(self, tally: Tally) -> None:
        self.tally = self._committed_tally = tally

    def dumps(self) -> tuple[DumpProgress, ...]:
        """For the next commit: each bookmark moves up to the first segment with a pending game."""
        waiting: set[int] = set()
        for number, segment in list(self._segments.items()):
            if segment.dump in waiting or segment.tally.pending:
                waiting.add(segment.dump)
                continue
            before = self._dumps[segment.dump]
            self._dumps[segment.dump] = replace(
                before, bookmark=segment.end, tally=before.tally + segment.tally
            )
            del self._segments[number]
        for dump in self._read_to_end - waiting:
            self._dumps[dump] = replace(self._dumps[dump], complete=True)
        return tuple(self._dumps)

    def draw(self) -> DrawProgress | None:
        return None

    def games_to_come(self, request: Request) -> int | None:
        """An estimate of how many more games the scan will select."""
        sizes, limit = [dump.size or 1 for dump in request.dumps], request.selection.limit
        unread = sum(sizes[n] * (1 - share) for n, share in self._share_read.items())
        read = sum(sizes) - unread
        estimates = [round(self.tally.selected * unread / read)] if read else []
        if limit:
            estimates.append(limit - self.tally.selected)
        return min(estimates, default=None)

    def _count_as_in_lake(self, games: pa.Table) -> None:
        # To a later call, which starts from the bookmark, graded games are already in the lake.
        for each in pc.value_counts(games["segment"]).to_pylist():
            self._segments[each["values"]].tally += Tally(already_in_lake=each["counts"])
