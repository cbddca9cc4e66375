"""Which command wrote a file.

A signature is the command's name and a hash of the file's bytes, so any edit voids it. It is an
extended attribute of the file, or a hidden file beside it where the system has no such attributes.
"""

import contextlib
import hashlib
import os
import re
import sys
from pathlib import Path

import xxhash

from plymill.base.writing import replacing

_ATTRIBUTE = "user.plymill"
# These are replaced unattended, so they must also be known after an upgrade or a restore.
_KNOWN_BY_THEIR_START = {
    re.compile(rb"# HELP plymill_"): {"nightly", "status"},
    re.compile(rb'\{\s*"state": "\w+",\s*"exit_code": \d+,\s*"started": '): {"nightly"},
}


def authors(file: Path) -> set[str]:
    """The commands that wrote exactly the bytes that the file has now."""
    with file.open("rb") as stream:
        start = stream.read(200)
    for pattern, commands in _KNOWN_BY_THEIR_START.items():
        if pattern.match(start):
            return commands
    signed = [line.partition(" ") for line in _signatures(file)]
    digest = _digest(file) if signed else None
    return {command for its_digest, _, command in signed if its_digest == digest}


def sign(draft: Path, file: Path, command: str) -> None:
    """Sign a complete draft that is about to replace `file`."""
    signature = f"{_digest(draft)} {command}"
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.setxattr(draft, _ATTRIBUTE, signature.encode())
            return
    # The present file keeps its signature, in case the draft never replaces it.
    kept = [f"{_digest(file)} {command}"] if file.exists() else []
    with replacing(_hidden_file(file), durable=False) as stream:
        stream.write("\n".join([*kept, signature]).encode())


def remove_if_written_by(file: Path, command: str) -> None:
    if file.is_file() and not file.is_symlink() and command in authors(file):
        file.unlink()
        _hidden_file(file).unlink(missing_ok=True)


def short_name(file: Path) -> str:
    """A name that stands for the file's own, and leaves room for a suffix."""
    return f"{file.name[:40]}.{xxhash.xxh32_hexdigest(os.fsencode(file.name))}"


def _signatures(file: Path) -> list[str]:
    found = []
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            found.append(os.getxattr(file, _ATTRIBUTE))
    with contextlib.suppress(FileNotFoundError):
        found += _hidden_file(file).read_bytes().splitlines()
    return [signature.decode(errors="replace") for signature in found]


def _hidden_file(file: Path) -> Path:
    return file.with_name(f".{short_name(file)}.plymill-signature")


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()
