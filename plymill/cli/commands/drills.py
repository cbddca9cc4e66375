"""`plymill drills`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options, queryflags

_LISTED = 50


@click.command(
    "drills",
    short_help="List the errors that are most worth practising.",
    epilog="""\b
Examples:
  plymill drills --lake lake --player NAME
  plymill drills --lake lake --player NAME --limit 64 --output study.pgn""",
)
@options.lake
@options.analysis
@options.run
@click.option("--player", metavar="NAME", help="Only this player's errors.")
@click.option(
    "--limit",
    type=click.IntRange(1, 2**62),
    metavar="N",
    help=f"Only the first N. Default: {_LISTED} in a table, else all.",
)
@options.output("table", "csv", "json", "pgn")
@queryflags.resources
def command(output_format: str, output: Path | None, limit: int | None, **scope: Any) -> None:
    """List the errors whose better move a person could have found, most instructive first.

    The games need the Maia layer, which `plymill grade --maia` adds. PGN puzzles import into a
    Lichess study.
    """
    from plymill.api.review import drill_queue
    from plymill.cli import drilltext
    from plymill.cli.output import write_rows

    if output_format == "table":
        shown = limit or _LISTED
        with drill_queue(limit=shown + 1, **scope) as drills:
            drilltext.write_table(drills.read_all(), shown, output)
        return
    with drill_queue(limit=limit, **scope) as drills:
        if output_format == "pgn":
            drilltext.write_puzzles(drills, output)
        else:
            write_rows(drills, output_format, output)
