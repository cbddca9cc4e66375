"""Writing to a path that a user named, without losing a file or touching a lake.

A command replaces only its own earlier output, which it knows by a signature (`signatures.py`).
"""

import fcntl
import os
import re
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from plymill.base import signatures
from plymill.base.errors import PlymillError, UsageError
from plymill.base.ownership import hand_over
from plymill.base.plaintext import printable
from plymill.base.stopping import interrupt_on_signals

DRAFT_SUFFIX = ".plymill-draft"
_LAKE_MARKER = re.compile(rb'\s*\{\s*"format":\s*\d+\s*\}\s*')  # the text of `lake.json`


@contextmanager
def output_file(output: Path, command: str, *, wait: bool = True) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `output` once it is complete.

    A pipe or a device is written through, and a link is followed. If another process is writing
    the same file, this one waits for it, or fails unless `wait`.
    """
    check_output(output, command)
    if not (file := _replaced_file(output)):
        own = _own_descriptor(output)
        with os.fdopen(os.dup(own), "wb") if own else output.open("wb") as stream:
            yield stream
        return
    with locked_draft(file, wait=wait) as (draft, stream):
        yield stream
        stream.flush()
        require_replaceable(file, command)  # again, since the work may have taken hours
        signatures.sign(draft, file, command)
        os.fsync(stream.fileno())
        draft.replace(file)


def write_output(output: Path, command: str, content: bytes) -> None:
    with output_file(output, command) as stream:
        stream.write(content)


def check_output(output: Path, command: str) -> None:
    """Fail now, and not after the work, if `output_file` could not or may not write there."""
    try:
        if file := _replaced_file(output):
            require_outside_lakes(output)
            require_replaceable(file, command)
            tempfile.TemporaryFile(dir=file.parent).close()
    except OSError as error:
        raise PlymillError(
            f"Cannot write {output}: {error.strerror}. Choose another file."
        ) from error


def require_outside_lakes(path: Path) -> None:
    """Fail if this file or folder would be in any lake, also through a link."""
    for folder in path.resolve().parents:
        with suppress(OSError):
            if (marker := folder / "lake.json").is_file() and _is_lake_marker(marker):
                raise UsageError(
                    f"{printable(str(path))} is inside the lake {printable(str(folder))}. "
                    "Choose a place outside it."
                )


def require_replaceable(file: Path, command: str) -> None:
    """Fail unless the file is absent, empty, or this command's output as it was written."""
    if not (file.exists() and file.stat().st_size):
        return
    if command in (authors := signatures.authors(file)):
        return
    if authors:
        cause = f"`plymill {printable(min(authors))}` wrote it"
    else:
        cause = "plymill did not write it, or it was copied or changed since"
    raise UsageError(
        f"{printable(str(file))} is not replaced, because {cause}. "
        "Remove it first, or choose another name."
    )


@contextmanager
def locked_draft(file: Path, *, wait: bool) -> Iterator[tuple[Path, BinaryIO]]:
    """Open the one draft of a file, which is removed at the end unless it has been moved.

    A draft that outlasts a kill may hold names. So it is not hidden, and the next writer takes it.
    """
    draft = file.with_name(f"{signatures.short_name(file)}{DRAFT_SUFFIX}")
    with interrupt_on_signals():
        while True:
            descriptor = os.open(draft, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
            with os.fdopen(descriptor, "wb") as stream:
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                except BlockingIOError:
                    raise UsageError(
                        f"Another command is writing {printable(str(file))}. "
                        "Wait for it, or choose another name."
                    ) from None
                try:
                    if _is_open_as(draft, descriptor):  # else the last writer has moved it
                        hand_over(descriptor, draft.parent)
                        stream.truncate()
                        yield draft, stream
                        return
                finally:
                    if _is_open_as(draft, descriptor):
                        draft.unlink()


def _is_open_as(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.lstat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False


def _is_lake_marker(file: Path) -> bool:
    with file.open("rb") as stream:
        return bool(_LAKE_MARKER.fullmatch(stream.read(100)))


def _replaced_file(output: Path) -> Path | None:
    """The file to replace, or None for a pipe or a device, which is written to directly."""
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(output.stat().st_mode) or _own_descriptor(output):
            return None
    return output.resolve()


def _own_descriptor(output: Path) -> int | None:
    """Return 1 or 2 if `output` is a link to our standard output or error, such as /dev/stdout.

    Replacing or reopening that file would undo the shell's `>>`.
    """
    if output.is_symlink():
        for descriptor in (1, 2):
            if os.path.samestat(output.stat(), os.fstat(descriptor)):
                return descriptor
    return None
