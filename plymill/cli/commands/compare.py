"""`plymill compare`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options, studies
from plymill.studies.compare.options import TABLE_NAMES, CompareOptions


@click.command("compare", short_help="Compare ACPL with every method's accuracy.")
@options.lake
@options.declared(CompareOptions)
@studies.output((*TABLE_NAMES, "plan"))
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

    tables = None if table == "plan" else table
    studies.write_study(lambda: compare(tables=tables, **question), table, output_format, output)
