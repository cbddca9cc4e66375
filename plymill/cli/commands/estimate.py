"""`plymill estimate`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options, studies
from plymill.schemas.studies import CHART_FORMATS, ESTIMATE_TABLE
from plymill.studies.estimate.options import EstimateOptions


@click.command("estimate", short_help="The mean of any SQL expression, with its interval.")
@click.argument("expression")
@options.lake
@options.declared(EstimateOptions)
@studies.output((ESTIMATE_TABLE, "plan"), *CHART_FORMATS)
def command(table: str | None, output_format: str, output: Path | None, **question: Any) -> None:
    """Estimate the mean of a SQL expression, with an interval that is clustered by player.

    The mean is weighted by the sample's design, and corrected if you give --correct-with. The mean
    of a condition is the share of rows that meet it. --player leaves out the opponents' rows.
    A figure with too few players is clustered by game. --output also writes a chart, as SVG or PNG.

    \b
    plymill estimate acpl --lake lake --by speed --output acpl.png
    plymill estimate is_blunder --lake lake --of moves \\
        --by "clock_before_seconds < 10" --adjust-for "floor(win_percent_before / 5)"
    plymill estimate acpl --lake lake --slope round_number --adjust-for player_id
    """
    from plymill.api.estimates import estimate

    studies.write_study(lambda: estimate(**question), table, output_format, output)
