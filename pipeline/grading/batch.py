"""Running the methods' SQL over games that are in memory, on one thread."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import duckdb
import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.database import open_database
from plymill.base.sqltext import read_sql
from plymill.pipeline.grading.catalog import built_in_methods
from plymill.pipeline.grading.macros import macro_script
from plymill.pipeline.lake.parts import PART_PLIES
from plymill.schemas.method import Method

_GAME_WINDOW = "(PARTITION BY analysis, game_id ORDER BY ply)"
# A batch takes about 300 bytes a ply, and 0.4 s to plan at any size.
# So a batch is as large as a part.
_BATCH_PLIES = PART_PLIES


@functools.lru_cache(maxsize=2)
def _database(methods: tuple[Method, ...], _process: int) -> duckdb.DuckDBPyConnection:
    """Open a database with these methods' macros.

    Each process keeps its own, since a forked child cannot use its parent's.
    """
    lichess = built_in_methods()[0]  # `_steps` measures the stored losses by it
    if all(method.name != lichess.name for method in methods):
        methods = (lichess, *methods)
    database = open_database(threads=1, temp_directory="")
    # A batch is in order already, and an empty window streams at a tenth of the cost of a sort.
    database.execute(macro_script(methods).replace(_GAME_WINDOW, "()") + read_sql("batch"))
    return database


def game_numbers(games: pa.Table, plies: pa.Table) -> npt.NDArray[np.int32]:
    """Return each ply's row in `games`. A game's plies must be adjacent and in order."""
    ply = plies["ply"].to_numpy()
    starts = np.flatnonzero(ply == 1)
    lengths = np.diff(starts, append=len(ply))
    rows = pc.index_in(plies["game_id"].take(starts), value_set=games["game_id"].combine_chunks())
    in_order = lengths.sum() == len(ply) and np.all((np.diff(ply) == 1) | (ply[1:] == 1))
    if rows.null_count or not in_order:
        raise ValueError("plies must follow one another within each game, and have their game")
    return np.repeat(rows.to_numpy(), lengths)


@contextmanager
def batch_of(
    games: pa.Table, plies: pa.Table, methods: tuple[Method, ...]
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection with `games`, `plies` and the views of batch.sql, for games of one analysis.

    There, `game_id` is the game's row in `games`, as numbers join and group faster than text.
    """
    with _database(methods, os.getpid()).cursor() as cursor:
        cursor.register("games", _numbered(games, np.arange(len(games), dtype=np.int32)))
        cursor.register("plies", _numbered(plies, game_numbers(games, plies)))
        yield cursor


class GradingBatch(NamedTuple):
    """Some games, ready to be labelled and scored."""

    games: pa.Table
    steps: pa.Table  # the rows of a view such as `bounded_steps`, in the order of the games' plies
    connection: duckdb.DuckDBPyConnection  # a `batch_of` the games, with those rows as `bounded`


def bounded_batches(
    games: pa.Table, plies: pa.Table, methods: tuple[Method, ...], view: str = "bounded_steps"
) -> Iterator[GradingBatch]:
    """Yield some of `games` at a time, in their order. `view` is the one that gives their steps."""
    numbers = game_numbers(games, plies)
    if np.any(np.diff(numbers) < 0):
        order = np.argsort(numbers, kind="stable")
        plies, numbers = plies.take(order), numbers[order]
    batch_games = len(games) // (len(plies) // _BATCH_PLIES + 1) + 1
    for first in range(0, len(games), batch_games):
        some_games = games.slice(first, batch_games)
        start, end = numbers.searchsorted([first, first + batch_games])
        with batch_of(some_games, plies.slice(start, end - start), methods) as connection:
            steps = _in_order(connection.view(view).to_arrow_table())
            connection.register("bounded", steps)
            yield GradingBatch(some_games, steps, connection)


def _in_order(rows: pa.Table) -> pa.Table:
    """Joins may disturb the order. Each row knows its place, so restoring it needs no sort."""
    found, wanted = rows["_row"].to_numpy(), np.arange(len(rows))
    if np.array_equal(found, wanted):
        return rows
    places = np.empty(len(rows), np.int32)
    places[found] = wanted
    return rows.take(places)


def _numbered(rows: pa.Table, numbers: npt.NDArray[np.int32]) -> pa.Table:
    return (
        rows.drop_columns(["analysis", "game_id"])
        .append_column("analysis", pa.array(np.zeros(len(rows), np.int8)))
        .append_column("game_id", pa.array(numbers))
        .append_column("_row", pa.array(np.arange(len(rows), dtype=np.int32)))
    )
