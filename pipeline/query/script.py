"""The SQL script that defines every table, view and macro over a snapshot of a lake."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import pyarrow as pa
from chess.polyglot import POLYGLOT_RANDOM_ARRAY

from plymill.pipeline.grading.book.book import Book
from plymill.pipeline.grading.book.openings import Openings
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES
from plymill.pipeline.grading.macros import macro_script, quoted, read_sql, render_sql
from plymill.pipeline.pgn.terminations import KINDS
from plymill.pipeline.query.layers import layer_rows
from plymill.pipeline.query.provenance import analysis_rows, design_rows, method_rows, run_rows
from plymill.pipeline.query.snapshot import Snapshot
from plymill.schemas.layers import LAYER_TABLES
from plymill.schemas.method import Method
from plymill.schemas.scores import (
    BOOK_PLIES,
    METHOD_PHASES,
    METHOD_SCORES,
    OPENING_NAMES,
    PLAYER_GAMES,
    STRENGTHS,
)
from plymill.schemas.tables import GAMES, PLIES, REJECTS, RUN_GAMES, RUN_WEIGHTS

# A layer's table joins this list to become `stored.NAME`, and its views join VIEW_FILES.
STORED_TABLES = {
    "games": GAMES,
    "plies": PLIES,
    "run_games": RUN_GAMES,
    "run_weights": RUN_WEIGHTS,
    "rejects": REJECTS,
    **LAYER_TABLES,
}
VIEW_FILES = ("views", "errors", "positions")

_ZOBRIST_KEYS = f"CREATE MACRO _zobrist_keys() AS '{POLYGLOT_RANDOM_ARRAY}'::UBIGINT[];"

_DERIVED_TABLES = {
    "player_games": PLAYER_GAMES,
    "book_plies": BOOK_PLIES,
    "method_scores": METHOD_SCORES,
    "method_phases": METHOD_PHASES,
    "strengths": STRENGTHS,
    "opening_names": OPENING_NAMES,
}


@dataclass(frozen=True)
class Scope:
    """What a connection sees."""

    snapshot: Snapshot
    methods: Sequence[Method]
    book: Book | None = None
    openings: Openings | None = None

    @property
    def tables(self) -> list[str]:
        """Those of the schema `stored` that depend on no method of the user's."""
        optional = {"book_plies": self.book, "opening_names": self.openings}
        return [
            *STORED_TABLES,
            "player_games",
            *(name for name, given in optional.items() if given),
        ]


def view_script(scope: Scope, *, stored_scores: bool = True) -> str:
    """It reads the files that `_files(table, method)` lists, which the caller defines.

    Unless `stored_scores`, `method_scores` and `method_phases` are computed as they are read.
    """
    snapshot = scope.snapshot
    statements = ["CREATE SCHEMA stored;", _termination_macro(), _ZOBRIST_KEYS]
    for table in scope.tables:
        statements.append(_view(f"stored.{table}", _scan(snapshot, table, "''")))
    statements += [
        _view("stored.marked", read_sql("other_book") if scope.book else "FROM stored.plies"),
        _view("stored.steps", "FROM _steps('stored.games', 'stored.marked')"),
        _view("stored.bounded", "FROM _bounded('stored.steps', 'stored.plies')"),
    ]
    for table, by_phase, unwanted in [
        ("method_scores", "false", " EXCLUDE (lichess_phase)"),
        ("method_phases", "true", ""),
    ]:
        scores = f"_side_scores('stored.games', 'stored.bounded', name, {by_phase})"
        live = f"SELECT *{unwanted} FROM {scores}"
        query = _scan(snapshot, table, "name") if stored_scores else live
        statements.append(f"CREATE MACRO stored.{table}(name) AS TABLE\n{query};")
    query = (
        _scan(snapshot, "strengths", "name")
        if stored_scores
        else "FROM _strengths('stored.steps', name)"
    )
    statements.append(f"CREATE MACRO stored.strengths(name) AS TABLE\n{query};")
    own = [method for method in scope.methods if method.name not in BUILT_IN_NAMES]
    statements += [
        render_sql("schemas/sql/extended.sql", methods=own, has_openings=bool(scope.openings)),
        _view("analyses", _literal(analysis_rows(snapshot))),
        _view("runs", _literal(run_rows(snapshot))),
        _view("stored.run_designs", _literal(design_rows(snapshot))),
        _view("layers", _literal(layer_rows(snapshot))),
        _view("methods", _literal(method_rows(scope.methods))),
    ]
    sources = "\n\n".join(statements) + "\n"
    return "\n".join([macro_script(scope.methods), sources, *map(read_sql, VIEW_FILES)])


def _termination_macro() -> str:
    cases = (
        f"WHEN regexp_matches(tag, {quoted(text)}) THEN '{kind}'" for kind, text in KINDS.items()
    )
    return f"CREATE MACRO _termination_kind(tag) AS CASE {' '.join(cases)} END;"


def _view(name: str, query: str) -> str:
    return f"CREATE VIEW {name} WITH (defer_binding) AS\n{query.strip()};"


def _scan(snapshot: Snapshot, table: str, method: str) -> str:
    if not snapshot.has(table if table in STORED_TABLES else "games"):
        return _literal((STORED_TABLES | _DERIVED_TABLES)[table].empty_table())
    # With hive detection on, a parent folder named `month=1` would override that column.
    scan = f"FROM read_parquet(_files('{table}', {method}), hive_partitioning = false)"
    if snapshot.is_narrowed_to_runs and table not in ("run_games", "run_weights", "rejects"):
        key = "analysis, game_id" if len(snapshot.analyses) > 1 else "game_id"
        return f"{scan}\nWHERE ({key}) IN (SELECT {key} FROM stored.run_games)"
    return scan


def _literal(rows: pa.Table) -> str:
    """A query that gives `rows`, with their types even if there are none."""
    fields = ", ".join(f'"{field.name}" {sql_type(field.type)}' for field in rows.schema)
    text = msgspec.json.encode(rows.to_pylist(maps_as_pydicts="strict")).decode()
    return f"SELECT unnest({quoted(text)}::JSON::STRUCT({fields})[], max_depth := 2)"


def sql_type(kind: pa.DataType) -> str:
    if pa.types.is_map(kind):
        return f"MAP({sql_type(kind.key_type)}, {sql_type(kind.item_type)})"
    if pa.types.is_list(kind):
        return f"{sql_type(kind.value_type)}[]"
    if pa.types.is_struct(kind):
        return f"STRUCT({', '.join(f'{field.name} {sql_type(field.type)}' for field in kind)})"
    return _SQL_TYPES[kind]


_SQL_TYPES = {
    pa.string(): "VARCHAR",
    pa.bool_(): "BOOLEAN",
    pa.int32(): "INTEGER",
    pa.int64(): "BIGINT",
    pa.uint64(): "UBIGINT",
    pa.float32(): "FLOAT",
    pa.float64(): "DOUBLE",
    pa.date32(): "DATE",
    pa.time32("ms"): "TIME",
    pa.timestamp("us"): "TIMESTAMP",
}
