"""The SHA-256 that each dump is expected to have."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

from plymill.base.errors import PlymillError, UsageError
from plymill.base.plaintext import printable, shown_url
from plymill.base.retry import Patience
from plymill.base.textfile import decode_text
from plymill.pipeline.ingest.remote import is_remote, probe
from plymill.pipeline.pgn.limits import MIB

_MAX_LIST_BYTES = 16 * MIB
_SHA256 = re.compile(r"(?:sha256:)?([0-9a-fA-F]{64})")
_LISTED = re.compile(r"^[ \t]*([0-9a-fA-F]{64})[ \t]+\*?(?:.*[/\\])?(.+?)[ \t]*$", re.MULTILINE)


class Checksums:
    """One digest, or the path or URL of a list, which is read once and only when needed."""

    def __init__(self, given: str, patience: Patience) -> None:
        self._given, self._patience = given, patience

    def of(self, names: Sequence[str]) -> list[str]:
        """One hex digest for each name."""
        if given := _SHA256.fullmatch(self._given.strip()):
            if len(names) != 1:
                raise UsageError(
                    f"One SHA-256 cannot be that of {len(names)} dumps. "
                    "Give a sha256sums.txt instead."
                )
            return [given[1].lower()]
        for name in names:
            if name not in self._listed:
                raise PlymillError(
                    f"{shown_url(self._given)} has no SHA-256 for {printable(name)}."
                    " Give the list that belongs to this dump, or the checksum itself."
                )
        return [self._listed[name] for name in names]

    @functools.cached_property
    def _listed(self) -> dict[str, str]:
        text = _read_list(self._given, self._patience)
        return {name: digest.lower() for digest, name in _LISTED.findall(text)}


def _read_list(location: str, patience: Patience) -> str:
    if is_remote(location):
        _, raw = probe(location, _MAX_LIST_BYTES, patience)
    else:
        try:
            with Path(location).open("rb") as stream:
                raw = stream.read(_MAX_LIST_BYTES)
        except OSError as error:
            raise UsageError(
                f"The checksum {shown_url(location)} is neither 64 hex digits nor a file that"
                f" can be read ({error.strerror}). Give a SHA-256 or a sha256sums.txt."
            ) from error
    return decode_text(raw)
