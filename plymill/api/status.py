"""The lake's status together with the broker's."""

import msgspec

from plymill.base.errors import PlymillError, UsageError
from plymill.base.retry import Patience
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import Location
from plymill.pipeline.maintenance.status import LakeStatus, WorkerStatus, lake_status
from plymill.workers.cluster.heartbeats import live_workers


def cluster_status(
    lake: Location, broker: str | None, patience: Patience | None = None
) -> LakeStatus:
    """A broker that is down is part of the status, not a reason to give none."""
    status = lake_status(Lake.open(lake, patience=patience))
    if not broker:
        return status
    try:
        present = live_workers(broker)
    except UsageError:
        raise
    except PlymillError as error:
        return msgspec.structs.replace(status, workers=[], broker_problem=str(error))
    workers = [
        WorkerStatus(
            w.name,
            w.slots,
            str(w.engines[0]) if w.engines else None,
            w.version,
            w.lake,
            tuple(map(str, w.engines[1:])),
        )
        for w in present
    ]
    return msgspec.structs.replace(status, workers=workers)
