"""Running the methods' SQL over games that are in memory, on one thread."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.methods.macros import macro_script, open_database, read_sql
from plymill.schemas.method import Method


@functools.lru_cache(maxsize=2)
def _database(methods: tuple[Method, ...], _process: int) -> duckdb.DuckDBPyConnection:
    """Kept per process, since a forked child cannot use its parent's."""
    database = open_database(threads=1, temp_directory="")
    database.execute(macro_script(methods))
    return database


def game_numbers(games: pa.Table, plies: pa.Table) -> pa.ChunkedArray:
    """For each ply, the row of its game."""
    return pc.index_in(plies["game_id"], value_set=games["game_id"].combine_chunks())


@contextmanager
def batch_of(
    games: pa.Table, plies: pa.Table, methods: tuple[Method, ...]
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection with the tables `games` and `steps`, for games of one analysis.

    In both, `game_id` is the game's row in `games`: numbers sort three times as fast as text.
    """
    with _database(methods, os.getpid()).cursor() as cursor:
        cursor.register("games", _numbered(games, pa.array(np.arange(len(games), dtype=np.int32))))
        cursor.register("plies", _numbered(plies, game_numbers(games, plies)))
        cursor.execute(read_sql("batch"))
        yield cursor


def _numbered(rows: pa.Table, numbers: pa.Array | pa.ChunkedArray) -> pa.Table:
    return (
        rows.drop_columns(["analysis", "game_id"])
        .append_column("analysis", pa.array(np.zeros(len(rows), np.int8)))
        .append_column("game_id", numbers)
        .append_column("_row", pa.array(np.arange(len(rows), dtype=np.int32)))
    )
