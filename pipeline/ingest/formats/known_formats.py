"""The input formats. A dump that none of them recognises is read as PGN."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from plymill.base.textfile import decode_text
from plymill.pipeline.ingest.formats import csv_games, csv_header, json_games
from plymill.pipeline.ingest.formats.input_format import (
    ConvertedFormat,
    InputFormat,
    TableFormat,
    TableInput,
)
from plymill.pipeline.ingest.formats.table_games import TableBatch

Format = TypeVar("Format", bound=InputFormat)

_HEAD_BYTES = 2**16


def _head_of(path: Path) -> bytes:
    """The start of a text file, as UTF-8."""
    with path.open("rb") as stream:
        return decode_text(stream.read(_HEAD_BYTES)).encode()


# `parquet_games` is imported on first use, because it loads DuckDB.
def _parquet_holds_games(path: Path) -> bool:
    from plymill.pipeline.ingest.formats import parquet_games

    return parquet_games.has_moves(path)


@contextmanager
def _open_parquet(table: TableInput) -> Iterator[Iterator[TableBatch]]:
    from plymill.pipeline.ingest.formats import parquet_games

    with table.as_file() as path, parquet_games.explaining_damage():
        yield parquet_games.parquet_batches(path, table.first_row, table.stored_bytes)


@contextmanager
def _open_csv(table: TableInput) -> Iterator[Iterator[TableBatch]]:
    header = csv_header.find_header(table.head, table.name)
    assert header is not None  # it was recognised by its header
    yield csv_games.csv_batches(table.chunks, header, table.first_row, table.name)


PARQUET = TableFormat(
    recognises=lambda head, _: head.startswith(b"PAR1"),
    suffixes=(".parquet",),
    holds_games=_parquet_holds_games,
    is_binary=True,
    open_batches=_open_parquet,
)
JSON = ConvertedFormat(
    recognises=lambda head, _: json_games.is_json(head),
    suffixes=(".json", ".ndjson", ".jsonl"),
    holds_games=lambda path: json_games.holds_games(_head_of(path)),
    to_pgn=json_games.pgn_of,
)
CSV = TableFormat(
    recognises=lambda head, name: csv_header.find_header(head, name) is not None,
    suffixes=(".csv", ".tsv"),
    holds_games=lambda path: csv_header.has_moves(_head_of(path), path.name),
    is_taken_by_name=False,  # too many CSV files hold something else
    open_batches=_open_csv,
)

FORMATS: tuple[InputFormat, ...] = (PARQUET, JSON, CSV)

BINARY_FORMATS = [each for each in FORMATS if each.is_binary]
CONVERTED_FORMATS = [each for each in FORMATS if isinstance(each, ConvertedFormat)]
TABLE_FORMATS = [each for each in FORMATS if isinstance(each, TableFormat)]


def recognise(formats: Sequence[Format], head: bytes, name: str) -> Format | None:
    """The first of these formats that a dump is in, given its first bytes and its name."""
    return next((each for each in formats if each.recognises(head, name)), None)
