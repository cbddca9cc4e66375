"""The prompt of `plymill sql`."""

import os
from collections.abc import Iterator
from typing import Any

import click
import duckdb
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory

from plymill.api.session import Session
from plymill.base.errors import PlymillError
from plymill.base.plaintext import printable
from plymill.base.userpath import user_path
from plymill.cli.output import write_rows
from plymill.schemas import layers, provenance, scores, tables

# From the schemas, since asking DuckDB for a view's columns may start to compute its rows.
_SCHEMAS = (
    *(tables.GAMES, tables.RUN_GAMES, tables.REJECTS, [tables.TERMINATION_KIND, tables.WEIGHT]),
    *(scores.METHOD_MOVES, scores.PLAYER_GAMES, scores.METHOD_SCORES, provenance.RUNS),
    *(layers.POSITIONS, layers.ERRORS, layers.LINES),
)
_NAMES = """
SELECT view_name FROM duckdb_views() WHERE NOT internal AND schema_name = 'main'
UNION SELECT function_name FROM duckdb_functions()
    WHERE NOT internal AND schema_name = 'main' AND function_name[1] <> '_'
UNION SELECT score_column FROM methods WHERE score_column IS NOT NULL
UNION SELECT upper(keyword_name) FROM duckdb_keywords() WHERE keyword_category = 'reserved'
"""
_EXIT_WORDS = ("exit", "quit", ".exit", ".quit", "\\q")


def run_prompt(output_format: str, arguments: dict[str, Any]) -> None:
    """`arguments` are `connect`'s."""
    with Session(**arguments) as session:
        click.echo(
            "End a query with `;`. Tab completes names, SHOW TABLES lists the views, Ctrl-D leaves."
        )
        for query in _queries(session.connection):
            try:
                with session.rows(query) as rows:
                    if rows is not None:
                        write_rows(rows, output_format)
            except PlymillError as error:
                click.echo("\n".join(map(printable, f"Error: {error}".splitlines())), err=True)
            except KeyboardInterrupt:
                click.echo("Stopped.", err=True)


def _queries(connection: duckdb.DuckDBPyConnection) -> Iterator[str]:
    folder = user_path(os.environ.get("XDG_STATE_HOME") or "~/.local/state") / "plymill"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    words = {field.name for schema in _SCHEMAS for field in schema}
    words.update(name for (name,) in connection.sql(_NAMES).fetchall())

    def is_unfinished() -> bool:
        text = session.default_buffer.text.strip()
        return bool(text) and not text.endswith(";") and text.lower() not in _EXIT_WORDS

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
        if query.rstrip(";").lower() in _EXIT_WORDS:
            return
        if query:
            yield query
