"""What the scan needs to know of an input format. `known_formats.py` has a record for each."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from zipfile import ZipInfo

from plymill.pipeline.ingest.formats.table_games import TableBatches
from plymill.schemas.selection import Bookmark


@dataclass(frozen=True, slots=True)
class Chunk:
    """A piece of a decompressed dump."""

    data: bytes  # text in an encoding that extends ASCII, or the bytes of a binary format
    frame: Bookmark  # the nearest place at or before it where reading can restart
    stored_end: int  # how much of the stored file has been used
    is_converted: bool = False  # to PGN, from another format
    zipped_table: ZipInfo | None = None  # the file that it is part of, if that is a table in a zip


@dataclass(frozen=True, kw_only=True)
class InputFormat:
    # Whether a dump is in this format, given its first decompressed bytes and its name.
    recognises: Callable[[bytes, str], bool]
    # In lower case. A folder contributes the files that end in one of these and hold games.
    suffixes: tuple[str, ...]
    # Needed if other data, such as a summary or a query's result, may have the same suffix.
    # It gets the open file and its name.
    holds_games: Callable[[IO[bytes], str], bool] = lambda file, name: True
    # Whether the suffix is enough where a file cannot be looked at, as in a bucket's listing.
    is_taken_by_name: bool = True
    # A binary format is never decoded. The others are converted from UTF-16 and UTF-32.
    is_binary: bool = False


@dataclass(frozen=True, kw_only=True)
class ConvertedFormat(InputFormat):
    """A format that is converted to PGN as it streams. `--encoding` does not apply to it."""

    # From blocks of the dump, which may end anywhere, to PGN with a blank line after each game.
    to_pgn: Callable[[Iterator[bytes]], Iterator[bytes]]


@dataclass(frozen=True)
class TableInput:
    """A decompressed dump for a table's reader, which uses either `chunks` or `as_file`."""

    name: str
    head: bytes
    chunks: Iterator[Chunk]  # from the start, so they include the head
    as_file: Callable[[], AbstractContextManager[Path]]
    stored_bytes: int  # 0 if unknown
    first_row: int  # where a resumed run continues


@dataclass(frozen=True, kw_only=True)
class TableFormat(InputFormat):
    """A format with a row for each game. Filters read its columns without making any PGN."""

    # The batches are used inside the context, so they can read their moves later.
    open_batches: Callable[[TableInput], AbstractContextManager[TableBatches]]
