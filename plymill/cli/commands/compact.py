import click

from plymill.cli import options


@click.command("compact", short_help="Merge a lake's small files, and upgrade older ones.")
@options.lake
@options.once("--analysis", envvar="PLYMILL_ANALYSIS", metavar="NAME", help="Only this analysis.")
@options.as_json
def command(lake: str, analysis: str | None, as_json: bool) -> None:
    """Merge small files, and upgrade the parts that an earlier release wrote.

    An upgrade makes queries of `moves` far faster, and needs no engine and no dump. The command
    is safe while a run is grading, and safe to stop at any point: the next call continues.
    """
    from plymill.api.maintenance import compact
    from plymill.cli import output
    from plymill.cli.summary import size

    done = compact(lake, analysis)
    if as_json:
        output.write_json(done)
    else:
        if done.upgraded_parts:
            output.write_lines(f"Upgraded {done.upgraded_parts:,} parts.")
        output.write_lines(
            f"{done.files_before:,} files ({size(done.bytes_before)}) are now "
            f"{done.files_after:,} ({size(done.bytes_after)})."
        )
