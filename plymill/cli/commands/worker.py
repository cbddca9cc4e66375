"""`plymill worker`."""

import functools
from typing import Any

import click

from plymill.cli import logs, options
from plymill.schemas.host_options import (
    WorkerOptions,
)


@click.command(
    "worker",
    epilog="""\b
Example:
  plymill worker --broker redis://:PASSWORD@queue:6379/0 --lake /mnt/lake
  plymill grade dump.pgn.zst --broker redis://:PASSWORD@queue:6379/0 --lake /mnt/lake

Set PLYMILL_BROKER instead of --broker to keep the password out of the process list.""",
)
@options.required_broker
@options.lake
@options.declared(WorkerOptions)
def command(broker: str, lake: str, **choices: Any) -> None:
    """Do the work of runs that were started with --broker.

    Workers may join and leave at any time. SIGTERM or Ctrl-C returns its tasks to the queue.
    """
    from plymill.api.worker import run_worker

    set_up_logs = functools.partial(logs.configure, "json" if logs.are_json() else "text")
    run_worker(broker, lake, set_up_logs, **choices)
