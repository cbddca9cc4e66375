"""What `grade` and `nightly` say of their work. The fields are the keys that `--json` prints."""

import datetime
from typing import Literal

import msgspec

from plymill.schemas.records import RunState
from plymill.schemas.selection import Selection

NightState = Literal["done", "deadline", "stopped", "failed", "skipped"]


class LayerSummary(msgspec.Struct, frozen=True):
    """What one call added to a layer."""

    kind: str
    layer: str
    state: RunState
    games: int  # newly covered, with errors or not
    errors: int  # in those games
    pending: int  # games that are still uncovered
    problems: tuple[str, ...]
    seconds: float
    cpu_seconds: float


class LayersSummary(msgspec.Struct, frozen=True):
    """What a call without dumps did."""

    analysis: str
    lake: str
    state: RunState = "complete"
    problems: tuple[str, ...] = ()
    layers: tuple[LayerSummary, ...] = ()


class RunSummary(msgspec.Struct, frozen=True):
    """What one call did: seen = graded + already_in_lake + filtered + rejected + pending."""

    run: str
    analysis: str
    lake: str
    state: RunState
    seen: int
    graded: int
    already_in_lake: int
    filtered: int
    rejected: int
    pending: int
    filtered_by_reason: dict[str, int]
    rejected_by_reason: dict[str, int]
    problems: tuple[str, ...]
    plies: int  # of the games graded in this call
    seconds: float
    cpu_seconds: float  # in grading tasks, the engine included
    engine_cpu_seconds: float
    selection: Selection = Selection()
    layers: tuple[LayerSummary, ...] = ()
    fair_sample: int | None = None  # with a budget: the games so far that are a random sample
    replaced: int = 0  # of the graded games, those that took the place of a less complete copy
    unread_evals: int = 0  # of the graded games, those with evals of which none could be read
    passed_over: tuple[str, ...] = ()  # files of the folders that are not dumps


class CellCount(msgspec.Struct, frozen=True):
    cell: str  # such as `blitz/1400`
    games: int  # that pass the filters
    taken: int


class RunEstimate(msgspec.Struct, frozen=True):
    """What a run would do: seen = to_grade + already_in_lake + filtered + rejected."""

    analysis: str
    seen: int
    to_grade: int  # some may yet be rejected when they are replayed
    already_in_lake: int
    filtered: int
    rejected: int
    filtered_by_reason: dict[str, int]
    rejected_by_reason: dict[str, int]
    problems: tuple[str, ...]
    trial_games: int
    core_hours: float
    disk_bytes: int
    selection: Selection
    cells: tuple[CellCount, ...] = ()
    players: int = 0  # named in the games that pass the filters
    players_taken: int = 0  # in the games taken; in a sample by player, the sampled ones
    passed_over: tuple[str, ...] = ()


class RefreshSummary(msgspec.Struct, frozen=True):
    """What `refresh` did. A game counts once for each analysis that has it."""

    seen: int  # in the dumps
    changed: int
    unchanged: int
    different: int  # with other moves than the lake's, or unreadable; these are left as they are
    problems: tuple[str, ...] = ()


class DumpRun(msgspec.Struct, frozen=True):
    dump: str
    summary: RunSummary


class PlannedRun(msgspec.Struct, frozen=True):
    dump: str
    bytes: int | None  # as stored, if known
    analysis: str
    run: str


class NightPlan(msgspec.Struct, frozen=True):
    """What a night would do, in order."""

    runs: tuple[PlannedRun, ...]
    up_to_date: int
    still_arriving: tuple[str, ...]
    problems: tuple[str, ...]
    passed_over: tuple[str, ...] = ()


class Night(msgspec.Struct, frozen=True):
    state: NightState
    exit_code: int
    started: datetime.datetime
    finished: datetime.datetime
    graded: int = 0
    rejected: int = 0
    runs: tuple[DumpRun, ...] = ()  # those that had work to do
    up_to_date: int = 0  # runs that were complete before
    still_arriving: tuple[str, ...] = ()  # files left alone, as they may still be growing
    left: tuple[str, ...] = ()  # dumps that the next night goes on with
    problems: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()  # files of the sources that are not dumps
