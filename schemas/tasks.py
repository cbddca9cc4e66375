"""The work that a coordinator hands out. A task is kept in the lake; messages only refer to it."""

import datetime
import enum
import re

import msgspec

from plymill.schemas.analysis import Analysis, EngineIdentity
from plymill.schemas.records import Layer, Tally
from plymill.schemas.selection import Cutoffs, Selection


class GradeTask(msgspec.Struct, frozen=True, tag="grade"):
    """Grade a shard: `candidates` in; `games`, `plies` and `rejects` out."""

    analysis: Analysis


class MergeTask(msgspec.Struct, frozen=True, tag="merge"):
    """Merge the staged results of graded shards into the finished files of a part."""

    analysis: str
    results: tuple[str, ...]  # task ids


class ScanTask(msgspec.Struct, frozen=True, tag="scan"):
    """Scan a byte range of a pzstd dump: `candidates`, `rejects` and a `summary` out."""

    path: str  # on the coordinator's host
    check: str  # a fingerprint, so that a worker reads the same file
    dump: str
    dump_id: str
    reader_version: int
    selection: Selection
    frames: tuple[tuple[int, int], ...]  # where each starts and ends in the file
    skip: int = 0  # bytes of text that an earlier run has scanned
    cutoffs: Cutoffs | None = None


class LayerTask(msgspec.Struct, frozen=True, tag="layer"):
    """Add a layer to graded games: `games` and `plies` in; the layer's tables out."""

    analysis: str
    layer: Layer


Task = GradeTask | MergeTask | ScanTask | LayerTask


class TaskRef(msgspec.Struct, frozen=True):
    """Where a task lies in staging. Hex only, so that a message cannot point outside the lake."""

    area: str
    id: str

    def __post_init__(self) -> None:
        if not all(re.fullmatch(r"[0-9a-f]{1,32}", name) for name in (self.area, self.id)):
            raise ValueError("a task reference is two short hex names")

    def __str__(self) -> str:
        return f"{self.area}-{self.id}"


class Outcome(enum.Enum):
    DONE = "done"  # the result is in staging
    FAILED = "failed"  # an error, or the death of its process: uses up an attempt
    RETURNED = "returned"  # a shutdown or a lost message: sent again at no cost


class TaskNotice(msgspec.Struct, frozen=True):
    """How an attempt at a task ended."""

    ref: TaskRef
    outcome: Outcome
    detail: str = ""


class Size(msgspec.Struct, frozen=True):
    games: int = 0
    plies: int = 0
    bytes: int = 0  # in memory, of all rows other than plies

    def __add__(self, other: "Size") -> "Size":
        return Size(self.games + other.games, self.plies + other.plies, self.bytes + other.bytes)


class TaskStats(msgspec.Struct, frozen=True):
    """What a worker stores with the result of a task."""

    task: Task
    seconds: float
    cpu_seconds: float  # the engine's included
    engine_cpu_seconds: float = 0.0
    size: Size = Size()
    unread_evals: int = 0  # games with evals of which none could be read


class Needs(msgspec.Struct, frozen=True):
    """What a worker must have to take a coordinator's tasks."""

    engine: EngineIdentity | None = None
    maia_weights: str | None = None  # digest of the set of weight files


class Progress(msgspec.Struct, frozen=True):
    """How far a coordinator has come."""

    run: str
    """The run's id."""
    analysis: str
    """The name of the analysis."""
    activity: str = "grading"
    """What it is doing, such as `scanning` or `grading`."""
    tally: Tally = Tally()
    """The counts of games so far."""
    done: int = 0
    """Games that came back from workers."""
    remaining: int | None = None
    """Games still to do; an estimate while the scan goes on."""
    games_per_second: float | None = None
    """Its speed."""
    slots: int = 0
    """How many tasks can run at once."""
    problems: tuple[str, ...] = ()
    """A message for each thing that went wrong."""

    @property
    def seconds_left(self) -> float | None:
        if self.remaining is None or not self.games_per_second:
            return None
        return self.remaining / self.games_per_second


class Lease(msgspec.Struct, frozen=True):
    """The record that the coordinator of a staging area is alive."""

    host: str  # its name, then whatever else tells its process ids from another's
    pid: int
    process_started: float
    renewed: datetime.datetime
    progress: Progress
    night_began: datetime.datetime | None = None  # lets a restarted night keep its deadline

    @property
    def host_name(self) -> str:
        return self.host.partition(" ")[0]
