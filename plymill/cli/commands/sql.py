"""`plymill sql`."""

import sys
from pathlib import Path
from typing import Any

import click

from plymill.cli import options
from plymill.schemas.query_options import (
    ConnectionOptions,
)


@click.command("sql")
@click.argument("query", required=False)
@options.lake
@options.declared(ConnectionOptions)
@options.output("table", "csv", "json", "parquet")
def command(query: str | None, output_format: str, output: Path | None, **connection: Any) -> None:
    """Run a DuckDB query over a lake. With - as QUERY, read it from standard input.

    With no QUERY, open a prompt with history and completion.

    In a lake of several analyses, an aggregate must mention the column `analysis`. Or choose one
    with --analysis, or mix them with --analysis all.

    \b
    Tables: games, plies, run_games, rejects, runs, analyses, methods
    Views:  moves, player_games, players
    After grade --positions: positions
    After grade --lines or --maia: errors, lines, drills, layers
    After grade --top-moves K: top_moves
    Any method: method_moves('gchess'), method_scores(...), method_phases(...), method_players(...)
    Columns: plymill sql "DESCRIBE player_games" --lake lake
    """
    from plymill.api.session import query_rows
    from plymill.base.textfile import decode_text
    from plymill.cli.output import write_rows

    if query is None and sys.stdin.isatty():
        from plymill.cli.prompt import run_prompt

        if output or output_format == "parquet":
            raise click.UsageError(
                "The prompt writes to the terminal. Give a QUERY to write a file."
            )
        run_prompt(output_format, connection)
        return
    text = decode_text(sys.stdin.buffer.read()) if query is None or query == "-" else query
    with query_rows(text, **connection) as rows:
        if rows is not None:
            write_rows(rows, output_format, output)
