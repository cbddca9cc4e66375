"""The app that Celery's own commands find, configured by the PLYMILL_* variables.

celery -A plymill worker
celery -A plymill events
"""

import contextlib
import os
import sys
from collections.abc import Iterator

import msgspec
from celery import signals

from plymill.base.cores import core_count
from plymill.base.errors import PlymillError, UsageError
from plymill.workers.cluster.app import App
from plymill.workers.cluster.broker import Broker
from plymill.workers.host import HostSettings, limit_library_resources


@contextlib.contextmanager
def _exiting_on_error() -> Iterator[None]:
    try:
        yield
    except PlymillError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _required(variable: str) -> str:
    if not os.environ.get(variable):
        raise UsageError(f"Set {variable}, as for `plymill worker`.")
    return os.environ[variable]


@_exiting_on_error()
def _prepare_worker(**_: object) -> None:
    from plymill.workers.cluster.worker import Worker  # monitors need none of it

    optional = ("engine", "dump_root", "maia_weights")
    paths = {name: os.environ.get(f"PLYMILL_{name.upper()}") or None for name in optional}
    jobs = os.environ.get("PLYMILL_JOBS") or str(core_count())
    if not jobs.isdecimal() or not int(jobs):
        raise UsageError(f"PLYMILL_JOBS must be 1 or more, not {jobs!r}.")
    app.conf.worker_concurrency = int(jobs)
    Worker(app, _broker, msgspec.convert(paths | {"lake": _required("PLYMILL_LAKE")}, HostSettings))


limit_library_resources()
with _exiting_on_error():
    _broker = Broker(_required("PLYMILL_BROKER"))
app = App(_broker)
signals.celeryd_init.connect(_prepare_worker)
