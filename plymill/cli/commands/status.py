from pathlib import Path

import click

from plymill.cli import options


@click.command("status", short_help="Show runs, progress, workers and failures.")
@options.lake
@options.broker
@options.output("table", "json", "prometheus")
@options.as_json
def command(
    lake: str, broker: str | None, output_format: str, output: Path | None, as_json: bool
) -> None:
    """Show what the lake holds and how its runs are doing; with --broker, the live workers too.

    `--format prometheus` gives the same as metrics.
    """
    from plymill.api.status import cluster_status
    from plymill.cli import statustext
    from plymill.cli.output import write_json, write_text

    status = cluster_status(lake, broker)
    if as_json or output_format == "json":
        write_json(status.as_dict(), output)
    elif output_format == "prometheus":
        write_text(status.metrics(), output)
    else:
        write_text(statustext.status_text(status), output)
