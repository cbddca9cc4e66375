"""`plymill estimate`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options, studies
from plymill.schemas.studies import CHART_FORMATS, ESTIMATE_TABLE, ESTIMATE_VIEWS


@click.command("estimate", short_help="The mean of any SQL expression, with its interval.")
@click.argument("expression")
@click.option(
    "--of",
    type=click.Choice(ESTIMATE_VIEWS),
    default=ESTIMATE_VIEWS[0],
    help=f"The view whose rows are averaged. Default: {ESTIMATE_VIEWS[0]}.",
)
@options.once("--only", metavar="CONDITION", help="Only the rows that meet this SQL condition.")
@click.option(
    "--by",
    metavar="EXPRESSION",
    multiple=True,
    help="Split the rows into groups, and compare each group with the first. Repeatable.",
)
@click.option(
    "--adjust-for",
    metavar="EXPRESSION",
    multiple=True,
    help="Compare the groups only among rows with the same value of this. Repeatable.",
)
@studies.question("all")
@studies.plan
@studies.output((ESTIMATE_TABLE, "plan"), *CHART_FORMATS)
def command(table: str | None, output_format: str, output: Path | None, **question: Any) -> None:
    """Estimate the mean of a SQL expression, with an interval that is clustered by player.

    The mean is weighted by the sample's design, and corrected if you give --correct-with. The mean
    of a condition is the share of rows that meet it. --player leaves out the opponents' rows.
    --output also writes a chart, as SVG or PNG.

    \b
    plymill estimate acpl --lake lake --by speed --output acpl.png
    plymill estimate is_blunder --lake lake --of moves \\
        --by "clock_before_seconds < 10" --adjust-for "floor(win_percent_before / 5)"
    """
    from plymill.api.estimates import estimate

    studies.write_study(lambda: estimate(**question), table, output_format, output)
