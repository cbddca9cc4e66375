"""The lake's status together with the broker's."""

from dataclasses import dataclass
from typing import Any

import msgspec

from plymill.pipeline.care.metrics import prometheus_text
from plymill.pipeline.care.status import LakeStatus, lake_status
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import Location
from plymill.schemas.errors import PlymillError, UsageError
from plymill.workers.executors.cluster.broker import WorkerPresence, live_workers


@dataclass(frozen=True)
class ClusterStatus:
    lake: LakeStatus
    workers: list[WorkerPresence] | None = None  # None without a broker
    broker_problem: str | None = None

    def as_dict(self) -> dict[str, Any]:
        broker = {"workers": self.workers, "broker_problem": self.broker_problem}
        return msgspec.structs.asdict(self.lake) | broker

    def metrics(self) -> str:
        slots = None if self.workers is None else {w.name: w.slots for w in self.workers}
        return prometheus_text(self.lake, slots)


def cluster_status(lake: Location, broker: str | None) -> ClusterStatus:
    """A broker that is down is part of the status, not a reason to give none."""
    status = lake_status(Lake.open(lake))
    try:
        return ClusterStatus(status, live_workers(broker) if broker else None)
    except UsageError:
        raise
    except PlymillError as error:
        return ClusterStatus(status, [], str(error))
