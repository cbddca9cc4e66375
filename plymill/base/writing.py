"""Writing a file so that nobody ever sees half of it."""

import os
import secrets
import stat
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from plymill.base.errors import PlymillError


@contextmanager
def replacing(
    target: Path, *, durable: bool = True, only_if_absent: bool = False
) -> Iterator[BinaryIO]:
    """Write to a temporary file, and move it to `target` once it is complete.

    Unless `durable`, a power cut may leave the file damaged.
    """
    draft = target.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            if durable:
                os.fsync(stream.fileno())
        if only_if_absent:
            target.hardlink_to(draft)
        else:
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def output_file(output: Path) -> Iterator[BinaryIO]:
    """A file that a user named. A pipe or a device is written through, and a link is followed."""
    check_output(output)
    opened: AbstractContextManager[BinaryIO]
    if file := _replaced_file(output):
        opened = replacing(file)
    else:
        own = _own_descriptor(output)
        opened = os.fdopen(os.dup(own), "wb") if own else output.open("wb")
    with opened as stream:
        yield stream


def check_output(output: Path) -> None:
    """Fail now, and not after the work, if `output_file` could not write there."""
    try:
        if file := _replaced_file(output):
            tempfile.TemporaryFile(dir=file.parent).close()
    except OSError as error:
        raise PlymillError(
            f"Cannot write {output}: {error.strerror}. Choose another file."
        ) from error


def _replaced_file(output: Path) -> Path | None:
    """The file to replace, or None for a pipe or a device, which is written to directly."""
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(output.stat().st_mode) or _own_descriptor(output):
            return None
    return output.resolve()


def _own_descriptor(output: Path) -> int | None:
    """1 or 2 if `output` is a link to our standard output or error, such as /dev/stdout.

    Replacing or reopening that file would undo the shell's `>>`.
    """
    if output.is_symlink():
        for descriptor in (1, 2):
            if os.path.samestat(output.stat(), os.fstat(descriptor)):
                return descriptor
    return None
