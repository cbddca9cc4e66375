"""`plymill calibrate`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options, studies
from plymill.schemas.studies import CALIBRATE_TABLES
from plymill.studies.calibrate.options import CalibrateOptions


@click.command("calibrate", short_help="Fit the centipawn-to-score curve to real results.")
@options.lake
@options.declared(CalibrateOptions)
@studies.output(CALIBRATE_TABLES)
def command(table: str | None, output_format: str, output: Path | None, **question: Any) -> None:
    """Fit the centipawn-to-score curve to real results, by rating band and speed.

    Shows where the published slope is off, on games that the fit did not see.

    \b
    To grade with a curve that fits one kind of game:
      plymill calibrate --lake lake --speed bullet --write-method bullet.toml
      plymill compare --lake lake --speed bullet --method-file bullet.toml
    """
    from plymill.api.statistics import calibrate

    studies.write_study(lambda: calibrate(**question), table, output_format, output)
