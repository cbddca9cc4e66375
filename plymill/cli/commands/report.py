"""`plymill report`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import studies
from plymill.schemas.studies import COMPARE_PLY_GAMES


@click.command("report", short_help="Write both studies as one HTML file, with charts.")
@click.option(
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The HTML file to write.",
)
@studies.question(COMPARE_PLY_GAMES)
def command(output: Path, **question: Any) -> None:
    """Write the findings of compare and calibrate as one HTML file that needs no network.

    It has the charts, the tables, the SQL behind them, and what a paper's methods section needs.
    """
    from plymill.api.statistics import report
    from plymill.cli.output import destination, write_lines

    with destination(output) as stream:  # a bad path fails before the work
        stream.write(report(**question).encode())
    write_lines(f"Wrote {output}.")
