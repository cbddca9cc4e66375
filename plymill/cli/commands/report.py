"""`plymill report`."""

import mimetypes
from pathlib import Path
from typing import Any

import click

from plymill.cli import options, studies
from plymill.studies.report.options import ReportOptions


@click.command("report", short_help="Write the results of compare and calibrate as HTML.")
@options.output_file("The HTML file to write.")
@options.lake
@options.declared(ReportOptions)
def command(output: Path | None, bundle: str | None, **question: Any) -> None:
    """Write the findings of compare and calibrate as one HTML file that needs no network.

    It has the charts, the tables, the SQL behind them, and what a paper's methods section needs.
    """
    from plymill.api.statistics import report
    from plymill.cli.output import write_lines

    if not (output or bundle):
        raise click.UsageError("Say where the report goes: --output FILE, or --bundle DIR.")
    kind, _ = mimetypes.guess_type(output or "")
    if output and kind and not kind.startswith("text/") and "html" not in kind:
        raise click.UsageError(
            f"A report is HTML, not {output.suffix}. End the name in .html; a browser can print "
            "that as a PDF."
        )
    report(output=output, bundle=bundle, **question)
    write_lines(*(f"Wrote {place}." for place in (output, bundle) if place))
    if question["pseudonymise"]:
        write_lines(studies.NOT_ANONYMOUS)
