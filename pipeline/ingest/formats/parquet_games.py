"""Reading Parquet with a row for each game."""

import contextlib
import functools
import glob
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from plymill.base.database import open_database
from plymill.base.sqltext import render_sql
from plymill.pipeline.ingest.dump_errors import DamageError
from plymill.pipeline.ingest.formats.table_checks import TableChecks
from plymill.pipeline.ingest.formats.table_columns import Layout, layout_of, moves_column
from plymill.pipeline.ingest.formats.table_games import (
    BadRow,
    Moves,
    TableBatch,
    TableBatches,
    table_games,
)
from plymill.pipeline.pgn.limits import FLOOD_GAMES, MAX_EXPANSION, MAX_GAME_BYTES, MIB
from plymill.pipeline.pgn.lines import Integers

_BATCH_ROWS, _BATCH_BYTES = 16_384, 24 * MIB
# A small row group is read as dictionaries, since one long value could stand for all of its rows.
_SMALL_GROUP_BYTES = 8 * MIB
_MAX_MOVETEXT_BYTES = 256 * MIB  # of a batch
_FEW_ROWS = 500  # up to this many rows are listed in the query; more are read as a range
_MEMORY_LIMIT = "500MB"


@contextlib.contextmanager
def explaining_damage() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise _bomb() from None
    except (pa.ArrowException, duckdb.Error, OSError, UnicodeError) as error:
        if getattr(error, "errno", None):  # a failure of the disk, not damage in the file
            raise
        cause = str(error).splitlines()[0][:200]
        raise DamageError(
            f"is a Parquet file that cannot be read ({cause}). Download it again."
        ) from None


def has_moves(file: IO[bytes]) -> bool:
    """Whether it has a column of moves. True also for a damaged file, so that a scan reports it."""
    try:
        schema = pq.read_schema(file)
    except (pa.ArrowException, OSError):
        return True
    column = moves_column(schema.names)
    return column is not None and not pa.types.is_integer(schema.types[column])


def parquet_batches(path: Path, first_row: int, stored_bytes: int, dump_name: str) -> TableBatches:
    """The rows from `first_row` on."""
    with pq.ParquetFile(path) as plain:
        metadata, layout = plain.metadata, _layout(plain.schema_arrow)
        names = [layout.names[at] for at in layout.tags.values()]
        if metadata.num_rows > max(FLOOD_GAMES, path.stat().st_size):
            raise _bomb()
        with (
            pq.ParquetFile(path, metadata=metadata, read_dictionary=names) as packed,
            open_database(threads=1, memory_limit=_MEMORY_LIMIT, temp_directory="") as database,
        ):
            database.execute("SET parquet_metadata_cache = true")
            end, checks = 0, TableChecks(layout, dump_name)
            for group in range(metadata.num_row_groups):
                start, end = end, end + metadata.row_group(group).num_rows
                if end <= max(first_row, start):
                    continue
                size = _checked_size(metadata.row_group(group))
                rows = min(max(_BATCH_BYTES * (end - start) // size, 1), _BATCH_ROWS)
                file = packed if size <= _SMALL_GROUP_BYTES else plain
                for batch in file.iter_batches(rows, [group], names, use_threads=False):
                    first, start = max(first_row, start), start + len(batch)
                    if first < start:
                        read = functools.partial(_read_moves, database, path, layout, first)
                        wanted = batch.slice(first - start + len(batch))
                        columns = {tag: wanted[layout.names[at]] for tag, at in layout.tags.items()}
                        if not first:
                            checks.require_moves(read, start)
                        checks.warn(columns)
                        games = table_games(layout, columns, start - first, read, is_csv=False)
                        yield TableBatch(first, stored_bytes * start // metadata.num_rows, games)
    return end


def _layout(schema: pa.Schema) -> Layout:
    layout = layout_of(schema.names)
    moves = schema.field(layout.moves)
    is_list = pa.types.is_list(moves.type) or pa.types.is_large_list(moves.type)
    if pa.types.is_nested(moves.type) and not (is_list and _is_text(moves.type.value_type)):
        raise DamageError(
            f"has a column `{moves.name}` of the type {moves.type}. Write the moves as text."
        )
    is_flat = [not pa.types.is_nested(field.type) for field in schema]
    return replace(layout, tags={tag: at for tag, at in layout.tags.items() if is_flat[at]})


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _read_moves(
    database: duckdb.DuckDBPyConnection, path: Path, layout: Layout, first: int, rows: Integers
) -> list[Moves]:
    """Read the moves of some rows.

    DuckDB does it, since unlike pyarrow it skips the pages that hold none of them.
    """
    if not len(rows):
        return []
    span = np.arange(rows[0], rows[-1] + 1)
    read = span if len(rows) > _FEW_ROWS else rows
    query = render_sql(
        "pipeline/ingest/formats/parquet_moves.sql",
        path=glob.escape(str(path)),
        column=layout.moves + 1,
        rows=(read + first).tolist(),
        is_span=read is span,
        limit=MAX_GAME_BYTES + 1,
    )
    moves, size, result = list[bytes | None](), 0, database.execute(query)
    while some := [text for (text,) in result.fetchmany(_FEW_ROWS // 10)]:
        moves += some
        if (size := size + sum(map(len, filter(None, some)))) > _MAX_MOVETEXT_BYTES:
            raise _bomb()
    if len(moves) != len(read):
        raise duckdb.InvalidInputException("its columns differ in length")
    missing = BadRow(f"its `{layout.names[layout.moves]}` is NULL")
    wanted = (moves[at] for at in np.searchsorted(read, rows).tolist())
    return [missing if text is None else text for text in wanted]


def _checked_size(group: pq.RowGroupMetaData) -> int:
    """The row group's size in bytes when decompressed."""
    columns = [group.column(number) for number in range(group.num_columns)]
    size: int = sum(column.total_uncompressed_size for column in columns)
    if size > max(
        _SMALL_GROUP_BYTES, MAX_EXPANSION * sum(c.total_compressed_size for c in columns)
    ):
        raise _bomb()
    return max(size, 1)


def _bomb() -> DamageError:
    return DamageError("expands to far more than real games do, like a decompression bomb.")
