"""Scanning a pzstd dump in byte ranges, on any worker that can read it.

A range gives back the text before its first sure boundary and after its last, for the coordinator
to join with its neighbours'. A range that meets anything unusual returns nothing, and the
coordinator streams from there, so that only one place has to diagnose damage.
"""

import io
import struct
from collections.abc import Iterator
from pathlib import Path, PurePath

import msgspec
import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.base.plaintext import printable
from plymill.pipeline.ingest.decompress import read_blocks
from plymill.pipeline.ingest.dump_errors import DamageError
from plymill.pipeline.ingest.dump_text import HELD_BYTES
from plymill.pipeline.ingest.dumps import sampled_fingerprint
from plymill.pipeline.ingest.scan_text import Scanner
from plymill.pipeline.ingest.selection.candidate_rows import ScannedGames, merged
from plymill.pipeline.pgn.limits import MAX_GAME_BYTES, MIB
from plymill.pipeline.pgn.rejects import READER_VERSION
from plymill.pipeline.pgn.split import first_sure_boundary
from plymill.schemas.records import Tally
from plymill.schemas.tasks import ScanTask

# pzstd puts a skippable frame before each real one: this magic, a length of 4, and its size.
_HEADER = struct.Struct("<III")
_SKIPPABLE_MAGIC = 0x184D2A50
_CHECK_SAMPLE_BYTES = 256
# A range stops at the end of the frame in which its selected games outgrow this.
RESULT_BYTES = 16 * MIB

Frame = tuple[int, int]  # where it starts and ends in the file, its header included


class RangeSummary(msgspec.Struct, frozen=True):
    """Offsets count from the start of the range's text."""

    frame_lengths: tuple[int, ...]  # of the text of each frame scanned; none if it gave up
    head: bytes  # up to the first sure boundary
    tail: bytes  # from `tail_offset` on
    tail_offset: int | None  # None if the range has no sure boundary, so that `head` has it all
    tally: Tally


def range_check(path: Path) -> str:
    return sampled_fingerprint(path, _CHECK_SAMPLE_BYTES)


def pzstd_frames(path: Path, offset: int) -> Iterator[Frame]:
    """The whole frames from `offset` on, found by hopping from header to header."""
    with path.open("rb", buffering=0) as stream:
        size = stream.seek(0, io.SEEK_END)
        while offset + _HEADER.size < size:
            stream.seek(offset)
            magic, length, frame_size = _HEADER.unpack(stream.read(_HEADER.size))
            end = offset + _HEADER.size + frame_size
            if (magic, length) != (_SKIPPABLE_MAGIC, 4) or end > size or frame_size > HELD_BYTES:
                return
            yield offset, end
            offset = end


def scan_range(wanted: ScanTask, dump_root: Path | None) -> dict[str, pa.Table]:
    """Runs on a worker. With a `dump_root`, nothing outside that folder is read."""
    if wanted.reader_version != READER_VERSION:
        raise PlymillError(
            f"This worker has version {READER_VERSION} of the PGN reader and the coordinator"
            f" {wanted.reader_version}. Install the same plymill on both."
        )
    try:
        summary, found = _scan(wanted, _locate(wanted, dump_root))
    except (DamageError, OSError):
        summary, found = RangeSummary((), b"", b"", None, Tally()), merged([])
    return {
        "candidates": found.candidates,
        "rejects": found.rejects,
        "players": found.players,
        "summary": pa.table({"summary": [msgspec.msgpack.encode(summary)]}),
    }


def read_result(tables: dict[str, pa.Table]) -> tuple[RangeSummary, ScannedGames]:
    summary = msgspec.msgpack.decode(tables["summary"]["summary"][0].as_py(), type=RangeSummary)
    return summary, ScannedGames(
        tables["candidates"], tables["rejects"], summary.tally, tables["players"]
    )


def _locate(request: ScanTask, root: Path | None) -> Path:
    """Find the dump on this host.

    Under a root it may be mounted elsewhere, so every ending of its path is tried.
    """
    parts = PurePath(request.path).parts
    places = [root.joinpath(*parts[at:]) for at in range(len(parts))] if root else [Path(*parts)]
    for place in places:
        try:
            path = place.resolve(strict=True)
            allowed = root is None or path.is_relative_to(root.resolve())
            if allowed and path.is_file() and range_check(path) == request.check:
                return path
        except (OSError, RuntimeError, ValueError):  # missing, a loop of links, a NUL in the name
            continue
    where = f"under this worker's dump root {root}" if root else "where it was"
    raise PlymillError(f"{printable(request.dump)} is not {where}, or it has changed.")


def _scan(request: ScanTask, path: Path) -> tuple[RangeSummary, ScannedGames]:
    scanner, head, skip = None, b"", request.skip
    lengths: list[int] = []
    scans: list[ScannedGames] = []
    for frame in request.frames:
        lengths.append(0)
        for text in _frame_text(path, frame):
            lengths[-1] += len(text)
            text, skip = text[skip:], max(skip - len(text), 0)
            if scanner is None:
                head += text
                if not (boundary := first_sure_boundary(head)):
                    if len(head) > MAX_GAME_BYTES:
                        raise DamageError("has no sure boundary")
                    continue
                offset = request.skip + boundary
                scanner = Scanner(request.dump, request.dump_id, request.selection, offset)
                scanner.narrow(request.cutoffs)
                head, text = head[:boundary], head[boundary:]
            scanner.feed(text)
        if scanner:
            scans.append(scanner.take())
        if sum(scan.candidates.nbytes for scan in scans) > RESULT_BYTES:
            break
    if scanner is None:
        return RangeSummary(tuple(lengths), head, b"", None, Tally()), merged([])
    scanner.catch_up()
    found = merged([*scans, scanner.take()])
    return RangeSummary(tuple(lengths), head, scanner.unscanned, scanner.offset, found.tally), found


def _frame_text(path: Path, frame: Frame) -> Iterator[bytes]:
    start, end = frame
    if not 0 <= start < end <= start + _HEADER.size + HELD_BYTES:
        raise DamageError("has no such frame")
    with path.open("rb") as stream:
        stream.seek(start)
        stored = stream.read(end - start)
    length = 0
    for block in read_blocks(io.BytesIO(stored), start):
        if (length := length + len(block.data)) > 2 * HELD_BYTES:  # `pzstd -22` and bombs
            raise DamageError("has a frame too large for a range")
        yield block.data
