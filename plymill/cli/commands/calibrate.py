"""`plymill calibrate`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import studies
from plymill.schemas.studies import CALIBRATE_PLY_GAMES, CALIBRATE_TABLES


@click.command("calibrate", short_help="Fit the centipawn-to-score curve to real results.")
@studies.question(f"{CALIBRATE_PLY_GAMES:,}")
@click.option(
    "--write-method",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write --method, with the slope that fits all selected games, as a method file.",
)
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
