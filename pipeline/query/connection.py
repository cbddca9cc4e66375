"""A DuckDB connection over a lake, or the same definitions as a script for the DuckDB shell."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import chess
import duckdb
from duckdb.func import FunctionNullHandling, PythonUDFType

from plymill.base.database import open_database, spill_folder
from plymill.base.errors import PlymillError, UsageError
from plymill.base.sqltext import quoted, read_sql
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.query.definitions import needed_statements
from plymill.pipeline.query.functions import Functions
from plymill.pipeline.query.game_lookup import LOOKED_UP, GameLookup
from plymill.pipeline.query.metrics import layers_of, metrics_script
from plymill.pipeline.query.move_lookup import MoveLookup
from plymill.pipeline.query.paths import Paths
from plymill.pipeline.query.pooling import require_apart
from plymill.pipeline.query.provenance import night_rows
from plymill.pipeline.query.scope import METHOD_TABLES, Scope
from plymill.pipeline.query.script import as_json, snapshot_script, sql_type, view_script
from plymill.pipeline.query.weight_lookup import WeightLookup
from plymill.schemas.layers import LAYER_COLUMNS

Result = TypeVar("Result")


def open_connection(
    scope: Scope, memory_limit: str | None = None, temp_directory: Path | None = None
) -> duckdb.DuckDBPyConnection:
    connection = open_database(temp_directory=spill_folder(temp_directory))
    connection.execute("SET GLOBAL parquet_metadata_cache = true")  # a lake's files never change
    if memory_limit:
        try:
            connection.execute("SET memory_limit = ?", [memory_limit])
        except duckdb.Error as error:
            raise UsageError(
                f"'{memory_limit}' is not a valid memory limit. Write it like 2GB."
            ) from error
    lake = scope.snapshot.lake
    sizes = {path: file.size for path, file in lake.state.files.items()}
    if filesystem := lake.store.filesystem(sizes):
        connection.register_filesystem(filesystem)
    _define_snapshot_functions(connection, scope)
    functions = Functions(connection, "general")
    functions.define(
        "_replay",
        _replay,
        ["VARCHAR", "VARCHAR", "VARCHAR", "INTEGER"],
        "VARCHAR",
        null_handling=FunctionNullHandling.SPECIAL,
    )
    functions.define(
        "_nights", lambda: as_json(night_rows(scope.snapshot)), [], "VARCHAR", side_effects=True
    )
    script = view_script(scope) + read_sql("fen_at")
    if scope.only_for:
        script = "".join(needed_statements(script, scope.only_for))
    connection.execute(script)
    if scope.metrics:
        connection.execute(metrics_script(connection, scope))
    return connection


def move_connection(connection: duckdb.DuckDBPyConnection, scope: Scope) -> None:
    """Show another snapshot of the lake, under the same methods, book and openings."""
    connection.remove_function("_files")
    connection.remove_function("_require_apart")
    connection.remove_function("_sample_weight")
    connection.remove_function("_listed_id")
    connection.remove_function("_has_listed")
    connection.remove_function("_players_called")
    for name in LOOKED_UP.names:
        connection.remove_function(f"_game_{name}")
    for _, column in LAYER_COLUMNS:
        connection.remove_function(f"_layer_{column.name}")
    _define_snapshot_functions(connection, scope)
    if scope.only_for:
        needed = needed_statements(view_script(scope), scope.only_for)
        connection.execute("".join(each for each in needed if each.startswith("CREATE OR REPLACE")))
    else:
        connection.execute(snapshot_script(scope))


def _define_snapshot_functions(connection: duckdb.DuckDBPyConnection, scope: Scope) -> None:
    functions, paths = Functions(connection, "snapshot"), Paths(scope)
    functions.define("_files", paths.of_group)
    games = GameLookup(scope.snapshot, paths.part_of)
    for field in LOOKED_UP:
        functions.define(
            f"_game_{field.name}",
            games.function(field.name),
            ["VARCHAR", "UBIGINT"],
            sql_type(field.type),
            type=PythonUDFType.ARROW,
            null_handling=FunctionNullHandling.SPECIAL,
        )
    layers = MoveLookup(scope.snapshot, paths.part_of)
    for _, column in LAYER_COLUMNS:
        functions.define(
            f"_layer_{column.name}",
            layers.function(column),
            ["VARCHAR", "VARCHAR", "INTEGER"],
            sql_type(column.field.type),
            type=PythonUDFType.ARROW,
            null_handling=FunctionNullHandling.SPECIAL,
            side_effects=True,  # or DuckDB would call it again for each mention in a filter
        )
    functions.define("_has_listed", scope.players.has_listed)
    functions.define(
        "_listed_id",
        scope.players.listed_ids,
        ["UBIGINT"],
        "VARCHAR",
        type=PythonUDFType.ARROW,
        null_handling=FunctionNullHandling.SPECIAL,
    )
    functions.define("_players_called", scope.players.players_called, ["VARCHAR[]"], "VARCHAR[]")
    analyses = [analysis.name for analysis in scope.snapshot.analyses]
    functions.define(
        "_require_apart",
        lambda statement, views: require_apart(analyses, statement, views),
        ["VARCHAR", "MAP(VARCHAR, VARCHAR)"],
        "BOOLEAN",
    )
    settings = "SELECT current_setting('memory_limit'), current_setting('temp_directory')"
    [(memory_limit, spill_path)] = connection.sql(settings).fetchall()
    lookup = WeightLookup(lambda: open_connection(scope, memory_limit, Path(spill_path).parent))
    functions.define(
        "_sample_weight",
        lookup.weights_of,
        ["UBIGINT"],
        "DOUBLE",
        type=PythonUDFType.ARROW,
        null_handling=FunctionNullHandling.SPECIAL,
    )


def watch_layers(connection: duckdb.DuckDBPyConnection) -> set[str]:
    """A set to which DuckDB adds the kinds of layer that a statement reads, as it plans it.

    So it also sees through the user's own views, and into COPY and CREATE TABLE, which DuckDB's
    functions for parsing SQL do not.
    """
    kinds: set[str] = set()

    def note(kind: str) -> bool:
        kinds.add(kind)
        return True

    Functions(connection, "watching").define("_note_layer", note)
    connection.execute("CREATE OR REPLACE MACRO _needs_layer(kind) AS _note_layer(kind)")
    return kinds


def on_newest_snapshot(
    lake: Lake,
    open_scope: Callable[[], Scope],
    memory_limit: str,
    action: Callable[[duckdb.DuckDBPyConnection], Result],
) -> Result:
    """Run `action` on a new connection, and again if a commit takes a file from under it."""
    while True:
        lake.refresh()
        scope = open_scope()
        try:
            return action(open_connection(scope, memory_limit))
        except (duckdb.Error, PlymillError):
            if not scope.snapshot.why_stale():
                raise


def shell_script(scope: Scope) -> str:
    """The definitions with the lake's present files written in, so that they need no Python."""
    snapshot, paths, lists = scope.snapshot, Paths(scope), []
    for name in scope.sources:
        for number, group in enumerate([] if name in METHOD_TABLES else paths.of_groups(name)):
            listed = ",".join(f"\n        {quoted(path)}" for path in group)
            lists.append(f"\n    WHEN '{name} {number}' THEN [{listed}\n    ]")
    if snapshot.has_unstored_layers:
        raise PlymillError(
            "The script needs derived rows that this read-only lake does not hold yet. "
            "Run the same command once with the right to write to the lake."
        )
    body = f"CASE source || ' ' || number{''.join(lists)}\nEND" if lists else "NULL"
    return (
        "-- plymill's views and macros. Load them with: duckdb -init THIS_FILE\n"
        f"-- They read the lake as of commit {snapshot.lake.state.number}. "
        "After `plymill grade` or `compact`, write the script again.\n\n"
        f"CREATE MACRO _files(source, method, number) AS {body};\n\n"
        + view_script(scope, for_shell=True)
        + _shell_metrics(scope)
    )


def _shell_metrics(scope: Scope) -> str:
    if not scope.metrics:
        return ""
    with open_connection(scope) as connection:
        script = f"\n\n{metrics_script(connection, scope)}\n"
    # A statement that reads such a metric need not name a layer's column.
    reads_layers = layers_of(scope.metrics, scope.snapshot)
    return script + ("SET VARIABLE join_layers = true;\n" if reads_layers else "")


def _replay(start_fen: str | None, variant: str | None, line: str, ply: int | None) -> str | None:
    moves = line.split()
    if ply is None or not 0 <= ply <= len(moves):
        return None
    board = chess.Board(start_fen or chess.STARTING_FEN, chess960=variant == "chess960")
    for uci in moves[:ply]:
        board.push(chess.Move.from_uci(uci))
    return board.fen()
