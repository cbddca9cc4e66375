"""Which files below a folder are dumps."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from plymill.base.errors import PlymillError
from plymill.base.plaintext import printable
from plymill.pipeline.ingest.formats.known_formats import FORMAT_BY_SUFFIX, format_by_name
from plymill.pipeline.lake.lake import MARKER, OWN_FOLDERS

log = logging.getLogger(__name__)

# The files that a folder contributes. A file that the user names is judged by its contents alone.
DUMP_SUFFIXES = (".pgn", *FORMAT_BY_SUFFIX, ".zip", ".zst", ".zstd", ".bz2", ".gz", ".xz")
_MOST_NAMED = 10


def is_dump_name(name: str) -> bool:
    """Whether to take a file whose contents cannot be looked at."""
    input_format = format_by_name(name)
    return _has_dump_suffix(name) and (input_format is None or input_format.is_taken_by_name)


def _has_dump_suffix(name: str) -> bool:
    """Say whether a file is named like a dump.

    An unfinished download, such as `x.pgn.part` or rsync's hidden file, is not.
    """
    return name.lower().endswith(DUMP_SUFFIXES) and not name.startswith(".")


def belongs_to_a_lake(path: Path) -> bool:
    """A lake's staged tasks are zip files, and the lake often lies beside the dumps."""
    return any(map(_is_lakes_own, (path, *path.parents)))


def dumps_below(folder: Path) -> tuple[list[Path], list[Path]]:
    """The dumps and the other files, each sorted, and without hidden files or a lake's own."""

    def unreadable(error: OSError) -> None:
        path = Path(error.filename)
        message = f"Cannot read the folder {printable(str(path))}: {error.strerror}."
        if path == folder:
            raise PlymillError(f"{message} Check the path and your rights.") from error
        if path.name != "lost+found":  # most disks have one, which only root can read
            log.warning("%s Any dumps in it are left out.", message)

    paths: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = [f for f in folders if not (f[0] == "." or _is_lakes_own(Path(parent, f)))]
        paths += (Path(parent, name) for name in names if not name.startswith("."))
    files = sorted(path for path in paths if path.is_file() and not _is_lakes_own(path))
    is_dump = {path: _is_dump(path) for path in files}
    return [path for path in files if is_dump[path]], [path for path in files if not is_dump[path]]


def describe_passed_over(names: Sequence[str]) -> str:
    named = ", ".join(map(printable, names[:_MOST_NAMED]))
    if len(names) > _MOST_NAMED:
        named += f" and {len(names) - _MOST_NAMED:,} more"
    if len(names) == 1:
        return f"Passed over 1 file that is not a dump: {named}."
    return f"Passed over {len(names):,} files that are not dumps: {named}."


def _is_dump(path: Path) -> bool:
    try:
        return _has_dump_suffix(path.name) and _may_hold_games(path)
    except Exception:  # its scan will report the cause, and the other dumps are still graded
        return True


def _may_hold_games(path: Path) -> bool:
    """Summaries and query results often lie beside the dumps, as JSON, CSV and Parquet."""
    if (input_format := format_by_name(path.name)) is None:
        return True
    with path.open("rb") as file:
        return input_format.holds_games(file, path.name)


def _is_lakes_own(path: Path) -> bool:
    return path.name in (MARKER, *OWN_FOLDERS) and path.with_name(MARKER).exists()
