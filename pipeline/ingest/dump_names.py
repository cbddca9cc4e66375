"""What dumps are called in the lake and in messages.

A name is only a label. A run knows its dumps by their contents, so a new name never regrades one.
"""

import collections
import itertools
import os
import posixpath
import re
import urllib.parse
from collections.abc import Sequence
from pathlib import PurePosixPath

from plymill.pipeline.ingest.download import is_remote, server_of

# A folder of a Hive-style dataset, such as `year=2024`.
_PARTITION = re.compile(r"\w+=[\w .:-]+")


def full_path(location: str | os.PathLike[str]) -> PurePosixPath:
    """A file's absolute path, or a URL's server and path without its login and query."""
    text = os.fspath(location)
    if not is_remote(text):
        absolute = os.path.abspath(text)  # noqa: PTH100 (`resolve` would follow links)
        return PurePosixPath(os.fsencode(absolute).decode(errors="replace"))
    if text.startswith("s3://"):
        return PurePosixPath("/", text.removeprefix("s3://"))
    path = urllib.parse.unquote(urllib.parse.urlsplit(text).path).strip("/") or "download"
    return PurePosixPath(posixpath.normpath(f"/{server_of(text)}/{path}"))


def own_name(path: PurePosixPath) -> str:
    """The file's name, after any partition folders that it lies in."""
    return _name_below(path.parent, path)


def distinct_names(paths: Sequence[PurePosixPath]) -> list[str]:
    """Each file's own name or, where files share it, their paths below their common folder."""
    folders = collections.defaultdict(list)
    for path in paths:
        folders[own_name(path)].append(path.parent)
    common = {name: PurePosixPath(posixpath.commonpath(each)) for name, each in folders.items()}
    return [_name_below(common[own_name(path)], path) for path in paths]


def _name_below(folder: PurePosixPath, path: PurePosixPath) -> str:
    partitions = list(itertools.takewhile(_PARTITION.fullmatch, reversed(folder.parts)))
    return "/".join(path.parts[len(folder.parts) - len(partitions) :])
