"""`plymill fidelity`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options, queryflags
from plymill.schemas.studies import FIDELITY_SPLITS


@click.command("fidelity", short_help="Measure analyses against a reference, with their cost.")
@options.lake
@click.option(
    "--analysis",
    "analyses",
    multiple=True,
    metavar="NAME",
    help="An analysis to measure, by any unique part of its name. Repeatable. Default: all.",
)
@click.option("--reference", metavar="NAME", help="The analysis taken as true. Default: embedded.")
@click.option(
    "--baseline",
    metavar="NAME",
    help="Also give each figure's difference from this analysis's, on the same games.",
)
@options.several("--by", "by", FIDELITY_SPLITS, "Also give the figures by")
@options.run
@options.filters
@queryflags.where
@queryflags.method
@options.method_files
@options.seed("Seed of the resampling.")
@options.output("table", "csv", "json")
@queryflags.resources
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
