"""Scanning a dump into segments: in parallel byte ranges where it can, else as a stream."""

import bisect
import itertools
import logging
import tempfile
import zipfile
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import PlymillError
from plymill.base.plaintext import printable
from plymill.pipeline.ingest.dump_bytes import on_disk, scratch_folder, verified
from plymill.pipeline.ingest.dump_errors import CutShortError, DamageError
from plymill.pipeline.ingest.dump_text import from_bookmark, read_text
from plymill.pipeline.ingest.dumps import Dump, Pipe
from plymill.pipeline.ingest.formats.input_format import Chunk, TableInput
from plymill.pipeline.ingest.formats.known_formats import TABLE_FORMATS, recognise
from plymill.pipeline.ingest.formats.table_games import TableBatches
from plymill.pipeline.ingest.scan_ranges import (
    RESULT_BYTES,
    Frame,
    RangeSummary,
    pzstd_frames,
    range_check,
    read_result,
)
from plymill.pipeline.ingest.scan_text import Scanner
from plymill.pipeline.ingest.selection.candidate_rows import ScannedGames, Selector, merged
from plymill.pipeline.ingest.selection.filters import SELECTED
from plymill.pipeline.pgn.limits import MIB
from plymill.pipeline.pgn.rejects import READER_VERSION
from plymill.schemas.records import Tally
from plymill.schemas.selection import Bookmark, Cutoffs, Selection
from plymill.schemas.tasks import ScanTask

log = logging.getLogger(__name__)

# Runs `scan_range` on each request, anywhere, and yields the results in order.
MapRanges = Callable[[Iterable[ScanTask]], Iterator[dict[str, pa.Table]]]

# Called repeatedly, because a sample's cutoffs get lower as the scan goes on.
CurrentCutoffs = Callable[[], Cutoffs | None]

SEGMENT_BYTES = 8 * MIB  # of text, when streaming
# Long enough that the overhead of a task is small, and short enough to spread the work evenly.
_RANGE_TEXT_BYTES = 128 * MIB
_FAILURES = (DamageError, PlymillError, OSError)


@dataclass(frozen=True)
class Segment:
    """The games between two bookmarks."""

    candidates: pa.Table  # in file order
    rejects: pa.Table
    tally: Tally
    end: Bookmark
    fraction: float | None  # of the stored dump that has been read
    sha256: str | None  # of the dump, if it was verified
    players: pa.Table | None = None  # as in ScannedGames


def scan_dump(
    dump: Dump,
    selection: Selection,
    start: Bookmark,
    limit: int | None,
    map_ranges: MapRanges | None = None,
    cutoffs: CurrentCutoffs = lambda: None,
) -> Generator[Segment, None, None]:
    """The dump from `start` on, until `limit` more games are selected.

    A damaged dump yields the whole games that can be trusted, and then raises PlymillError.
    """
    if limit == 0:
        return
    name = printable(dump.name)
    try:
        dump.require_unchanged()
        with verified(dump) as dump:
            if map_ranges and not (limit or selection.encoding) and isinstance(dump.source, Path):
                for segment in _in_ranges(dump, dump.source, selection, start, map_ranges, cutoffs):
                    start = segment.end
                    yield segment
            with closing(read_text(dump, start, selection.encoding)) as chunks:
                yield from _file_by_file(dump, chunks, selection, start, limit, cutoffs)
    except DamageError as error:
        raise PlymillError(f"{name} {printable(str(error))}") from None
    except OSError as error:
        place = f" ({printable(str(error.filename))})" if error.filename else ""
        raise PlymillError(
            f"Cannot read {name}: {error.strerror or error}{place}."
            " Fix that and run the same command again."
        ) from error


def _file_by_file(
    dump: Dump,
    chunks: Iterator[Chunk],
    selection: Selection,
    start: Bookmark,
    limit: int | None,
    cutoffs: CurrentCutoffs,
) -> Iterator[Segment]:
    """Scan the chunks in this process. Only a zip archive has several files.

    Each table in a zip is read on its own. Its rows are numbered on from where the file before it
    ended, so that one number is a place in the whole dump.
    """
    base = 0
    chunks = itertools.chain([next(chunks, Chunk(b"", start, 0))], chunks)
    for member, group in itertools.groupby(chunks, lambda chunk: chunk.zipped_table):
        file, name = _File(group), member.filename if member else dump.name
        within = msgspec.structs.replace(start, text_offset=max(start.text_offset - base, 0))
        # Only PGN is ever resumed from a later frame.
        if not start.frame_offset and (table := recognise(TABLE_FORMATS, file.first.data, name)):
            table_input = TableInput(
                name=name,
                head=file.first.data,
                chunks=iter(file),
                as_file=partial(_as_file, dump, file),
                stored_bytes=dump.size or 0,
                first_row=within.text_offset,
            )
            with _naming(member), table.open_batches(table_input) as batches:
                base, limit = yield from _in_rows(dump, batches, base, selection, limit, cutoffs)
        else:
            place = msgspec.structs.replace(start, text_offset=base + within.text_offset)
            rest = from_bookmark(file, within)
            for segment in _streamed(dump, rest, selection, place, limit, cutoffs):
                limit = None if limit is None else limit - segment.tally.selected
                yield segment
            base += file.bytes_read
        if limit == 0:
            return


class _File:
    """A file's chunks, which can be read once."""

    def __init__(self, chunks: Iterator[Chunk]) -> None:
        self.first, self._others = next(chunks), chunks
        self.bytes_read = 0

    def __iter__(self) -> Iterator[Chunk]:
        for chunk in itertools.chain([self.first], self._others):
            self.bytes_read += len(chunk.data)
            yield chunk


@contextmanager
def _naming(member: zipfile.ZipInfo | None) -> Iterator[None]:
    """Adds to a fault which file of a zip archive has it."""
    try:
        yield
    except DamageError as error:
        if member is None:
            raise
        raise DamageError(f"holds {member.filename}, which {error}") from None


class _Places:
    """Where reading can restart, to turn an offset in the text into a bookmark."""

    def __init__(self, start: Bookmark) -> None:
        self._frames = [(start.frame_text_offset, start.frame_offset)]

    def add(self, frame_text_offset: int, frame_offset: int) -> None:
        if frame_text_offset > self._frames[-1][0]:
            self._frames.append((frame_text_offset, frame_offset))

    def bookmark(self, offset: int) -> Bookmark:
        del self._frames[: bisect.bisect_left(self._frames, (offset + 1, 0)) - 1]
        frame_text_offset, frame_offset = self._frames[0]
        return Bookmark(offset, frame_offset, frame_text_offset)


def _segment(found: ScannedGames, end: Bookmark, stored_end: int, dump: Dump) -> Segment:
    dump.require_unchanged()
    fraction = min(stored_end / dump.size, 1.0) if dump.size else None
    return Segment(
        found.candidates, found.rejects, found.tally, end, fraction, dump.sha256, found.players
    )


def _streamed(
    dump: Dump,
    chunks: Iterator[Chunk],
    selection: Selection,
    start: Bookmark,
    limit: int | None,
    cutoffs: CurrentCutoffs,
) -> Iterator[Segment]:
    scanner = Scanner(dump.name, dump.id, selection, start.text_offset, limit)
    places = _Places(start)
    reported, stored_end, is_converted = start.text_offset, start.frame_offset, False
    try:
        for chunk in _fed(scanner, chunks):
            is_converted = chunk.is_converted
            scanner.narrow(cutoffs())
            places.add(chunk.frame.frame_text_offset, chunk.frame.frame_offset)
            stored_end = chunk.stored_end
            if scanner.offset - reported >= SEGMENT_BYTES:
                reported = scanner.offset
                yield _segment(scanner.take(), places.bookmark(reported), stored_end, dump)
    except _FAILURES:
        if scanner.offset > reported:
            yield _segment(scanner.take(), places.bookmark(scanner.offset), stored_end, dump)
        raise
    found = scanner.take()
    if not (reported or found.tally.seen or is_converted):
        problem = "holds no PGN games" if scanner.offset else "is empty"
        raise DamageError(f"{problem}. Check that it is the right file, and that it arrived whole.")
    yield _segment(found, places.bookmark(scanner.offset), stored_end, dump)


def _fed(scanner: Scanner, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Yield each chunk and then scan it, up to the limit or the last game that is whole."""
    try:
        for chunk in chunks:
            yield chunk
            scanner.feed(chunk.data)
            if scanner.at_limit:
                return
    except _FAILURES as error:
        if isinstance(error, CutShortError):
            scanner.finish(cut=True)
        else:
            scanner.catch_up()
        if not scanner.at_limit:  # or the damage lies beyond what was asked for
            raise
    scanner.finish()


@contextmanager
def _as_file(dump: Dump, file: _File) -> Iterator[Path]:
    """The dump as an uncompressed file on this host, for a format that cannot be streamed."""
    first = file.first
    is_plain = first.stored_end == len(first.data) and first.frame == Bookmark()
    if is_plain and not first.zipped_table and not isinstance(dump.source, Pipe):
        with on_disk(dump) as local:
            assert isinstance(local.source, Path)
            yield local.source
        return
    with tempfile.NamedTemporaryFile(dir=scratch_folder()) as copy:
        copy.writelines(chunk.data for chunk in file)
        copy.flush()
        yield Path(copy.name)


def _in_rows(
    dump: Dump,
    batches: TableBatches,
    base: int,
    selection: Selection,
    limit: int | None,
    cutoffs: CurrentCutoffs,
) -> Generator[Segment, None, tuple[int, int | None]]:
    """Scan a table. Its bookmarks count rows, not bytes, from `base` on.

    Returns the place where it stopped, and what is left of the limit.
    """
    selector = Selector(dump.name, dump.id, selection)
    while True:
        try:
            batch = next(batches)
        except StopIteration as end:
            return base + end.value, limit
        first_row = base + batch.first_row
        selector.sampler.cutoffs = cutoffs()
        choices = selector.judge(batch.games)
        count = len(choices.outcomes)
        if limit is not None:
            selected = np.flatnonzero(choices.outcomes == SELECTED)
            count = int(selected[limit - 1]) + 1 if len(selected) >= limit else count
            limit = max(limit - len(selected), 0)
        found = selector.take(batch.games, choices, first_row + np.arange(count))
        yield _segment(found, Bookmark(first_row + count), batch.stored_end, dump)
        if limit == 0:
            return first_row + count, 0


class _Planner:
    """Groups frames into requests, whose size follows from what the latest range held."""

    def __init__(self, request: ScanTask, frames: Iterator[Frame], cutoffs: CurrentCutoffs) -> None:
        self.cutoffs = cutoffs
        self._request, self._frames = request, frames
        self._frames_per_range = 1
        self.sent: deque[ScanTask] = deque()

    def __iter__(self) -> Iterator[ScanTask]:
        skip = self._request.skip
        while frames := tuple(itertools.islice(self._frames, self._frames_per_range)):
            self.sent.append(
                msgspec.structs.replace(
                    self._request, frames=frames, skip=skip, cutoffs=self.cutoffs()
                )
            )
            skip = 0
            yield self.sent[-1]

    def learn(self, summary: RangeSummary, found: ScannedGames) -> None:
        by_text = _RANGE_TEXT_BYTES / max(sum(summary.frame_lengths), 1)
        by_result = RESULT_BYTES / 2 / max(found.candidates.nbytes, 1)
        self._frames_per_range = max(int(len(summary.frame_lengths) * min(by_text, by_result)), 1)


def _in_ranges(
    dump: Dump,
    path: Path,
    selection: Selection,
    start: Bookmark,
    map_ranges: MapRanges,
    cutoffs: CurrentCutoffs,
) -> Iterator[Segment]:
    """Scan as much as possible in ranges. The rest, at least the last game, must be streamed."""
    while len(list(itertools.islice(pzstd_frames(path, start.frame_offset), 3))) == 3:
        skip = start.text_offset - start.frame_text_offset
        request = ScanTask(
            str(path), range_check(path), dump.name, dump.id, READER_VERSION, selection, (), skip
        )
        planner = _Planner(request, pzstd_frames(path, start.frame_offset), cutoffs)
        results = map_ranges(planner)
        try:
            resume = yield from _joined(dump, selection, start, planner, results)
        except PlymillError as error:
            log.warning("Scanning %s here instead of on workers: %s", printable(dump.name), error)
            return
        finally:
            if isinstance(results, Generator):
                results.close()
        if resume is None or resume == start:
            return
        start = resume


def _joined(
    dump: Dump,
    selection: Selection,
    start: Bookmark,
    planner: _Planner,
    results: Iterator[dict[str, pa.Table]],
) -> Generator[Segment, None, Bookmark | None]:
    """Join neighbouring ranges. Returns where to plan again if one of them stopped early."""
    places = _Places(start)
    base, between = start.frame_text_offset, b""
    for tables in results:
        request = planner.sent.popleft()
        summary, found = read_result(tables)
        if not summary.frame_lengths:
            return None
        planner.learn(summary, found)
        text_offsets = list(itertools.accumulate(summary.frame_lengths, initial=base))
        for text_offset, (frame_offset, _) in zip(text_offsets[:-1], request.frames, strict=False):
            places.add(text_offset, frame_offset)
        between += summary.head
        if summary.tail_offset is not None:
            scanner = Scanner(dump.name, dump.id, selection, start.text_offset)
            scanner.narrow(planner.cutoffs())
            scanner.feed(between)
            scanner.finish()
            found = merged([scanner.take(), _shifted(found, base)])
            start, between = places.bookmark(base + summary.tail_offset), summary.tail
            yield _segment(found, start, request.frames[len(summary.frame_lengths) - 1][1], dump)
        elif len(between) > SEGMENT_BYTES:
            return None
        if len(summary.frame_lengths) < len(request.frames):
            return start
        base = text_offsets[-1]
    return None


def _shifted(found: ScannedGames, base: int) -> ScannedGames:
    def shift(table: pa.Table) -> pa.Table:
        at = table.schema.get_field_index("byte_offset")
        return table.set_column(at, table.field(at), pc.add(table.column(at), base))

    return replace(found, candidates=shift(found.candidates), rejects=shift(found.rejects))
