"""The prompt of `plymill sql`."""

import os
import shutil
import sys
from collections.abc import Iterator
from typing import Any

import click
import duckdb
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory

from plymill.api.session import Session
from plymill.base.errors import PlymillError, UsageError
from plymill.base.formats import format_to_fit
from plymill.base.plaintext import printable
from plymill.base.userpath import user_path
from plymill.cli.output import write_rows, write_text
from plymill.schemas import layers, provenance, scores, tables

# From the schemas, since asking DuckDB for a view's columns may start to compute its rows.
_SCHEMAS = (
    *(tables.GAMES, tables.RUN_GAMES, tables.REJECTS, [tables.TERMINATION_KIND, tables.WEIGHT]),
    *(scores.METHOD_MOVES, scores.PLAYER_GAMES, scores.METHOD_SCORES, provenance.RUNS),
    *(layers.POSITIONS, layers.ERRORS, layers.LINES, layers.TOP_MOVES, [scores.SAMPLE_WEIGHT]),
    [column.field for _, column in layers.LAYER_COLUMNS],
)
_NAMES = """
SELECT view_name FROM duckdb_views() WHERE NOT internal AND schema_name = 'main'
UNION SELECT function_name FROM duckdb_functions()
    WHERE NOT internal AND schema_name = 'main' AND function_name[1] <> '_'
UNION SELECT score_column FROM methods WHERE score_column IS NOT NULL
UNION SELECT upper(keyword_name) FROM duckdb_keywords() WHERE keyword_category = 'reserved'
"""
_EXIT_WORDS = ("exit", "quit", ".exit", ".quit", "\\q")
_HELP_WORDS = ("help", ".help", "?", "\\?")
_TABLES_WORDS = (".tables", "\\d", "\\dt")
_HELP = """\
Write DuckDB's SQL, on as many lines as you like, and end it with `;`.

  .tables                  List the views, and your own tables
  DESCRIBE player_games;   List a view's columns
  FROM runs;               List the runs; likewise analyses, layers and methods
  FROM method_scores('gchess');
                           Use another method; likewise method_moves,
                           method_phases and method_players
  COPY (FROM players) TO 'players.csv';
                           Write a result to a file
  Tab                      Complete a name
  Up, Down, Ctrl-R         Recall an earlier query
  Ctrl-C                   Stop a query, or clear the line
  Ctrl-D, exit             Leave

A row that is too wide for the terminal is shown one column to a line."""


def run_prompt(output_format: str, arguments: dict[str, Any]) -> None:
    """Answer the queries that the user types. `arguments` are those of `connect`."""
    with Session(**arguments) as session:
        click.echo("End a query with `;`. Type .tables for the views, or help. Ctrl-D leaves.")
        for text in _queries(session.connection):
            try:
                _answer(session, text, output_format)
            except PlymillError as error:
                click.echo("\n".join(map(printable, f"Error: {error}".splitlines())), err=True)
            except KeyboardInterrupt:
                click.echo("Stopped.", err=True)


def _answer(session: Session, text: str, output_format: str) -> None:
    if _word(text) in _HELP_WORDS:
        click.echo(_HELP)
    elif _word(text) in _TABLES_WORDS:
        _show(session, "SHOW TABLES", output_format)
    elif _is_command(text):
        raise UsageError(f"The prompt has no command {text}. Type help to see what it has.")
    else:
        _show(session, text, output_format)


def _show(session: Session, query: str, output_format: str) -> None:
    with session.rows(query) as rows:
        if rows is None:
            return
        if output_format == "table" and sys.stdout.isatty():
            write_text(format_to_fit(rows, shutil.get_terminal_size().columns))
        else:
            write_rows(rows, output_format)


def _word(text: str) -> str:
    return text.rstrip("; ").lower()


def _is_command(text: str) -> bool:
    """Whether it is meant for the prompt and not for DuckDB, so that it needs no `;`."""
    return text.startswith((".", "\\")) or _word(text) in (*_EXIT_WORDS, *_HELP_WORDS)


def _queries(connection: duckdb.DuckDBPyConnection) -> Iterator[str]:
    folder = user_path(os.environ.get("XDG_STATE_HOME") or "~/.local/state") / "plymill"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    words = {field.name for schema in _SCHEMAS for field in schema}
    words.update(name for (name,) in connection.sql(_NAMES).fetchall())

    def is_unfinished() -> bool:
        text = session.default_buffer.text.strip()
        return bool(text) and not text.endswith(";") and not _is_command(text)

    session: PromptSession[str] = PromptSession(
        "plymill> ",
        history=FileHistory(folder / "sql_history"),
        completer=WordCompleter(sorted(words), ignore_case=True),
        complete_while_typing=False,
        multiline=Condition(is_unfinished),
    )
    while True:
        try:
            query = session.prompt().strip()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        if _word(query) in _EXIT_WORDS:
            return
        if query:
            yield query
