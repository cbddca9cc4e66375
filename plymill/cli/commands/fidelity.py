"""`plymill fidelity`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options
from plymill.studies.fidelity.options import FidelityOptions


@click.command("fidelity", short_help="Measure analyses against a reference, with their cost.")
@options.lake
@options.declared(FidelityOptions)
@options.output("table", "csv", "json")
def command(output_format: str, output: Path | None, **arguments: Any) -> None:
    """Measure how closely analyses agree with a reference, and what each costs.

    Gives the error and bias of game accuracy, ACPL and per-move loss, and the precision and recall
    of each label, on the games that both have, with 95% intervals from resampling games.

    \b
    To find the cheapest preset that is good enough:
      plymill grade games.pgn --lake lake --evals embedded
      plymill grade games.pgn --lake lake --preset bulk
      plymill grade games.pgn --lake lake --preset fine
      plymill fidelity --lake lake --by rating_third
    """
    from plymill.api.fidelity import fidelity
    from plymill.cli.output import write_rows, write_text

    measured = fidelity(**arguments)
    if output_format == "table":
        write_text(str(measured), output)
    else:
        write_rows(measured.table, output_format, output)
