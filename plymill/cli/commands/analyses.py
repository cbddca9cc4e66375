import sys
from typing import TYPE_CHECKING

import click

from plymill.base.errors import UsageError
from plymill.cli import options

if TYPE_CHECKING:
    from plymill.pipeline.maintenance.status import AnalysisStatus


@click.command("analyses", short_help="List a lake's analyses, or drop one.")
@options.lake
@click.option("--drop", metavar="NAME", help="Delete this analysis, with its games and runs.")
@click.option("--yes", is_flag=True, help="Drop without asking.")
@options.as_json
def command(lake: str, drop: str | None, yes: bool, as_json: bool) -> None:
    """List the analyses with their sizes and what they cost."""
    from plymill.api.maintenance import drop_analysis, list_analyses
    from plymill.cli import output, statustext

    if drop:
        dropped = drop_analysis(lake, drop, (lambda _: None) if yes else _confirm)
        click.echo(f"Dropped {_loss(dropped)}.", err=True)
    listed = list_analyses(lake)
    if as_json:
        output.write_json(listed)
    else:
        output.write_text(statustext.analyses_table(listed.analyses))


def _confirm(analysis: "AnalysisStatus") -> None:
    if not sys.stdin.isatty():
        raise UsageError(f"This would delete {_loss(analysis)}. Add --yes to go ahead.")
    click.confirm(f"Delete {_loss(analysis)}?", abort=True, err=True)


def _loss(analysis: "AnalysisStatus") -> str:
    cost = f"{analysis.core_hours:.3g} core-hours"
    return f"{analysis.name}: {analysis.games:,} games that took {cost}"
