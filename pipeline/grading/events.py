"""Running schemas/sql/events.sql on games that are in memory."""

import functools
import os

import duckdb
import pyarrow as pa

from plymill.base.database import open_database
from plymill.base.sqltext import read_sql

# The columns of `games` that the SQL reads.
SOURCE_COLUMNS = (
    *("game_id", "month", "event", "url", "tags", "variant"),
    *("white", "black", "white_title", "black_title"),
)


def with_events(games: pa.Table, columns: str) -> pa.Table:
    """Select `columns`, which may be any of EVENT_COLUMNS, for each of `games` in order."""
    return ask(games, f"SELECT {columns} FROM _with_events('games')")


def ask(games: pa.Table, query: str) -> pa.Table:
    """Run a query on the table `games`. It can use the macros of events.sql."""
    with _database(os.getpid()).cursor() as cursor:
        cursor.register("games", games)
        return cursor.sql(query).to_arrow_table()


@functools.cache
def _database(process: int) -> duckdb.DuckDBPyConnection:
    """One is kept for each process, since a forked child cannot use its parent's."""
    return open_database(threads=1).execute(read_sql("events"))
