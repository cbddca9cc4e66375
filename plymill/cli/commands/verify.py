import click

from plymill.cli import options


@click.command("verify", short_help="Check a lake's files and accounting.")
@options.lake
@click.option(
    "--drop-damaged",
    is_flag=True,
    help="Remove damaged files and duplicate games. The next run grades the lost games again.",
)
@options.as_json
def command(lake: str, drop_damaged: bool, as_json: bool) -> None:
    """Check every file against its commit record, and that each game is there exactly once."""
    from plymill.api.maintenance import verify
    from plymill.base.errors import PlymillError
    from plymill.base.plaintext import counted
    from plymill.cli import output
    from plymill.cli.summary import size

    verdict = verify(lake, drop_damaged=drop_damaged)
    if as_json:
        output.write_json(verdict)
    else:
        plural = "" if len(verdict.problems) == 1 else "s"
        output.write_lines(
            *verdict.repairs,
            *verdict.problems,
            f"Checked {counted(verdict.commits, 'commit')} and {counted(verdict.files, 'file')} "
            f"({size(verdict.bytes)}): {len(verdict.problems) or 'no'} problem{plural}.",
        )
    if verdict.problems:
        cure = "Run this again with --drop-damaged, or restore" if verdict.repairable else "Restore"
        raise PlymillError(f"The lake is damaged. {cure} it from a backup.")
