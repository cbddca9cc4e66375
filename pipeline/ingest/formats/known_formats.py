"""The input formats. A dump that none of them recognises is read as PGN."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, TypeVar

from plymill.base.textfile import decode_text
from plymill.pipeline.ingest.formats import csv_games, csv_header, json_games
from plymill.pipeline.ingest.formats.input_format import (
    ConvertedFormat,
    InputFormat,
    TableFormat,
    TableInput,
)
from plymill.pipeline.ingest.formats.table_games import TableBatches

Format = TypeVar("Format", bound=InputFormat)

_HEAD_BYTES = 2**16


def _head_of(file: IO[bytes]) -> bytes:
    """The start of a text file, as UTF-8."""
    return decode_text(file.read(_HEAD_BYTES)).encode()


# `parquet_games` is imported on first use, because it loads DuckDB.
def _parquet_holds_games(file: IO[bytes], _name: str) -> bool:
    from plymill.pipeline.ingest.formats import parquet_games

    return parquet_games.has_moves(file)


@contextmanager
def _open_parquet(table: TableInput) -> Iterator[TableBatches]:
    from plymill.pipeline.ingest.formats import parquet_games

    with table.as_file() as path, parquet_games.explaining_damage():
        yield parquet_games.parquet_batches(path, table.first_row, table.stored_bytes, table.name)


@contextmanager
def _open_csv(table: TableInput) -> Iterator[TableBatches]:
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
    holds_games=lambda file, _: json_games.holds_games(_head_of(file)),
    to_pgn=json_games.pgn_of,
)
CSV = TableFormat(
    recognises=lambda head, name: csv_header.find_header(head, name) is not None,
    suffixes=(".csv", ".tsv"),
    holds_games=lambda file, name: csv_header.has_moves(_head_of(file), name),
    is_taken_by_name=False,  # too many CSV files hold something else
    open_batches=_open_csv,
)

FORMATS: tuple[InputFormat, ...] = (PARQUET, JSON, CSV)

BINARY_FORMATS = [each for each in FORMATS if each.is_binary]
CONVERTED_FORMATS = [each for each in FORMATS if isinstance(each, ConvertedFormat)]
TABLE_FORMATS = [each for each in FORMATS if isinstance(each, TableFormat)]
FORMAT_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}


def format_by_name(name: str) -> InputFormat | None:
    return FORMAT_BY_SUFFIX.get(PurePosixPath(name).suffix.lower())


def recognise(formats: Sequence[Format], head: bytes, name: str) -> Format | None:
    """The first of these formats that a dump is in, given its first bytes and its name."""
    return next((each for each in formats if each.recognises(head, name)), None)
