import sys

import click

from plymill.cli import options


@click.command("analyses", short_help="List a lake's analyses, or drop one.")
@options.lake
@click.option("--drop", metavar="NAME", help="Delete this analysis, with its games and runs.")
@click.option("--yes", is_flag=True, help="Drop without asking.")
@options.as_json
def command(lake: str, drop: str | None, yes: bool, as_json: bool) -> None:
    """List the analyses with their sizes and what they cost."""
    from plymill.base.errors import UsageError
    from plymill.cli import output, statustext
    from plymill.pipeline.lake.lake import Lake
    from plymill.pipeline.maintenance.removal import drop_analysis
    from plymill.pipeline.maintenance.status import AnalysisList, analysis_status

    opened = Lake.open(lake)
    if drop:
        doomed = analysis_status(opened.state, opened.state.find_analysis(drop))
        loss = f"{doomed.name}: {doomed.games:,} games that took {doomed.core_hours:.3g} core-hours"
        if not yes and not sys.stdin.isatty():
            raise UsageError(f"This would delete {loss}. Add --yes to go ahead.")
        if yes or click.confirm(f"Delete {loss}?", abort=True, err=True):
            drop_analysis(opened, doomed.name)
            click.echo(f"Dropped {loss}.", err=True)
    analyses = [analysis_status(opened.state, each) for each in opened.state.analyses.values()]
    if as_json:
        output.write_json(AnalysisList(analyses))
    else:
        output.write_text(statustext.analyses_table(analyses))
