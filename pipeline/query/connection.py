"""A DuckDB connection over a lake, or the same definitions as a script for the DuckDB shell."""

import glob
from pathlib import Path

import chess
import duckdb
from duckdb.func import FunctionNullHandling

from plymill.base.errors import PlymillError, UsageError
from plymill.pipeline.grading.catalog import find_method
from plymill.pipeline.grading.macros import open_database, quoted, read_sql, spill_folder
from plymill.pipeline.query import derived
from plymill.pipeline.query.script import STORED_TABLES, Scope, view_script


def open_connection(
    scope: Scope, memory_limit: str | None = None, temp_directory: Path | None = None
) -> duckdb.DuckDBPyConnection:
    connection = open_database(temp_directory=spill_folder(temp_directory))
    connection.execute("SET GLOBAL parquet_metadata_cache = true")  # a lake's files never change
    if memory_limit:
        try:
            connection.execute("SET memory_limit = ?", [memory_limit])
        except duckdb.Error as error:
            raise UsageError(f"'{memory_limit}' is no memory limit. Write it like 2GB.") from error
    if filesystem := scope.snapshot.lake.store.filesystem():
        connection.register_filesystem(filesystem)

    # DuckDB calls this whenever it binds a view: the moment to notice a compaction.
    def files(table: str, method: str) -> list[str]:
        return _files(scope, table, method)

    connection.create_function("_files", files)
    connection.create_function(
        "_replay",
        _replay,
        ["VARCHAR", "VARCHAR", "VARCHAR", "INTEGER"],
        "VARCHAR",
        null_handling=FunctionNullHandling.SPECIAL,
    )
    connection.execute(view_script(scope) + read_sql("fen_at"))
    return connection


def shell_script(scope: Scope) -> str:
    """The definitions with the lake's present files written in, so that they need no Python."""
    snapshot = scope.snapshot
    lists = []
    for table in scope.tables:
        paths = ",".join(f"\n        {quoted(path)}" for path in _files(scope, table, ""))
        lists.append(f"\n    WHEN '{table}' THEN [{paths}\n    ]::VARCHAR[]")
    if snapshot.has_unstored_layers:
        raise PlymillError(
            "The script needs derived rows that this read-only lake does not hold yet. "
            "Run the same command once with the right to write to the lake."
        )
    return (
        "-- plymill's views and macros. Load them with: duckdb -init THIS_FILE\n"
        f"-- They read the lake as of commit {snapshot.lake.state.number}. "
        "After `plymill grade` or `compact`, write the script again.\n\n"
        f"CREATE MACRO _files(table_name, method_name) AS CASE table_name{''.join(lists)}\nEND;\n\n"
        + view_script(scope, stored_scores=False)
    )


def _files(scope: Scope, table: str, method: str) -> list[str]:
    snapshot, book = scope.snapshot, scope.book
    if table in STORED_TABLES:
        paths = snapshot.paths(table)
    elif table == "player_games":
        paths = snapshot.derived_paths(derived.built_in_scores(book))
    elif table == "book_plies" and book:
        paths = snapshot.derived_paths(derived.book_lengths(book))
    elif table == "opening_names" and scope.openings:
        paths = snapshot.derived_paths(derived.opening_names(scope.openings))
    elif table == "strengths":
        paths = snapshot.derived_paths(derived.strengths(find_method(method, scope.methods), book))
    else:
        chosen, by_phase = find_method(method, scope.methods), table == "method_phases"
        paths = snapshot.derived_paths(derived.method_scores(chosen, book, by_phase=by_phase))
    # DuckDB takes every path as a pattern; the S3 file system takes none as one.
    return [path if "://" in path else glob.escape(path) for path in paths]


def _replay(start_fen: str | None, variant: str | None, line: str, ply: int | None) -> str | None:
    moves = line.split()
    if ply is None or not 0 <= ply <= len(moves):
        return None
    board = chess.Board(start_fen or chess.STARTING_FEN, chess960=variant == "chess960")
    for uci in moves[:ply]:
        board.push(chess.Move.from_uci(uci))
    return board.fen()
