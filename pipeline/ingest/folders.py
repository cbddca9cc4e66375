"""Which files below a folder are dumps."""

import logging
import os
from pathlib import Path

from plymill.base.errors import PlymillError
from plymill.base.plaintext import printable
from plymill.pipeline.lake.lake import MARKER, OWN_FOLDERS

log = logging.getLogger(__name__)

# What a folder contributes. A file that is named outright is judged by its contents alone.
DUMP_SUFFIXES = (".pgn", ".zip", ".zst", ".zstd", ".bz2", ".gz", ".xz")


def is_dump_name(name: str) -> bool:
    """Not the `.part` or `.tmp` that a download has until it is whole, nor rsync's dot file."""
    return name.lower().endswith(DUMP_SUFFIXES) and not name.startswith(".")


def belongs_to_a_lake(path: Path) -> bool:
    """A lake's staged tasks are zip files, and the lake often lies beside the dumps."""
    return any(map(_is_lakes_own, (path, *path.parents)))


def dumps_below(folder: Path) -> list[Path]:
    """Sorted, and without hidden files or a lake's own."""

    def unreadable(error: OSError) -> None:
        path = Path(error.filename)
        message = f"Cannot read the folder {printable(str(path))}: {error.strerror}."
        if path == folder:
            raise PlymillError(f"{message} Check the path and your rights.") from error
        if path.name != "lost+found":  # root's alone, at the top of most disks
            log.warning("%s Any dumps in it are left out.", message)

    paths: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = [f for f in folders if not (f[0] == "." or _is_lakes_own(Path(parent, f)))]
        paths += (Path(parent, name) for name in names if is_dump_name(name))
    return sorted(filter(Path.is_file, paths))


def _is_lakes_own(path: Path) -> bool:
    return path.name in (MARKER, *OWN_FOLDERS) and path.with_name(MARKER).exists()
