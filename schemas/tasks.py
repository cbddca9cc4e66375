"""The work that a coordinator hands out. A task is kept in the lake; messages only refer to it."""

import datetime
import re
from typing import Any

import msgspec

from plymill.schemas.analysis import Analysis, EngineIdentity
from plymill.schemas.records import Layer, Tally


class GradeTask(msgspec.Struct, frozen=True, tag="grade"):
    """Grade a shard: `candidates` in; `games`, `plies` and `rejects` out."""

    analysis: Analysis


class ScanTask(msgspec.Struct, frozen=True, tag="scan"):
    """Scan one byte range of a dump. Ingest defines the request and the tables that come out."""

    request: dict[str, Any]


class LayerTask(msgspec.Struct, frozen=True, tag="layer"):
    """Add a layer to graded games: `games` and `plies` in; the layer's tables out."""

    analysis: str
    layer: Layer


Task = GradeTask | ScanTask | LayerTask


class TaskRef(msgspec.Struct, frozen=True):
    """Where a task lies in staging. Hex only, so that a message cannot point outside the lake."""

    desk: str
    id: str

    def __post_init__(self) -> None:
        if not all(re.fullmatch(r"[0-9a-f]{1,32}", name) for name in (self.desk, self.id)):
            raise ValueError("a task reference is two short hex names")


class Receipt(msgspec.Struct, frozen=True):
    """What a worker files with the tables of a finished task."""

    task: Task
    seconds: float
    cpu_seconds: float  # the engine's included
    engine_cpu_seconds: float = 0.0


class Needs(msgspec.Struct, frozen=True):
    """What a worker must have to take a coordinator's tasks."""

    engine: EngineIdentity | None = None
    maia_weights: str | None = None  # digest of the set of weight files


class Progress(msgspec.Struct, frozen=True):
    """How a coordinator is getting on."""

    run: str
    analysis: str
    activity: str = "grading"
    tally: Tally = Tally()
    done: int = 0  # games that came back from workers
    remaining: int | None = None  # an estimate while the scan goes on
    games_per_second: float | None = None
    slots: int = 0  # tasks that can run at once
    problems: tuple[str, ...] = ()

    @property
    def seconds_left(self) -> float | None:
        if self.remaining is None or not self.games_per_second:
            return None
        return self.remaining / self.games_per_second


class Lease(msgspec.Struct, frozen=True):
    """A live coordinator's claim to its desk in staging."""

    host: str  # its name, then whatever else tells its process ids from another's
    pid: int
    process_started: float
    renewed: datetime.datetime
    progress: Progress
    night_began: datetime.datetime | None = None  # lets a restarted night keep its deadline

    @property
    def host_name(self) -> str:
        return self.host.partition(" ")[0]
