"""The SHA-256 that each dump is expected to have."""

import collections
import functools
import itertools
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from plymill.base.errors import PlymillError, UsageError
from plymill.base.plaintext import printable, shown_url
from plymill.base.retry import Patience
from plymill.base.textfile import decode_text
from plymill.pipeline.ingest.download import is_remote, probe
from plymill.pipeline.pgn.limits import MIB

_MAX_LIST_BYTES = 16 * MIB
_SHA256 = re.compile(r"(?:sha256:)?([0-9a-fA-F]{64})")
_LISTED = re.compile(r"^[ \t]*([0-9a-fA-F]{64})[ \t]+\*?(.+?)[ \t]*$", re.MULTILINE)


class Checksums:
    """One digest, or the path or URL of a list, which is read once and only when needed."""

    def __init__(self, given: str, patience: Patience) -> None:
        self._given, self._patience = given, patience

    def of(self, paths: Sequence[PurePosixPath], names: Sequence[str]) -> list[str]:
        """One hex digest for each dump, given their full paths and their names."""
        if given := _SHA256.fullmatch(self._given.strip()):
            if len(names) != 1:
                raise UsageError(
                    f"One SHA-256 cannot be checked against {len(names)} dumps. "
                    "Give a sha256sums.txt instead."
                )
            return [given[1].lower()]
        return [self._look_up(path, name) for path, name in zip(paths, names, strict=True)]

    def is_empty(self) -> bool:
        """Reads the list, unless one digest was given."""
        return not (_SHA256.fullmatch(self._given.strip()) or self._listed)

    def _look_up(self, path: PurePosixPath, name: str) -> str:
        """The line whose path ends most like the dump's, since the list may come from elsewhere."""
        digests = collections.defaultdict(set)
        for listed, digest in self._listed.get(path.name, {}).items():
            shared = _shared_ending(listed, path)
            is_whole = shared == len(listed.parts)
            if is_whole or shared > name.count("/"):  # else it is in another month's folder
                digests[shared, is_whole].add(digest)
        if not digests:
            raise PlymillError(
                f"{shown_url(self._given)} has no SHA-256 for {printable(name)}."
                " Give the list that belongs to this dump, or the checksum itself."
            )
        best, *others = digests[max(digests)]
        if others:
            raise PlymillError(
                f"{shown_url(self._given)} lists several files named {printable(name)}, and this"
                " one is in none of their folders. Put it in its folder, or give its checksum."
            )
        return best

    @functools.cached_property
    def _listed(self) -> dict[str, dict[PurePosixPath, str]]:
        """The listed checksums, by file name and then by the path as it is listed."""
        listed: dict[str, dict[PurePosixPath, str]] = {}
        for digest, written in _LISTED.findall(_read_list(self._given, self._patience)):
            path = PurePosixPath(written.replace("\\", "/"))
            listed.setdefault(path.name, {})[path] = digest.lower()
        return listed


def _shared_ending(left: PurePosixPath, right: PurePosixPath) -> int:
    """How many of their last parts are equal."""
    pairs = zip(reversed(left.parts), reversed(right.parts), strict=False)
    return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))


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
