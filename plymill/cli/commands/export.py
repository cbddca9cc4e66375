"""`plymill export`."""

from typing import Any

import click

from plymill.cli import options, studies
from plymill.publishing.options import ExportOptions


@click.command("export", short_help="Write some games as a new lake, or as PGN.")
@click.option(
    "--output",
    required=True,
    metavar="PLACE",
    help="A new folder or s3://bucket/prefix for a lake. Or FILE.pgn, perhaps with .zst, .gz, "
    ".bz2 or .xz.",
)
@options.lake
@options.declared(ExportOptions)
@options.as_json
def command(as_json: bool, **choices: Any) -> None:
    """Write the games that these options choose for a study, with no search.

    A new lake has their layers, sample weights and provenance, and a README.md that describes them.
    Studies give the same figures on it. Without --analysis or --run it has every analysis.

    \b
    plymill export --lake lake --speed blitz --pseudonymise --output dataset
    plymill export --lake lake --where "eco = 'B20'" --output sicilians.pgn
    """
    from plymill.api.exporting import export
    from plymill.base.plaintext import counted
    from plymill.cli import output
    from plymill.cli.progress import duration

    summary = export(**choices)
    if as_json:
        output.write_json(summary)
        return
    output.write_lines(
        f"Wrote {summary.output} in {duration(summary.seconds)}.",
        *(f"  {name}: {counted(n, 'game')}" for name, n in summary.games_by_analysis.items()),
    )
    if summary.pseudonymised:
        output.write_lines(studies.NOT_ANONYMOUS)
