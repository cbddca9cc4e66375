"""A dump's bytes as they are stored: opening them anywhere, and verifying their checksum."""

import fcntl
import hashlib
import io
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import xxhash

from plymill.base.errors import PlymillError
from plymill.base.plaintext import printable
from plymill.base.userpath import user_path
from plymill.pipeline.ingest.damage import DamageError
from plymill.pipeline.ingest.dumps import Dump, Pipe
from plymill.pipeline.ingest.remote import Download, Remote

log = logging.getLogger(__name__)


class _Rejoined(io.RawIOBase):
    def __init__(self, pipe: Pipe) -> None:
        self._head = io.BytesIO(pipe.head)
        self._rest = pipe.rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def open_stored(dump: Dump, offset: int = 0) -> io.BufferedReader:
    """A stream whose `read(n)` comes up short only at the end. A pipe opens once, at 0."""
    match dump.source:
        case Remote():
            return io.BufferedReader(Download(dump.source, offset))
        case Pipe():
            return io.BufferedReader(_Rejoined(dump.source))
    stream = dump.source.open("rb")
    stream.seek(offset)
    return stream


@contextmanager
def on_disk(dump: Dump) -> Iterator[Dump]:
    """The dump as a local file: itself, or a copy that is still compressed.

    A copy of a download outlasts an interrupted run, so that the next one carries on with it.
    """
    if isinstance(dump.source, Path):
        yield dump
        return
    cache = user_path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    folder = cache / "plymill" / "downloads"
    folder.mkdir(parents=True, exist_ok=True)
    if not dump.resumable:
        with tempfile.NamedTemporaryFile(dir=folder) as copy, open_stored(dump) as stream:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            yield replace(dump, source=Path(copy.name), size=copy.tell())
        return
    path = folder / xxhash.xxh3_128_hexdigest(f"{dump.id} {dump.stamp}".encode())
    with _locked(path) as file:
        log.info("Downloading %s to %s.", printable(dump.name), folder)
        with open_stored(dump, file.seek(0, os.SEEK_END)) as stream:
            shutil.copyfileobj(stream, file)
        file.flush()
        try:
            yield replace(dump, source=path, size=file.tell())
        except (PlymillError, DamageError):  # the copy is of no use
            path.unlink()
            raise
        path.unlink()


@contextmanager
def _locked(path: Path) -> Iterator[BinaryIO]:
    while True:
        with path.open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if os.fstat(file.fileno()).st_nlink:  # or the run that we waited for has deleted it
                yield file
                return


@contextmanager
def verified(dump: Dump) -> Iterator[Dump]:
    """The dump, once it is known to have the checksum that was given for it, if any."""
    if dump.sha256 is None:
        yield dump
        return
    with on_disk(dump) as local:
        with open_stored(local) as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        if digest != dump.sha256:
            raise PlymillError(
                f"{printable(dump.name)} fails its checksum: its SHA-256 is {digest},"
                f" not {dump.sha256}. No game was taken from it. Download it again."
            )
        yield local
