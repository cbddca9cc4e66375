"""`plymill compare`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options, studies
from plymill.schemas.studies import COMPARE_TABLES
from plymill.studies.compare.options import CompareOptions


@click.command("compare", short_help="Compare ACPL with every method's accuracy.")
@options.lake
@options.declared(CompareOptions)
@studies.output((*COMPARE_TABLES, "plan"))
def command(table: str | None, output_format: str, output: Path | None, **question: Any) -> None:
    """Compare ACPL with every method's accuracy, with intervals clustered by player.

    Prints the findings, then how well each metric tracks rating, how many games it needs to be
    reliable, and where the metrics disagree. The tables cover every method; the findings compare
    --method with ACPL. CSV and JSON hold more figures than the terminal shows.

    \b
    plymill compare --lake lake --speed blitz --no-bots
    plymill compare --lake lake --table tracking --output tracking.csv
    plymill compare --lake lake --correct-with standard --plan --plan-for held_out_r2
    """
    from plymill.api.statistics import compare

    studies.write_study(lambda: compare(**question), table, output_format, output)
