"""`plymill drills`."""

from pathlib import Path
from typing import Any

import click

from plymill.cli import options
from plymill.review.options import DRILLS_IN_A_TABLE, DrillOptions


@click.command(
    "drills",
    short_help="List the errors that are most worth practising.",
    epilog="""\b
Examples:
  plymill drills --lake lake --player NAME
  plymill drills --lake lake --player NAME --speed blitz --limit 64 --output study.pgn""",
)
@options.lake
@options.declared(DrillOptions)
@options.output("table", "csv", "json", "pgn")
def command(output_format: str, output: Path | None, limit: int | None, **scope: Any) -> None:
    """List the errors whose better move a person could have found, most instructive first.

    The games need the Maia layer, which `plymill grade --maia` adds. PGN puzzles import into a
    Lichess study.
    """
    from plymill.api.querying import retried_if_stale

    # The rows are sorted, so all files have been read before the first is written.
    retried_if_stale(_write_drills)(output_format, output, limit, scope)


def _write_drills(
    output_format: str, output: Path | None, limit: int | None, scope: dict[str, Any]
) -> None:
    from plymill.api.review import drill_queue
    from plymill.cli.output import destination, write_rows, write_text
    from plymill.review.drills import drill_table, write_puzzles

    if output_format == "table":
        shown = limit or DRILLS_IN_A_TABLE
        with drill_queue(limit=shown + 1, **scope) as drills:
            rows = drills.read_all()
        text = drill_table(rows[:shown]) if len(rows) else "No drills.\n"
        more = f"The first {shown:,}; raise --limit for more.\n" if len(rows) > shown else ""
        write_text(text + more, output)
    elif output_format == "pgn":
        with drill_queue(limit=limit, **scope) as drills, destination(output) as stream:
            write_puzzles(drills, stream)
    else:
        with drill_queue(limit=limit, **scope) as drills:
            write_rows(drills, output_format, output)
