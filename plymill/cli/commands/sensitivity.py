"""`plymill sensitivity`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options
from plymill.schemas.query_options import MethodOptions


@click.command("sensitivity", short_help="Show how a method scores equal centipawn losses.")
@options.declared(MethodOptions)
@options.output("table", "csv", "json")
def command(output_format: str, output: Path | None, **choices: Any) -> None:
    """Show how a method scores equal centipawn losses from different evals.

    The 136 cases of ChessAnalysis's study, computed by the SQL that grades games: 11 starting
    evals by 6 losses by 2 colours, and 4 cases at the clamp. Evals are from the mover's view.
    It needs no lake and no engine.
    """
    from plymill.api.methods import sensitivity
    from plymill.cli.output import write_rows

    write_rows(sensitivity(**choices), output_format, output)
