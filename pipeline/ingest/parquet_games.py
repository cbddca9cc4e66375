"""Reading Parquet with a row for each game: its tags as columns, and `movetext`.

Filters and samples read the tags alone. The moves are read only where a game is wanted.
"""

import contextlib
import functools
import glob
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from plymill.pipeline.grading.macros import open_database, render_sql
from plymill.pipeline.ingest.batches import Batch
from plymill.pipeline.ingest.damage import DamageError
from plymill.pipeline.ingest.pgn_text import tag_lines
from plymill.pipeline.pgn.limits import (
    FLOOD_GAMES,
    MAX_EXPANSION,
    MAX_GAME_BYTES,
    MAX_TAG_CHARACTERS,
    MIB,
)
from plymill.pipeline.pgn.lines import Integers, Mask

MOVETEXT = "movetext"
_BATCH_ROWS, _BATCH_BYTES = 16_384, 24 * MIB
# A small row group is read as dictionaries, since one long value could stand for all of its rows.
_SMALL_GROUP_BYTES = 8 * MIB
_MAX_MOVETEXT_BYTES = 256 * MIB  # of a batch
_FEW_ROWS = 500  # to name one by one
_MEMORY_LIMIT = "500MB"
_TAG_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_ENDS_IN_RESULT = re.compile(r"(?:1-0|0-1|1/2|\*)\Z")


class ParquetGames(Batch):
    def __init__(self, tags: pa.RecordBatch, read_moves: Callable[[Integers], list[bytes]]) -> None:
        self._tags, self._read_moves = tags, read_moves
        self._names = {name.lower(): name for name in tags.column_names}
        self._columns: dict[str, pa.Array] = {}

    def __len__(self) -> int:
        return len(self._tags)

    @property
    def too_large(self) -> Mask:
        return np.zeros(len(self), bool)  # the replay refuses those, since the moves are not read

    def tag(self, name: str) -> pa.Array:
        if name not in self._names:
            return pa.nulls(len(self), pa.string())
        if name not in self._columns:
            self._columns[name] = _as_text(name, self._tags[self._names[name]])
        return self._columns[name]

    def texts(self, rows: Integers) -> list[str]:
        if not len(rows):
            return []
        chosen = self._tags.take(rows)
        columns = (_as_text(name.lower(), chosen[name]).to_pylist() for name in chosen.column_names)
        texts = []
        for moves, *values in zip(self._read_moves(rows), *columns, strict=True):
            tags = dict(zip(chosen.column_names, values, strict=True))
            movetext = moves.decode().strip()
            if not _ENDS_IN_RESULT.search(movetext[-3:]):
                movetext = f"{movetext} {tags.get(self._names.get('result', '')) or '*'}"
            texts.append(f"{tag_lines(tags)}\n{movetext}")
        return texts

    def movetexts(self, rows: Integers) -> tuple[bytes, list[int], list[int]]:
        moves = self._read_moves(rows)
        ends = list(itertools.accumulate(map(len, moves)))
        return b"".join(moves), [0, *ends][: len(ends)], ends


@contextlib.contextmanager
def explaining_damage() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise _bomb() from None
    except (pa.ArrowException, duckdb.Error, OSError, UnicodeError) as error:
        if getattr(error, "errno", None):  # the disk's fault, not the file's
            raise
        cause = str(error).splitlines()[0][:200]
        raise DamageError(
            f"is a Parquet file that cannot be read ({cause}). Download it again."
        ) from None


def has_movetext(path: Path) -> bool:
    """True also for a damaged file, so that a scan says what is wrong with it."""
    try:
        return MOVETEXT in map(str.lower, pq.read_schema(path).names)
    except (pa.ArrowException, OSError):
        return True


def parquet_batches(path: Path, first_row: int) -> Iterator[tuple[int, float, ParquetGames]]:
    """From that row on: each batch with its first row, and the share of the file up to its end."""
    with pq.ParquetFile(path) as plain:
        metadata, names = plain.metadata, plain.schema_arrow.names
        moves = next((name for name in names if name.lower() == MOVETEXT), None)
        tags = [f.name for f in plain.schema_arrow if f.name != moves and _is_tag(f)]
        if not (moves and tags):
            raise DamageError(
                "is Parquet, but not of games. It needs a `movetext` column and a column for each "
                "tag, as Lichess's datasets have."
            )
        if metadata.num_rows > max(FLOOD_GAMES, path.stat().st_size):
            raise _bomb()
        with (
            pq.ParquetFile(path, metadata=metadata, read_dictionary=tags) as packed,
            open_database(threads=1, memory_limit=_MEMORY_LIMIT, temp_directory="") as database,
        ):
            database.execute("SET parquet_metadata_cache = true")
            end = 0
            for group in range(metadata.num_row_groups):
                start, end = end, end + metadata.row_group(group).num_rows
                if end <= max(first_row, start):
                    continue
                size = _checked_size(metadata.row_group(group))
                rows = min(max(_BATCH_BYTES * (end - start) // size, 1), _BATCH_ROWS)
                file = packed if size <= _SMALL_GROUP_BYTES else plain
                for batch in file.iter_batches(rows, [group], tags, use_threads=False):
                    first, start = max(first_row, start), start + len(batch)
                    if first < start:
                        read = functools.partial(_read_moves, database, path, first)
                        games = ParquetGames(batch.slice(first - start + len(batch)), read)
                        yield first, start / metadata.num_rows, games


def _read_moves(
    database: duckdb.DuckDBPyConnection, path: Path, first: int, rows: Integers
) -> list[bytes]:
    """With DuckDB, which unlike pyarrow skips the pages that hold none of the rows."""
    if not len(rows):
        return []
    span = np.arange(rows[0], rows[-1] + 1)
    read = span if len(rows) > _FEW_ROWS else rows
    query = render_sql(
        "pipeline/ingest/movetext.sql",
        path=glob.escape(str(path)),
        rows=(read + first).tolist(),
        is_span=read is span,
        limit=MAX_GAME_BYTES + 1,
    )
    moves, size, result = list[bytes](), 0, database.execute(query)
    while some := [text for (text,) in result.fetchmany(_FEW_ROWS // 10)]:
        moves += some
        if (size := size + sum(map(len, some))) > _MAX_MOVETEXT_BYTES:
            raise _bomb()
    if len(moves) != len(read):
        raise duckdb.InvalidInputException("its columns differ in length")
    return [moves[at] for at in np.searchsorted(read, rows).tolist()]


def _checked_size(group: pq.RowGroupMetaData) -> int:
    """Its bytes when decompressed."""
    columns = [group.column(number) for number in range(group.num_columns)]
    size: int = sum(column.total_uncompressed_size for column in columns)
    if size > max(
        _SMALL_GROUP_BYTES, MAX_EXPANSION * sum(c.total_compressed_size for c in columns)
    ):
        raise _bomb()
    return max(size, 1)


def _bomb() -> DamageError:
    return DamageError("expands to far more than real games do, like a decompression bomb.")


def _is_tag(field: pa.Field) -> bool:
    return bool(_TAG_NAME.fullmatch(field.name)) and not pa.types.is_nested(field.type)


def _as_text(name: str, values: pa.Array) -> pa.Array:
    """As PGN writes the tag."""
    if pa.types.is_dictionary(values.type):
        return _as_text(name, values.dictionary).take(values.indices)
    if pa.types.is_date(values.type) or pa.types.is_timestamp(values.type):
        return pc.replace_substring(
            values.cast(pa.date32(), safe=False).cast(pa.string()), "-", "."
        )
    if name == "utctime" and pa.types.is_integer(values.type):
        values = values.cast(pa.int32()).cast(pa.time32("s"))
    if pa.types.is_time(values.type):
        values = values.cast(pa.time32("s"), safe=False)
    texts = values.cast(pa.string())
    if name.endswith("ratingdiff"):
        return pc.replace_substring_regex(texts, r"^(\d)", r"+\1")
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > MAX_TAG_CHARACTERS:
        texts = pc.utf8_slice_codeunits(texts, 0, MAX_TAG_CHARACTERS + 1)  # enough to be refused
    return texts
