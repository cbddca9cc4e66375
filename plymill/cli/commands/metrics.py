"""`plymill metrics`."""

from pathlib import Path

import click

from plymill.cli import options


@click.group("metrics")
def command() -> None:
    """List the metrics that --metric knows by name, or print one as a file to edit."""


@command.command("list")
@options.output("table", "csv", "json")
def list_metrics(output_format: str, output: Path | None) -> None:
    """List the shipped metrics. None of them detects cheating."""
    from plymill.api import metrics
    from plymill.cli.output import write_rows

    write_rows(metrics.list_metrics(), output_format, output)


@command.command("show")
@click.argument("name")
def show(name: str) -> None:
    """Print a shipped metric's file.

    To make your own, save this as NAME.toml, change it, and give the file to --metric.
    """
    from plymill.api.metrics import metric_text
    from plymill.cli.output import write_text

    write_text(metric_text(name))
