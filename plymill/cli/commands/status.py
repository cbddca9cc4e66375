from pathlib import Path

import click

from plymill.cli import options


@click.command("status", short_help="Show runs, progress, workers and failures.")
@options.lake
@options.broker
@options.as_json
@click.option("--prometheus", is_flag=True, help="Print Prometheus metrics instead of text.")
@options.output_file("Replace this file, in one step, instead of printing.")
def command(
    lake: str, broker: str | None, as_json: bool, prometheus: bool, output: Path | None
) -> None:
    """Show what the lake holds and how its runs are doing; with --broker, the live workers too."""
    from plymill.api.status import cluster_status
    from plymill.cli.output import write_json, write_text
    from plymill.cli.statustext import status_text
    from plymill.pipeline.maintenance.metrics import prometheus_text

    if as_json and prometheus:
        raise click.UsageError("Choose --json or --prometheus, not both.")
    status = cluster_status(lake, broker)
    if as_json:
        write_json(status, output)
    else:
        write_text(prometheus_text(status) if prometheus else status_text(status), output)
