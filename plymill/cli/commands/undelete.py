"""`plymill undelete`."""

from typing import Any

import click

from plymill.cli import options
from plymill.schemas.deletion_options import UndeleteOptions


@click.command("undelete", short_help="Let deleted games be graded again.")
@options.lake
@options.declared(UndeleteOptions)
@options.as_json
def command(as_json: bool, **selection: Any) -> None:
    """Stop keeping out games that `plymill delete` has removed.

    It restores nothing by itself. The next `grade` or `nightly` reads the dumps again and grades
    those games anew.
    """
    from plymill.api.deleting import undelete
    from plymill.base.plaintext import counted
    from plymill.cli import output
    from plymill.cli.statustext import kept_out_text

    summary = undelete(**selection)
    if as_json:
        output.write_json(summary)
    else:
        output.write_lines(
            f"The next `grade` or `nightly` reads the dumps of {counted(len(summary.runs), 'run')} "
            "again, and grades those games anew.",
            kept_out_text(summary.kept_out),
        )
