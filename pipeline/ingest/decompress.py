"""Decompressing zstd, gzip, bzip2, xz and zip, recognised by their first bytes."""

import bz2
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, BinaryIO, Protocol

from plymill.pipeline.ingest.dump_errors import CorruptError, CutShortError, DamageError
from plymill.pipeline.pgn.limits import MAX_EXPANSION, MIB

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

BLOCK_BYTES = 4 * MIB
_INPUT_BYTES = 256 * 1024
_EXPANSION_GRACE_BYTES = 32 * MIB
# What `zstd --long=31` needs. Memory grows only as far as the frame's own window.
_ZSTD_WINDOW_LOG = 31
_XZ_MEMORY_BYTES = 256 * MIB  # `xz -9` needs 65 MiB
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_ERRORS = (zstd.ZstdError, zlib.error, lzma.LZMAError)


@dataclass(frozen=True, slots=True)
class DecompressedBlock:
    """Decompressed bytes. They may be corrupt until a block ends their frame."""

    data: bytes
    ends_frame: bool
    stored_end: int  # how much of the stored file has been used


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class _Gzip:
    """zlib's decompressor, with the interface that the other three share."""

    def __init__(self) -> None:
        self._inflater = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        text = self._inflater.decompress(self._inflater.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._inflater.eof, self._inflater.unused_data
        self.needs_input = len(text) < max_length
        return text


def _zstd() -> _Decompressor:
    options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG}
    return zstd.ZstdDecompressor(options=options)


_CODECS: dict[bytes, Callable[[], _Decompressor]] = {
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": _zstd,  # a frame, or a skippable one
    rb"\x1f\x8b\x08": _Gzip,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\x00": lambda: lzma.LZMADecompressor(memlimit=_XZ_MEMORY_BYTES),
}


def codec_of(head: bytes) -> Callable[[], _Decompressor] | None:
    return next((codec for magic, codec in _CODECS.items() if re.match(magic, head)), None)


def read_blocks(stream: BinaryIO, offset: int, head: bytes = b"") -> Iterator[DecompressedBlock]:
    """Decompress a stream that is at `offset` of its file, once `head` is put back."""
    data = head + stream.read(_INPUT_BYTES)
    codec = codec_of(data)
    if codec is None:
        while data:
            offset += len(data)
            yield DecompressedBlock(data, True, offset)
            data = stream.read(BLOCK_BYTES)
        return
    start, produced = offset, 0
    offset += len(data)
    while data:
        decompressor = codec()
        while not decompressor.eof:
            if decompressor.needs_input and not data:
                if not (data := stream.read(_INPUT_BYTES)):
                    raise CutShortError("it ends inside a compressed frame")
                offset += len(data)
            try:
                text = decompressor.decompress(data, BLOCK_BYTES)
            except (*_ERRORS, OSError) as error:  # bz2 raises a bare OSError
                raise CorruptError(str(error)) from None
            data = decompressor.unused_data if decompressor.eof else b""
            produced += len(text)
            _refuse_bomb(produced, offset - start)
            yield DecompressedBlock(text, decompressor.eof, offset - len(data))
        while not (data := data.lstrip(b"\0")) and (data := stream.read(_INPUT_BYTES)):
            offset += len(data)  # gzip and xz allow padding with NULs


@contextmanager
def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if member.flag_bits & 1:
        raise DamageError("is a zip archive with a password. Unpack it first.")
    _refuse_bomb(member.file_size, member.compress_size)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile puts no bound on what one read of the other methods expands to.
        raise DamageError(
            "is a zip archive packed by a method other than Deflate. Unpack it first."
        )
    try:
        with archive.open(member) as stream:
            yield stream
    except (*_ERRORS, zipfile.BadZipFile, EOFError, NotImplementedError, ValueError) as error:
        raise CorruptError(str(error)) from None


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[DecompressedBlock]:
    with open_member(archive, member) as stream:
        while data := stream.read(BLOCK_BYTES):
            share = stream.tell() * member.compress_size // max(member.file_size, 1)
            yield DecompressedBlock(data, False, member.header_offset + share)
    yield DecompressedBlock(b"", True, member.header_offset + member.compress_size)


def _refuse_bomb(text_bytes: int, stored_bytes: int) -> None:
    if text_bytes > max(_EXPANSION_GRACE_BYTES, stored_bytes * MAX_EXPANSION):
        raise DamageError(
            f"expands more than {MAX_EXPANSION:,} times, like a decompression bomb."
            " If it really holds games, decompress it first."
        )
