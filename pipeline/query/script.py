"""The SQL script that defines every table, view and macro over a snapshot of a lake."""

import msgspec
import pyarrow as pa
from chess.polyglot import POLYGLOT_RANDOM_ARRAY

from plymill.base.assets import read_asset
from plymill.base.sqltext import quoted, read_sql, render_sql
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES
from plymill.pipeline.grading.macros import macro_script
from plymill.pipeline.pgn.terminations import KINDS
from plymill.pipeline.query.layers import layer_rows, rated_by_top_moves
from plymill.pipeline.query.provenance import (
    analysis_design_rows,
    analysis_rows,
    design_rows,
    method_rows,
    night_rows,
    reader_rows,
    run_rows,
)
from plymill.pipeline.query.scans import padded_scan_sql, scan_sql
from plymill.pipeline.query.scope import METHOD_TABLES, RUN_TABLES, Scope
from plymill.pipeline.query.weights import has_design
from plymill.schemas.boards import BITBOARDS
from plymill.schemas.layers import LAYER_COLUMNS, WORKER_KINDS, MoveColumn
from plymill.schemas.players import NOBODY, PLACEHOLDERS
from plymill.schemas.provenance import NIGHTS
from plymill.schemas.scores import METHOD_MOVES, MOVES, PLAYERS
from plymill.schemas.tables import MOVE_COLUMNS, PLIES

LAYER_VIEW_FILES = dict.fromkeys(
    kind.views_file for kind in WORKER_KINDS.values() if kind.views_file
)

_ZOBRIST_KEYS = f"CREATE MACRO _zobrist_keys() AS '{POLYGLOT_RANDOM_ARRAY}'::UBIGINT[];"

# For each byte, the number whose hexadecimal digits are its bits, the lowest first.
_HEX_DIGITS = [int(f"{byte:08b}"[::-1], 16) for byte in range(256)]

# The stored columns that `stored.steps` shows under their own names.
_IN_STEPS = [field.name for field in (*PLIES, *MOVE_COLUMNS) if field.name != "cp_loss"]
_FROM_LAYERS = [column.name for _, column in LAYER_COLUMNS]

# How each of METHOD_TABLES is computed as it is read.
_SIDE_SCORES = "_side_scores('stored.games', 'stored.bounded', name, {by_phase})"
_COMPUTED = {
    "method_scores": f"SELECT * EXCLUDE (lichess_phase) FROM {_SIDE_SCORES.format(by_phase=False)}",
    "method_phases": f"FROM {_SIDE_SCORES.format(by_phase=True)}",
    "strengths": "FROM _strengths('stored.steps', name)",
    "skills": "FROM _skills('stored.steps', name)",
}


def view_script(scope: Scope, *, for_shell: bool = False) -> str:
    """Return the definitions of all views and macros.

    They read the files that `_files(source, method, group)` lists, which the caller defines.

    With `for_shell` it needs no other function. The tables that take a method's name are then
    computed as they are read, and the weights are joined.
    """
    own = [method for method in scope.methods if method.name not in BUILT_IN_NAMES]
    statements = [
        macro_script(scope.methods),
        "CREATE SCHEMA stored;",
        read_asset("pipeline/query/pooling.sql") if scope.keeps_analyses_apart else "",
        _termination_macro(),
        read_sql("events"),
        _ZOBRIST_KEYS,
        snapshot_script(scope, for_shell=for_shell),
        render_sql("schemas/sql/game_context.sql", for_shell=for_shell),
        render_sql(
            "schemas/sql/extended.sql",
            methods=own,
            metrics=scope.metrics,
            players_columns=PLAYERS.names,
            has_openings=bool(scope.openings),
        ),
        _view("methods", _literal(method_rows(scope.methods))),
        # Each night is a file, so a connection reads them only for a query that needs them.
        _view(
            "nights",
            _literal(night_rows(scope.snapshot)) if for_shell else _from_json("_nights()", NIGHTS),
        ),
        render_sql(
            "schemas/sql/views.sql",
            moves_columns=[*MOVES.names, *_FROM_LAYERS],
            method_moves_columns=[*METHOD_MOVES.names, *_FROM_LAYERS],
        ),
        render_sql("schemas/sql/boards.sql", bitboards=BITBOARDS, hex_digits=_HEX_DIGITS),
        *map(read_sql, LAYER_VIEW_FILES),
    ]
    for kind in WORKER_KINDS.values():
        if not kind.views_file:
            statements += (
                _view(table, f"FROM stored.{table} WHERE _needs_layer({quoted(kind.name)})")
                for table in kind.tables
            )
    if scope.keeps_analyses_apart:
        statements.append("INSERT INTO stored.own_views SELECT view_name FROM duckdb_views();")
    return "\n\n".join(filter(None, statements))


def snapshot_script(scope: Scope, *, for_shell: bool = False) -> str:
    """The definitions that depend on the lake's commit. They replace any earlier ones."""
    snapshot = scope.snapshot
    designs = analysis_design_rows(snapshot)
    tables = [name for name in scope.sources if name not in METHOD_TABLES]
    statements = [_view(f"stored.{name}", _scan(scope, name, "''")) for name in tables]
    if has_older := bool(scope.sources["older_plies"].groups):
        statements.append(render_sql("pipeline/upgrade/older_parts.sql", step_columns=_IN_STEPS))
    statements += [
        render_sql(
            "schemas/sql/stored.sql",
            has_book=bool(scope.book),
            has_older=has_older,
            has_current=bool(scope.sources["current_plies"].groups),
            rated_by_top_moves=rated_by_top_moves(snapshot),
            has_top_moves=bool(scope.sources["match_rates"].groups),
            step_columns=_IN_STEPS,
        ),
        _move_layers(scope, for_shell=for_shell, looks_up=not (for_shell or has_older)),
        _view("analyses", _literal(analysis_rows(snapshot))),
        _view("runs", _literal(run_rows(snapshot))),
        _view("stored.run_designs", _literal(design_rows(snapshot))),
        _view("stored.analysis_designs", _literal(designs)),
        render_sql(
            "schemas/sql/weights.sql",
            designs=designs.to_pylist(),
            has_design=has_design(snapshot.runs),
            for_shell=for_shell,
        ),
        _player_ids(scope, for_shell=for_shell),
        _view("stored.dump_readers", _literal(reader_rows(snapshot))),
        _view("layers", _literal(layer_rows(snapshot))),
    ]
    for name in METHOD_TABLES:
        query = _COMPUTED[name] if for_shell else _scan(scope, name, "name")
        statements.append(f"CREATE OR REPLACE MACRO stored.{name}(name) AS TABLE\n{query};")
    return "\n\n".join(statements)


def _move_layers(scope: Scope, *, for_shell: bool, looks_up: bool) -> str:
    """Define `stored.with_layers`. The columns of one source can share a join."""
    absent, sources = {}, dict[tuple[str, ...], list[MoveColumn]]()
    for _, column in LAYER_COLUMNS:
        if scope.sources[column.table].groups:
            sources.setdefault(column.tables, []).append(column)
        else:
            absent[column.name] = sql_type(column.field.type)
    return render_sql(
        "schemas/sql/move_layers.sql",
        absent=absent,
        sources=list(sources.values()),
        for_shell=for_shell,
        looks_up=looks_up,
    )


def _player_ids(scope: Scope, *, for_shell: bool) -> str:
    players = scope.players
    changed = players.roster.changed_ids() if for_shell and players.files else {}
    ids = {"stated_id": changed.keys(), "player_id": changed.values()}
    return render_sql(
        "schemas/sql/player_ids.sql",
        for_shell=for_shell,
        site=players.site,
        has_listed=bool(players.files),
        has_aliased_accounts=bool(players.aliased_accounts),
        changed_ids=_literal(pa.table({n: pa.array(v, pa.string()) for n, v in ids.items()})),
        placeholders=PLACEHOLDERS,
        nobody=NOBODY,
    )


def _termination_macro() -> str:
    cases = (
        f"WHEN regexp_matches(tag, {quoted(text)}) THEN '{kind}'" for kind, text in KINDS.items()
    )
    return f"CREATE MACRO _termination_kind(tag) AS CASE {' '.join(cases)} END;"


def _view(name: str, query: str) -> str:
    return f"CREATE OR REPLACE VIEW {name} WITH (defer_binding) AS\n{query.strip()};"


def _scan(scope: Scope, name: str, method: str) -> str:
    source, snapshot = scope.sources[name], scope.snapshot
    if not source.groups:
        return _literal(source.schema.empty_table())
    if source.may_lack_columns:
        scan = padded_scan_sql(name, source.schema, _literal(source.schema.empty_table()))
    else:
        scan = scan_sql(name, method, source.groups, source.schema)
    if scope.refuses_pooling and name not in RUN_TABLES:
        scan = f"FROM ({scan})\nWHERE (FROM stored.kept_apart)"
    if snapshot.has_games_of_other_runs and name not in RUN_TABLES:
        key = "analysis, game_id" if len(snapshot.analyses) > 1 else "game_id"
        return f"FROM ({scan})\nWHERE ({key}) IN (SELECT {key} FROM stored.run_games)"
    return scan


def _literal(rows: pa.Table) -> str:
    """A query that gives `rows`, with their types even if there are none."""
    return _from_json(quoted(as_json(rows)), rows.schema)


def as_json(rows: pa.Table) -> str:
    return msgspec.json.encode(rows.to_pylist(maps_as_pydicts="strict")).decode()


def _from_json(expression: str, schema: pa.Schema) -> str:
    fields = ", ".join(f'"{field.name}" {sql_type(field.type)}' for field in schema)
    return f"SELECT unnest({expression}::JSON::STRUCT({fields})[], max_depth := 2)"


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
