import click

from plymill.cli import options


@click.command("compact", short_help="Merge a lake's small files.")
@options.lake
@options.once("--analysis", envvar="PLYMILL_ANALYSIS", metavar="NAME", help="Only this one.")
@options.as_json
def command(lake: str, analysis: str | None, as_json: bool) -> None:
    """Merge small files. Safe beside a run, and safe to stop at any point.

    A query connection that was open meanwhile fails and says to reconnect.
    """
    from plymill.cli import output
    from plymill.cli.summary import size
    from plymill.pipeline.lake.lake import Lake
    from plymill.pipeline.lake.maintenance.compaction import compact

    opened = Lake.open(lake)
    done = compact(opened, opened.state.find_analysis(analysis).name if analysis else None)
    if as_json:
        output.write_json(done)
    else:
        output.write_lines(
            f"{done.files_before:,} files ({size(done.bytes_before)}) are now "
            f"{done.files_after:,} ({size(done.bytes_after)})."
        )
