"""`plymill worker`."""

import functools
from typing import Any

import click

from plymill.cli import logs, options


@click.command(
    "worker",
    epilog="""\b
Example:
  plymill worker --broker redis://:PASSWORD@queue:6379/0 --lake /mnt/lake
  plymill grade dump.pgn.zst --broker redis://:PASSWORD@queue:6379/0 --lake /mnt/lake

Set PLYMILL_BROKER instead of --broker to keep the password out of the process list.""",
)
@options.option(
    "--broker", required=True, metavar="URL", help="Redis, as redis://host:6379/0 or rediss://..."
)
@options.lake
@options.jobs
@options.engine
@options.option(
    "--dump-root",
    metavar="DIR",
    help="Where this host has the dumps. With it, the worker also helps to scan them.",
)
@options.option(
    "--maia-weights",
    metavar="DIR",
    help="Maia's files. Default: where `plymill weights` puts them.",
)
@click.option(
    "--exit-when-idle",
    type=options.Count(min=1),
    metavar="SECONDS",
    help="Exit once there has been no run for this worker for that long. Default: never.",
)
def command(broker: str, jobs: int | None, exit_when_idle: int | None, **host: Any) -> None:
    """Do the work of runs that were started with --broker.

    Workers may join and leave at any time. SIGTERM or Ctrl-C returns its tasks to the queue.
    """
    from plymill.workers.cluster.worker import serve
    from plymill.workers.host import HostSettings

    set_up_logs = functools.partial(logs.configure, "json" if logs.are_json() else "text")
    serve(broker, HostSettings(**host), jobs, exit_when_idle, set_up_logs)
