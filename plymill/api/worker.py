"""`plymill worker`."""

from collections.abc import Callable

from plymill.api.keywords import read_options, takes
from plymill.schemas.host_options import (
    WorkerOptions,
)
from plymill.workers.cluster.worker import serve
from plymill.workers.host import HostSettings


@takes(WorkerOptions)
def run_worker(broker: str, lake: str, set_up_logs: Callable[[], None], **keywords: object) -> None:
    """Do the broker's tasks until a signal or `exit_when_idle` ends the process."""
    options = read_options(WorkerOptions, keywords)
    execution = options.execution
    host = HostSettings(
        lake, execution.engine, options.dump_root, maia_weights=execution.maia_weights
    )
    serve(broker, host, execution.jobs, options.exit_when_idle, set_up_logs)
