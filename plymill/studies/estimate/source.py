"""From `--of` to what follows FROM: one of two views, or the user's query as `given_rows`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import duckdb
import pyarrow as pa

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.base.sqltext import quoted
from plymill.pipeline.query.expressions import cause_of
from plymill.pipeline.query.pooling import words_of
from plymill.statistics.workspace import Workspace
from plymill.studies.selection.study import Study

SQL = "studies/estimate/sql"
_FIRST_WORDS = {"select", "from", "with", "values", "("}
_FILE_NAME = re.compile(r".*\.(csv|tsv|txt|parquet|json|ndjson)(\.gz|\.zst)?", re.IGNORECASE)
# DuckDB renames the second `analysis` of a join to `analysis_1`.
_ANALYSIS_COLUMN = re.compile(r"analysis(_\d+)?")


@dataclass(frozen=True)
class Source:
    """The rows that a question is about."""

    sql: str = "player_games"  # what follows FROM
    reads_moves: bool = False
    has_move_columns: bool = False  # all of them, so the rules on their NULLs can be applied
    query_words: Sequence[str] = ()  # empty for a view
    columns: Sequence[str] = ()  # of a query
    own_columns: Sequence[str] = ()  # of a query: those that neither view has

    @property
    def is_query(self) -> bool:
        return bool(self.query_words)


def open_source(
    study: Study, of: str, tables: Mapping[str, pa.Table], expressions: Sequence[str]
) -> Source:
    """Make the rows of `of` readable on every sample.

    `tables` are the caller's data frames by name. `expressions` are all that will read the rows.
    """
    method, workspaces = study.method.name, study.estimator.workspaces
    moves = "moves" if method == "lichess" else f"method_moves({quoted(method)})"
    for workspace in workspaces.values():
        _register(workspace.connection, tables)
    if of == "player_games":
        return Source()
    if of == "moves":
        return Source(f"{moves} AS moves", reads_moves=True, has_move_columns=True)
    query = _as_query(of)
    words = words_of(query)
    views = {"moves": moves} if "moves" in words and moves != "moves" else {}
    for workspace in filter(None, (workspaces.whole, workspaces.cheap)):
        columns = _define_given_rows(workspace, query, views, study.provenance.analysis)
    if workspaces.deep and study.correct_with:
        named = {*words, *(word for text in expressions for word in words_of(text))}
        views |= _completed_views(workspaces.whole, workspaces.deep, words, named, views, study)
        _define_given_rows(workspaces.deep, query, views, study.correct_with)
    of_moves, of_sides = (_columns(workspaces.whole, view) for view in (moves, "player_games"))
    return Source(
        "given_rows",
        reads_moves=bool({"moves", "method_moves"}.intersection(words)),
        has_move_columns=set(of_moves) <= set(columns),
        query_words=words,
        columns=columns,
        own_columns=[name for name in columns if name not in (*of_moves, *of_sides)],
    )


def _register(connection: duckdb.DuckDBPyConnection, tables: Mapping[str, pa.Table]) -> None:
    # Otherwise DuckDB takes an unknown table's name for one of plymill's own Python variables.
    connection.execute("SET python_enable_replacements = false")
    for name, rows in tables.items():
        connection.register(name, rows)


def _as_query(of: str) -> str:
    """Return one SELECT statement, from a query, a file's name or a view's name."""
    first_word = next(iter(words_of(of)), "")
    is_query = first_word in _FIRST_WORDS and len(of.split()) > 1
    if not is_query and _FILE_NAME.fullmatch(of):
        return f"FROM {quoted(of)}"
    usage = "--of takes player_games, moves, a file, or one query that starts with SELECT or FROM."
    try:
        statements = duckdb.extract_statements(of if is_query else f"FROM {of}")
    except duckdb.Error as error:
        raise UsageError(f"{usage} {cause_of(error, [])}") from None
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise UsageError(usage)
    text = statements[0].query.encode()
    ends = (at for at, _ in duckdb.tokenize(text.decode()) if text[at : at + 1] == b";")
    return text[: next(ends, None)].decode()


def _define_given_rows(
    workspace: Workspace, query: str, views: Mapping[str, str], analysis: str
) -> list[str]:
    """Define the view, and return its columns. `views` replace those of the same names."""
    workspace.use(SQL, query=query, replaced_views=views, analysis=analysis)
    try:
        workspace.build("query_rows")
    except (duckdb.ProgrammingError, duckdb.NotSupportedError, duckdb.IOException) as error:
        hint = " In Python, name a data frame with `tables`." if "Table with" in str(error) else ""
        raise UsageError(f"--of is not valid. {cause_of(error, [])}{hint}") from None
    columns = _columns(workspace, "query_rows")
    if len(columns) == 1 and "game_id" in columns[0] and "color" in columns[0]:
        raise UsageError(
            f"--of was read as one column, {printable(columns[0])}. Give every line of the file "
            "the same number of cells, and remove lines that have only spaces."
        )
    if missing := [name for name in ("game_id", "color") if name not in columns]:
        raise UsageError(
            f"--of lacks {' and '.join(missing)}. Each row needs game_id and color, which give its "
            f"weight and its player. Its columns begin with {printable(', '.join(columns[:8]))}. "
            "Select those two, "
            "or join your rows to a view: \"FROM player_games JOIN 'own.csv' USING (player_id)\"."
        )
    workspace.use(SQL, analysis_columns=list(filter(_ANALYSIS_COLUMN.fullmatch, columns)))
    workspace.build("given_rows")
    return columns


def _completed_views(
    whole: Workspace,
    deep: Workspace,
    words: Sequence[str],
    named: set[str],
    views: Mapping[str, str],
    study: Study,
) -> dict[str, str]:
    """Add the games that the deep search lacks to the views that a query reads.

    Otherwise a window would take a player's previous game in the subsample for the previous game.
    The added rows come from the cheap search. Only the columns that are `named` are copied.
    """
    completed = {}
    deep.use(SQL)
    for found in whole.ask("named_relations", words=words).to_pylist():
        name = found["name"]
        if found["is_macro"]:
            if "over" in words:
                raise UsageError(
                    f"With --correct-with, a window in --of cannot read {name}(), which would "
                    "lack the games outside the subsample. Read player_games, or moves with "
                    "--method."
                )
            continue
        view = views.get(name, f"main.{name}")
        columns = _columns(whole, view)
        has_games = "game_id" in columns
        if has_games or name == "players":
            kept = [each for each in columns if each in named or each in ("game_id", "analysis")]
            values = {"name": name, "view": view, "columns": kept, "has_games": has_games}
            with whole.stream("cheap_rows", deep_analysis=study.correct_with, **values) as rows:
                deep.connection.register("streamed_rows", rows)
                deep.build("completed", **values)
            completed[name] = f"completed_{name}"
    return completed


def _columns(workspace: Workspace, relation: str) -> list[str]:
    return [name.lower() for name in workspace.connection.sql(f"FROM {relation}").columns]
