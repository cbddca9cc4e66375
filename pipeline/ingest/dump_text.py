"""A dump as a stream of decompressed text whose checksum has passed."""

import codecs
import itertools
import logging
import re
import zipfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from plymill.base.textfile import unicode_encoding
from plymill.pipeline.ingest.decompress import (
    ZIP_MAGIC,
    DecompressedBlock,
    codec_of,
    read_blocks,
    read_member,
)
from plymill.pipeline.ingest.dump_bytes import on_disk, open_stored
from plymill.pipeline.ingest.dump_errors import CutShortError, DamageError
from plymill.pipeline.ingest.dumps import Dump, Pipe
from plymill.pipeline.ingest.formats.input_format import Chunk, ConvertedFormat
from plymill.pipeline.ingest.formats.known_formats import (
    BINARY_FORMATS,
    CONVERTED_FORMATS,
    TABLE_FORMATS,
    recognise,
)
from plymill.pipeline.ingest.zip_members import zip_members
from plymill.pipeline.pgn.limits import MAX_STRETCH_BYTES, MIB
from plymill.schemas.selection import Bookmark

log = logging.getLogger(__name__)

# A frame of `pzstd -19` is 32 MiB.
HELD_BYTES = 40 * MIB
_HEAD_BYTES = 4096
_CHESSBASE = (".cbh", ".cbg", ".cbv", ".cbf", ".2cbh", ".2cbg", ".cbz", ".cbone")
_SCID = (".si4", ".sg4", ".sn4", ".si5", ".sg5", ".sn5")
_OTHER_FORMATS = {
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|head|body|\?xml|!--|h1|title)": (
        "is a web page (HTML or XML), not PGN. A download may have failed: check its address."
    ),
    rb"(?s).{257}ustar": "is a tar archive. Unpack it, and name the folder.",
    rb"7z\xbc\xaf|Rar!\x1a": "is a 7z or RAR archive. Unpack it first.",
    rb"\xd0\xcf\x11\xe0": (
        "is an Excel workbook or another Office document. Save it as CSV or as plain text."
    ),
    rb"%PDF-": "is a PDF document, not PGN. Export the games as PGN.",
    rb"\{\\rtf": "is a rich-text document, not PGN. Save it as plain text.",
}
_SIGN_OF_GAMES = re.compile(r"[\[{]|1\.|[a-h][1-8] ")
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19]")


def read_text(
    dump: Dump, start: Bookmark, encoding: str | None = None
) -> Generator[Chunk, None, None]:
    """The text from the frame of `start` on. Raises DamageError after the last trusted chunk."""
    frame = Bookmark(start.frame_text_offset, start.frame_offset, start.frame_text_offset)
    with open_stored(dump, frame.frame_offset) as stream:
        head = stream.read(_HEAD_BYTES)
        if not frame.frame_offset and head.startswith(ZIP_MAGIC):
            piped = isinstance(dump.source, Pipe)
            yield from _unzipped(
                replace(dump, source=Pipe(head, stream)) if piped else dump, encoding
            )
            return
        # The checksum of the whole file covers every frame.
        rereadable = isinstance(dump.source, Path) and not dump.sha256
        again = partial(_read_again, dump, frame.frame_offset) if rereadable else None
        chunks = _chunks(_verified(read_blocks(stream, frame.frame_offset, head), again), frame)
        yield from chunks if frame.frame_offset else _readable(chunks, dump.name, encoding)


def from_bookmark(chunks: Iterable[Chunk], start: Bookmark) -> Iterator[Chunk]:
    unwanted = start.text_offset - start.frame_text_offset
    for chunk in chunks:
        if unwanted < len(chunk.data):
            yield replace(chunk, data=chunk.data[unwanted:]) if unwanted else chunk
        unwanted = max(unwanted - len(chunk.data), 0)


def _read_again(dump: Dump, offset: int) -> Iterator[DecompressedBlock]:
    with open_stored(dump, offset) as stream:
        yield from read_blocks(stream, offset)


def _unzipped(dump: Dump, encoding: str | None) -> Iterator[Chunk]:
    with on_disk(dump) as local, open_stored(local) as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise DamageError(
                "is a zip archive that is cut short or corrupt. Download or copy it again."
            ) from None
        for member in zip_members(archive):
            blocks = partial(read_member, archive, member)
            chunks = (
                Chunk(block.data, Bookmark(), block.stored_end)
                for block in _verified(blocks(), blocks)
            )
            table = None
            for number, chunk in enumerate(_readable(chunks, member.filename, encoding)):
                if number == 0:
                    table = recognise(TABLE_FORMATS, chunk.data, member.filename)
                yield replace(chunk, zipped_table=member) if table else chunk
            if not table:  # its last line must not run into the next file's first
                yield Chunk(b"\n", Bookmark(), member.header_offset + member.compress_size)


def _verified(
    blocks: Iterator[DecompressedBlock], again: Callable[[], Iterator[DecompressedBlock]] | None
) -> Iterator[DecompressedBlock]:
    """Hold each frame back until its checksum has passed, which is known only at its end.

    A frame too large to hold is checked by a second reader that goes ahead, if there can be one.
    """
    held: list[DecompressedBlock] = []
    released = seen = 0
    second_reader, checked = again() if again else None, 0
    try:
        for block in blocks:
            held.append(block)
            seen += len(block.data)
            if not block.ends_frame and seen > checked and seen - released <= HELD_BYTES:
                continue
            if not block.ends_frame and seen > checked and second_reader:
                log.info("Checking a large compressed frame to its end before using it.")
                checked = _read_ahead(second_reader, checked, seen)
            released = seen
            held.reverse()
            while held:
                yield held.pop()
    except CutShortError:
        yield from held
        raise


def _read_ahead(second_reader: Iterator[DecompressedBlock], position: int, target: int) -> int:
    """Read to the end of a frame, or to where the main reader will have to give up anyway."""
    without_games = 0
    with suppress(CutShortError):
        for block in second_reader:
            position += len(block.data)
            without_games = (
                0 if any(mark in block.data for mark in b"[*-") else without_games + len(block.data)
            )
            if (block.ends_frame or without_games > MAX_STRETCH_BYTES) and position >= target:
                break
    return position


def _chunks(blocks: Iterable[DecompressedBlock], frame: Bookmark) -> Iterator[Chunk]:
    offset = frame.text_offset
    for block in blocks:
        yield Chunk(block.data, frame, block.stored_end)
        offset += len(block.data)
        # Do not restart at an empty frame: pzstd's hold the size of the next.
        if block.ends_frame and offset > frame.text_offset:
            frame = Bookmark(offset, block.stored_end, offset)


def _readable(chunks: Iterator[Chunk], name: str, encoding: str | None) -> Iterator[Chunk]:
    """A file from its start, as PGN or as a table."""
    first = next((chunk for chunk in chunks if chunk.data), None)
    if first is None:
        return
    chunks = itertools.chain([first], chunks)
    is_binary = recognise(BINARY_FORMATS, first.data, name) is not None
    if not is_binary and (codec := _codec_to_convert(first.data, name, encoding)):
        chunks = _as_utf8(chunks, codec)
        first = next(chunks)
        chunks = itertools.chain([first], chunks)
    if converted := recognise(CONVERTED_FORMATS, first.data, name):
        chunks = _as_pgn(chunks, converted)
    elif not is_binary:
        _refuse_other_formats(first.data[:_HEAD_BYTES], name.lower())
    yield from chunks


def _codec_to_convert(head: bytes, name: str, encoding: str | None) -> str | None:
    """UTF-16 or UTF-32 if the text is in one, else the user's `encoding` if that applies."""
    codec = unicode_encoding(head)
    if not codec.startswith("utf-8") and _SIGN_OF_GAMES.search(head.decode(codec, "replace")):
        return codec
    if codec == "utf-8" and not recognise(CONVERTED_FORMATS, head, name):
        return encoding
    return None


def _as_utf8(chunks: Iterable[Chunk], codec: str) -> Iterator[Chunk]:
    decoder = codecs.getincrementaldecoder(codec)("replace")
    for chunk in chunks:
        yield Chunk(
            decoder.decode(chunk.data).encode(errors="replace"), Bookmark(), chunk.stored_end
        )


def _as_pgn(chunks: Iterable[Chunk], input_format: ConvertedFormat) -> Iterator[Chunk]:
    stored_end = 0

    def blocks() -> Iterator[bytes]:
        nonlocal stored_end
        for chunk in chunks:
            stored_end = chunk.stored_end
            yield chunk.data

    # The empty line marks the dump as converted even if it has no games, which is not an error.
    for game in itertools.chain([b"\n"], input_format.to_pgn(blocks())):
        yield Chunk(game, Bookmark(), stored_end, is_converted=True)


def _refuse_other_formats(head: bytes, name: str) -> None:
    if codec_of(head) or head.startswith(ZIP_MAGIC):
        raise DamageError("is compressed twice. Unpack the outer layer first.")
    for magic, complaint in _OTHER_FORMATS.items():
        if re.match(magic, head):
            raise DamageError(complaint)
    if b'[Event "' in head:
        return
    if name.endswith(_CHESSBASE + _SCID):
        program = "Scid" if name.endswith(_SCID) else "ChessBase"
        raise DamageError(f"is a {program} database, not PGN. Export it as PGN from {program}.")
    if len(_CONTROL_BYTES.findall(head)) > len(head) // 20 + 1:
        raise DamageError(
            "is binary data, not PGN. If it is a database, such as ChessBase's, export it as PGN."
        )
