"""`plymill sensitivity`."""

from pathlib import Path

import click

from plymill.cli import options
from plymill.schemas.query_options import MethodOptions


@click.command("sensitivity", short_help="Show how a method scores equal centipawn losses.")
@options.declared(MethodOptions)
@options.output("table", "csv", "json")
def command(
    method: str | None, method_files: tuple[str, ...], output_format: str, output: Path | None
) -> None:
    """Show how a method scores equal centipawn losses from different evals.

    The 136 cases of ChessAnalysis's study, computed by the SQL that grades games: 11 starting
    evals by 6 losses by 2 colours, and 4 cases at the clamp. Evals are from the mover's view.
    It needs no lake and no engine.
    """
    from plymill.cli.output import write_rows
    from plymill.pipeline.grading.catalog import choose_method, load_methods
    from plymill.pipeline.grading.sensitivity import sensitivity_study

    chosen = choose_method(method, load_methods(method_files))
    write_rows(sensitivity_study(chosen), output_format, output)
