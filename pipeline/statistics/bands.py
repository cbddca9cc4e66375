"""The ways in which rows are split into levels."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, get_args

from plymill.pipeline.ingest.choose import RATING_BAND_WIDTH
from plymill.schemas.selection import Speed

ALL = "all"
SPEEDS = (*get_args(Speed), "unknown")
PHASES = ("opening", "middlegame", "endgame")


@dataclass(frozen=True)
class Split:
    """`sql` gives a key that sorts the levels, or NULL for a row that has no level."""

    name: str
    sql: str
    label: Callable[[Any], str] = str


def _ranges(name: str, value: str, edges: tuple[int, ...], unit: str = "") -> Split:
    """Each range holds its lower edge, and the last has no upper one."""
    spans = list(pairwise(edges))
    cases = " ".join(f"WHEN {value} < {high} THEN {low}" for low, high in spans)
    labels = {low: f"{low}–{high}{unit}" for low, high in spans}
    return Split(
        name,
        f"CASE {cases} WHEN {value} >= {edges[-1]} THEN {edges[-1]} END",
        lambda low: labels.get(low, f"{low}{unit}+"),
    )


def _pawns(cp: int) -> str:
    return f"{cp / 100:+g}".replace("-", "−") if cp else "0"


EVERYTHING = Split(ALL, "0", lambda _: ALL)
RATING = Split(
    "rating",
    f"rating // {RATING_BAND_WIDTH} * {RATING_BAND_WIDTH}",
    lambda floor: f"{floor}–{floor + RATING_BAND_WIDTH - 1}",
)
SPEED = Split("speed", "speed", SPEEDS.__getitem__)
MONTH = Split("month", "month")
PHASE = Split("phase", "phase", PHASES.__getitem__)
ACPL_BAND = _ranges("acpl", "acpl", (*range(0, 101, 10), 120, 150))
LENGTH = _ranges("plies", "ply_count", (0, 20, 40, 60, 80, 120))
DECIDED = _ranges("decided_share", "100 * decided_share", (0, 5, 20, 40, 60), "%")
CLOCK = _ranges("seconds_left", "clock_before", (0, 5, 10, 30, 60, 120, 300))
# Two pawns wide and centred on a level position.
EVAL = Split(
    "eval",
    "CASE WHEN abs(cp) < 900 THEN (cp + 900) // 200 * 200 - 900 END",
    lambda low: f"{_pawns(low)} to {_pawns(low + 200)}",
)
