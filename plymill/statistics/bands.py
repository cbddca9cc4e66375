"""The ways in which rows are split into levels."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, get_args

from plymill.pipeline.ingest.selection.hash_sampler import RATING_BAND_WIDTH
from plymill.pipeline.pgn.phases import PHASES
from plymill.schemas.selection import Speed

ALL = "all"
UNKNOWN = "unknown"
SPEEDS = (*get_args(Speed), UNKNOWN)


@dataclass(frozen=True)
class Level:
    """One group of a split. Scripts match its name, so only the report typesets it."""

    name: str
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Split:
    """A way to split rows into levels.

    `sql` gives a key that sorts the levels, or NULL for a row that has no level.
    """

    name: str
    sql: str
    level: Callable[[Any], Level] = Level


def _range(low: float, high: float | None) -> Level:
    """Name a range in brackets.

    A spreadsheet would take 5-10 for a date and -3 to -1 for a formula.
    """
    return Level(f"[{low:g},{'inf' if high is None else f'{high:g}'})", low, high)


def _ranges(name: str, value: str, edges: tuple[float, ...]) -> Split:
    """Each range holds its lower edge, and the last has no upper one."""
    cases = " ".join(f"WHEN {value} < {high} THEN {n}" for n, high in enumerate(edges[1:]))
    levels = [*(_range(*span) for span in pairwise(edges)), _range(edges[-1], None)]
    sql = f"CASE {cases} WHEN {value} >= {edges[-1]} THEN {len(edges) - 1} END"
    return Split(name, sql, levels.__getitem__)


EVERYTHING = Split(ALL, "0", lambda _: Level(ALL))
RATING = Split(
    "rating",
    f"rating // {RATING_BAND_WIDTH} * {RATING_BAND_WIDTH}",
    lambda low: _range(low, low + RATING_BAND_WIDTH),
)
SPEED = Split("speed", "speed", lambda number: Level(SPEEDS[number]))
MONTH = Split("month", "month")
PHASE = Split("phase", "phase", lambda number: Level(PHASES[number]))
GAMES = Split("games", "games", lambda games: Level(str(games), games, games))
ACPL_BAND = _ranges("acpl", "acpl", tuple(range(0, 151, 10)))
LENGTH = _ranges("plies", "ply_count", (0, 20, 40, 60, 80, 120))
DECIDED = _ranges("decided_share", "decided_share", (0, 0.05, 0.2, 0.4, 0.6))
CLOCK = _ranges("seconds_left", "clock_before_seconds", (0, 5, 10, 30, 60, 120, 300))
# Two pawns wide and centred on a level position.
EVAL = Split(
    "eval_cp",
    "CASE WHEN cp >= -900 AND cp < 900 THEN (cp + 900) // 200 * 200 - 900 END",
    lambda low: _range(low, low + 200),
)
