"""The accounting of one run, and the bookmarks up to which all of its games are settled."""

import collections
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from plymill.pipeline.ingest.scan import Segment
from plymill.schemas.records import DumpProgress, Tally
from plymill.schemas.selection import Bookmark


@dataclass
class _OpenSegment:
    dump: int
    tally: Tally
    end: Bookmark


class Ledger:
    """Segments are numbered as they are opened, and each candidate carries its segment's number."""

    def __init__(self, starts: Sequence[DumpProgress]) -> None:
        self.tally = sum((start.tally for start in starts), Tally())
        self._dumps = list(starts)
        self._open: dict[int, _OpenSegment] = {}
        self._numbers = itertools.count()
        self._read_to_end: set[int] = set()

    def open(self, dump: int, segment: Segment) -> int:
        number = next(self._numbers)
        self._open[number] = _OpenSegment(dump, segment.tally, segment.end)
        self.tally += segment.tally
        if segment.sha256:
            self._dumps[dump] = msgspec.structs.replace(self._dumps[dump], sha256=segment.sha256)
        return number

    def reach_end(self, dump: int) -> None:
        self._read_to_end.add(dump)

    def found(self, segments: Sequence[int]) -> None:
        """Games that the lake had already, by their segments."""
        self._settle_in_lake(segments)
        self.tally += Tally(already_in_lake=len(segments))

    def graded(self, segments: Sequence[int]) -> None:
        self._settle_in_lake(segments)
        self.tally += Tally(graded=len(segments))

    def rejected(self, segments: Sequence[int], reasons: Sequence[str]) -> None:
        for (number, reason), games in collections.Counter(
            zip(segments, reasons, strict=True)
        ).items():
            self._open[number].tally += Tally(rejected={reason: games})
            self.tally += Tally(rejected={reason: games})

    def dumps(self) -> tuple[DumpProgress, ...]:
        """Each dump's progress. It holds once everything settled so far is committed."""
        unsettled: set[int] = set()
        for number, segment in list(self._open.items()):
            if segment.tally.pending or segment.dump in unsettled:
                unsettled.add(segment.dump)
                continue
            before = self._dumps[segment.dump]
            self._dumps[segment.dump] = msgspec.structs.replace(
                before, bookmark=segment.end, tally=before.tally + segment.tally
            )
            del self._open[number]
        for dump in self._read_to_end - unsettled:
            self._dumps[dump] = msgspec.structs.replace(self._dumps[dump], complete=True)
        return tuple(self._dumps)

    def _settle_in_lake(self, segments: Sequence[int]) -> None:
        # To a later call, which starts from the bookmark, graded games are already in the lake.
        for number, games in collections.Counter(segments).items():
            self._open[number].tally += Tally(already_in_lake=games)
