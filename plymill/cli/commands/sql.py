"""`plymill sql`."""

import sys
from pathlib import Path
from typing import Any

import click

from plymill.cli import options, queryflags


@click.command("sql")
@click.argument("query")
@queryflags.scope
@options.output("table", "csv", "json", "parquet")
@queryflags.resources
def command(query: str, output_format: str, output: Path | None, **connection: Any) -> None:
    """Run a DuckDB query over a lake. With - as QUERY, read it from standard input.

    \b
    Tables: games, plies, run_games, rejects, runs, analyses, methods
    Views:  moves, player_games, players
    After grade --lines or --maia: errors, lines, drills, layers
    Any method: method_moves('gchess'), method_scores(...), method_phases(...), method_players(...)
    Columns: plymill sql "DESCRIBE player_games" --lake lake
    """
    from plymill.api.querying import query_rows
    from plymill.base.textfile import decode_text
    from plymill.cli.output import write_rows

    text = decode_text(sys.stdin.buffer.read()) if query == "-" else query
    with query_rows(text, **connection) as rows:
        if rows is not None:
            write_rows(rows, output_format, output)
