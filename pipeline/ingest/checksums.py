"""The SHA-256 that each dump is expected to have."""

import re
from collections.abc import Sequence
from pathlib import Path

from plymill.base.errors import PlymillError, UsageError
from plymill.base.plaintext import printable, without_secrets
from plymill.base.textfile import decode_text
from plymill.pipeline.ingest.remote import is_remote, probe
from plymill.pipeline.pgn.limits import MIB

_MAX_LIST_BYTES = 16 * MIB
_SHA256 = re.compile(r"(?:sha256:)?([0-9a-fA-F]{64})")
_LISTED = re.compile(r"^[ \t]*([0-9a-fA-F]{64})[ \t]+\*?(?:.*[/\\])?(.+?)[ \t]*$", re.MULTILINE)


def expected_checksums(checksum: str, names: Sequence[str]) -> list[str]:
    """One hex digest for each name, from a digest or from the path or URL of a list."""
    if given := _SHA256.fullmatch(checksum.strip()):
        if len(names) != 1:
            raise UsageError(
                f"One SHA-256 cannot be that of {len(names)} dumps. Give a sha256sums.txt instead."
            )
        return [given[1].lower()]
    listed = {name: digest.lower() for digest, name in _LISTED.findall(_read_list(checksum))}
    for name in names:
        if name not in listed:
            raise PlymillError(
                f"{_shown(checksum)} has no SHA-256 for {printable(name)}."
                " Give the list that belongs to this dump, or the checksum itself."
            )
    return [listed[name] for name in names]


def _read_list(location: str) -> str:
    if is_remote(location):
        _, raw = probe(location, _MAX_LIST_BYTES)
    else:
        try:
            with Path(location).open("rb") as stream:
                raw = stream.read(_MAX_LIST_BYTES)
        except OSError as error:
            raise UsageError(
                f"The checksum {_shown(location)} is neither 64 hex digits nor a file that can be"
                f" read ({error.strerror}). Give a SHA-256 or a sha256sums.txt."
            ) from error
    return decode_text(raw)


def _shown(location: str) -> str:
    return printable(without_secrets(location))
