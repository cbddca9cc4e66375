"""Finding the dumps that a user names, and telling one from another by their contents."""

import contextlib
import glob
import hashlib
import io
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import xxhash

from plymill.base.errors import PlymillError, UsageError
from plymill.base.plaintext import printable
from plymill.base.retry import Patience
from plymill.pipeline.ingest.checksums import Checksums
from plymill.pipeline.ingest.download import Remote, is_remote, probe
from plymill.pipeline.ingest.dump_folders import DUMP_SUFFIXES, belongs_to_a_lake, dumps_below
from plymill.pipeline.ingest.dump_names import distinct_names, full_path, own_name
from plymill.pipeline.pgn.limits import MIB

_HASHED_WHOLE_BYTES = 256 * MIB
_SAMPLES = 64
_SAMPLE_BYTES = 64 * 1024
_STDIN = PurePosixPath("/stdin")


@dataclass(frozen=True)
class Pipe:
    """Input that can be read once. Its head has been read already, to fingerprint it."""

    head: bytes = field(repr=False)
    rest: BinaryIO


@dataclass(frozen=True)
class Dump:
    name: str
    # A fingerprint of the contents, not of the name. Of a pipe or a download it covers only the
    # head, so it differs from that of the same bytes in a file.
    id: str
    stamp: str  # changes when the file does; empty if `id` covers every byte
    resumable: bool
    size: int | None
    source: Path | Remote | Pipe = field(repr=False)
    sha256: str | None = None  # to be verified before any game is taken
    file_version: tuple[int, ...] | None = None  # of a file, from before it was fingerprinted
    keep_copy: bool = False  # of a download, because another run will read it too
    path: PurePosixPath = _STDIN  # as `full_path` gives it

    def require_unchanged(self) -> None:
        """Raise if the file has changed, since its games would get the old fingerprint."""
        if self.file_version and isinstance(self.source, Path):
            with contextlib.suppress(FileNotFoundError):  # an open file may be moved away
                if _version(self.source.stat()) != self.file_version:
                    raise PlymillError(
                        f"{printable(self.name)} has changed since this run began. Run the same "
                        "command again once nothing is writing to it."
                    )


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def find_dumps(
    sources: Sequence[str | os.PathLike[str]],
    checksum: str | None = None,
    patience: Patience | None = None,
    passed_over: list[str] | None = None,
) -> list[Dump]:
    """The dumps of files, folders, globs, URLs and `-`, in the order given and each once.

    `checksum` is a SHA-256, or the path or URL of a list in the format of `sha256sum`. The files
    of folders that are not dumps are added to `passed_over`.
    """
    patience = patience or Patience()
    dumps: dict[tuple[str, str], Dump] = {}
    for source in dict.fromkeys(os.fspath(source) for source in sources):
        for dump in _dumps_of(source, patience, [] if passed_over is None else passed_over):
            # Pipes that begin alike may differ later, so they are never treated as copies.
            while isinstance(dump.source, Pipe) and (dump.id, dump.stamp) in dumps:
                dump = replace(dump, id=xxhash.xxh3_128_hexdigest(dump.id.encode()))
            dumps.setdefault((dump.id, dump.stamp), dump)
    paths = [dump.path for dump in dumps.values()]
    names = distinct_names(paths)
    found = [replace(dump, name=name) for dump, name in zip(dumps.values(), names, strict=True)]
    if checksum is None:
        return found
    expected = Checksums(checksum, patience).of(paths, names)
    return [replace(dump, sha256=sha256) for dump, sha256 in zip(found, expected, strict=True)]


def _dumps_of(source: str, patience: Patience, passed_over: list[str]) -> Iterator[Dump]:
    if is_remote(source):
        remote, head = probe(source, _SAMPLE_BYTES, patience)
        size = b"" if remote.size == len(head) else str(remote.size).encode()
        fingerprint = xxhash.xxh3_128_hexdigest(size + head)
        path, stamp = full_path(source), remote.stamp
        yield Dump(own_name(path), fingerprint, stamp, bool(stamp), remote.size, remote, path=path)
    elif source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise UsageError("Nothing is piped to standard input. Pipe PGN in, or name a file.")
        # Unbuffered, because a thread that holds sys.stdin's lock would block the exit.
        yield _piped(_STDIN, io.FileIO(sys.stdin.fileno(), closefd=False))
    else:
        yield from map(local_dump, _paths_of(source, passed_over))


def _paths_of(source: str, passed_over: list[str]) -> list[Path]:
    if not source:
        raise UsageError("A dump's name is empty. Name a file, a folder or a URL.")
    if "://" in source and not os.path.lexists(source):
        scheme = printable(source.partition(":")[0])  # the rest may hold a password
        raise UsageError(
            f"plymill cannot read addresses that start with '{scheme}:'."
            " Give a file, a folder, or an http://, https:// or s3:// address."
        )
    source = os.path.expanduser(source)  # noqa: PTH111 (Path's version raises on `~nobody`)
    pattern = not os.path.lexists(source) and any(mark in source for mark in "*?[")
    names = _matches(source) if pattern else [source]
    if not names:
        raise PlymillError(f"No file matches {printable(source)}. Check the pattern.")
    paths = []
    for path in map(Path, names):
        dumps, others = dumps_below(path) if os.path.isdir(path) else ([path], [])  # noqa: PTH112
        paths += dumps
        passed_over += (os.fsencode(other).decode(errors="replace") for other in others)
    if not paths:
        raise PlymillError(
            f"{printable(source)} holds no file of games that ends in {', '.join(DUMP_SUFFIXES)}."
            " Name the files themselves if they end otherwise."
        )
    return paths


def _matches(pattern: str) -> list[str]:
    names = glob.glob(pattern, recursive=True)  # noqa: PTH207
    return sorted(name for name in names if not belongs_to_a_lake(Path(name)))


def local_dump(path: Path) -> Dump:
    full = full_path(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return _piped(full, io.FileIO(path))
        if status.st_size > _HASHED_WHOLE_BYTES:
            fingerprint, stamp = sampled_fingerprint(path), str(status.st_mtime_ns)
        else:
            fingerprint, stamp = _whole_fingerprint(path), ""
    except OSError as error:
        raise PlymillError(
            f"Cannot read {printable(str(path))}: {error.strerror}. Check the path and your rights."
        ) from error
    return Dump(
        own_name(full),
        fingerprint,
        stamp,
        True,
        status.st_size,
        path.absolute(),
        file_version=_version(status),
        path=full,
    )


def _whole_fingerprint(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()


def sampled_fingerprint(path: Path, sample_bytes: int = _SAMPLE_BYTES) -> str:
    """A hash of a file's size, and of samples from its first byte to its last."""
    with path.open("rb", buffering=0) as stream:
        size = stream.seek(0, os.SEEK_END)
        digest = xxhash.xxh3_128(str(size).encode())
        for sample in range(_SAMPLES):
            stream.seek(max(size - sample_bytes, 0) * sample // (_SAMPLES - 1))
            digest.update(stream.read(sample_bytes))
    return digest.hexdigest()


def _piped(path: PurePosixPath, stream: BinaryIO) -> Dump:
    head = b""
    while len(head) < _SAMPLE_BYTES and (more := stream.read(_SAMPLE_BYTES - len(head))):
        head += more
    fingerprint = xxhash.xxh3_128_hexdigest(head)
    return Dump(own_name(path), fingerprint, "piped", False, None, Pipe(head, stream), path=path)
