"""The work that a coordinator hands out. A task is kept in the lake; messages only refer to it."""

import re
from typing import Any

import msgspec

from plymill.schemas.analysis import Analysis, EngineIdentity
from plymill.schemas.records import Layer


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
