"""A dump's bytes as they are stored: opening them anywhere, and verifying their checksum."""

import hashlib
import io
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import filelock
import xxhash

from plymill.base.errors import PlymillError
from plymill.base.plaintext import printable
from plymill.base.userpath import user_path
from plymill.pipeline.ingest.download import Download, Remote
from plymill.pipeline.ingest.dump_errors import DamageError
from plymill.pipeline.ingest.dumps import Dump, Pipe

_COPY_BYTES = 2**18
_SPARE_DISK_BYTES = 2**30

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
    path = _copy_path(dump)
    folder = path.parent
    folder.mkdir(parents=True, exist_ok=True)
    if not dump.resumable:
        with tempfile.NamedTemporaryFile(dir=folder) as copy, open_stored(dump) as stream:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            yield replace(dump, source=Path(copy.name), size=copy.tell())
        return
    with _lock(path), path.open("ab") as file:
        if file.seek(0, os.SEEK_END) != dump.size:
            _make_room(dump)
            log.info("Downloading %s to %s.", printable(dump.name), folder)
            with open_stored(dump, file.tell()) as stream:
                shutil.copyfileobj(stream, file, _COPY_BYTES)
        file.flush()
        try:
            yield replace(dump, source=path, size=file.tell())
        except (PlymillError, DamageError):  # the copy is of no use
            path.unlink()
            raise
        if not dump.keep_copy:
            path.unlink()


def scratch_folder() -> Path:
    """Return the folder on disk for copies of dumps, and make it if it is absent."""
    folder = user_path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "plymill" / "downloads"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _copy_path(dump: Dump) -> Path:
    cache = user_path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    name = xxhash.xxh3_128_hexdigest(f"{dump.id} {dump.stamp}".encode())
    return cache / "plymill" / "downloads" / name


def _make_room(dump: Dump) -> bool:
    """Delete the newest other copies until this one fits, and say whether it does.

    The newest go first, because later runs read the dumps in the same order.
    """
    path = _copy_path(dump)
    path.parent.mkdir(parents=True, exist_ok=True)
    needed = (dump.size or 0) - (path.stat().st_size if path.exists() else 0) + _SPARE_DISK_BYTES
    others = sorted(set(path.parent.glob("[0-9a-f]*")) - {path}, key=os.path.getmtime)
    while (short := shutil.disk_usage(path.parent).free < needed) and others:
        _unlink_unless_in_use(others.pop())
    return not short


def _unlink_unless_in_use(path: Path) -> None:
    with suppress(filelock.Timeout), _lock(path).acquire(blocking=False):
        path.unlink(missing_ok=True)


def _lock(copy: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(copy.parents[1] / "locks" / copy.name, thread_local=False)


@contextmanager
def verified(dump: Dump) -> Iterator[Dump]:
    """The dump, once it is known to have the checksum that was given for it, if any."""
    if dump.sha256 is None:
        with on_disk(dump) if _is_read_from_a_copy(dump) else nullcontext(dump) as readable:
            yield readable
        return
    with on_disk(dump) as local:
        with open_stored(local) as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        require_checksum(dump, digest)
        yield local


def require_checksum(dump: Dump, actual: str) -> None:
    if actual != dump.sha256:
        raise PlymillError(
            f"{printable(dump.name)} fails its checksum: its SHA-256 is {actual},"
            f" not {dump.sha256}. This run takes no game from it. Download it again."
        )


def _is_read_from_a_copy(dump: Dump) -> bool:
    if not (isinstance(dump.source, Remote) and dump.resumable):
        return False
    return _copy_path(dump).exists() or (dump.keep_copy and _make_room(dump))
