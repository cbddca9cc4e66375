"""Time controls, the units in which a game's times are written, and berserk."""

import functools
import re
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from plymill.schemas.selection import Speed

_SECONDS = r"(\d{1,8}(?:\.\d+)?)"
_PERIOD = re.compile(rf"(?:(\d{{1,4}})/)?{_SECONDS}(?:\+{_SECONDS})?", re.ASCII)
_DAYS_PER_MOVE = re.compile(r"\d+ days? per move", re.IGNORECASE)  # in Lichess's exports
# Lichess's classes: the seconds that 40 moves may take are under the given number.
_SPEEDS: tuple[tuple[int, Speed], ...] = (
    (30, "ultrabullet"),
    (180, "bullet"),
    (480, "blitz"),
    (1500, "rapid"),
)
_DAY_SECONDS = 86_400
FIRST_CLOCK = re.compile(r"%clk\s*(\d{1,5}):(\d\d)(?::(\d\d))?", re.ASCII)
_TWO_PART_CLOCK = re.compile(r"(%clk\s*\d{1,2}:\d\d)(?=\s*\])", re.ASCII)
# No event gives more minutes than this for a period.
MAX_MINUTES = 240
_SHORTEST_BERSERK_BASE_SECONDS = 15
_MOVES_TO_SEE_NO_INCREMENT = 4


@dataclass(frozen=True, slots=True)
class TimeControl:
    speed: Speed | None = None
    base_seconds: float | None = None  # these two only if there is one period
    increment_seconds: float | None = None
    first_seconds: float | None = None  # the time of the first period

    @property
    def berserk_keeps_time(self) -> bool:
        """Lichess halves the time unless it is under 40 increments."""
        return (self.base_seconds or 0) < 40 * (self.increment_seconds or 0)


@functools.lru_cache(maxsize=4096)
def parse_time_control(value: str | None, in_minutes: bool = False) -> TimeControl:
    if value == "-" or _DAYS_PER_MOVE.fullmatch(value or ""):
        return TimeControl("correspondence")
    first, _, later = (value or "").partition(":")
    if not (period := _PERIOD.fullmatch(first)):
        return TimeControl()
    moves, base, increment = int(period[1] or 0), float(period[2]), float(period[3] or 0)
    base *= 60 if in_minutes else 1
    if moves and base / moves >= _DAY_SECONDS:  # Chess.com's daily games are `1/86400`
        return TimeControl("correspondence")
    estimate = base * (40 / moves if 0 < moves < 40 and not later else 1) + 40 * increment
    speed: Speed = next((name for under, name in _SPEEDS if estimate < under), "classical")
    if moves or later:
        return TimeControl(speed, first_seconds=base)
    return TimeControl(speed, base, increment, base)


def is_in_minutes(time_control: str | None, movetext: str) -> bool:
    """Whether the first clock shows that a time control such as `90+30` counts minutes."""
    stated = parse_time_control(time_control).first_seconds or 0
    clock = FIRST_CLOCK.search(movetext) if 0 < stated <= MAX_MINUTES else None
    return bool(clock) and _is_near(_seconds(clock), 60 * stated)


def with_whole_clocks(control: TimeControl, movetext: str) -> str:
    """Adds the seconds to clocks such as `1:30`, if the time control shows that they are hours."""
    clock = FIRST_CLOCK.search(movetext) if (control.first_seconds or 0) >= 600 else None
    if clock and not clock[3] and _is_near(60 * _seconds(clock), control.first_seconds or 0):
        return _TWO_PART_CLOCK.sub(r"\1:00", movetext)
    return movetext


def _seconds(clock: re.Match[str] | None) -> int:
    parts = [int(part) for part in clock.groups() if part] if clock else []
    return functools.reduce(lambda total, part: 60 * total + part, parts, 0)


def _is_near(first_clock: float, start: float) -> bool:
    """A player may come late, or have got an increment already."""
    return start / 2 <= first_clock <= 1.5 * start


def went_berserk(control: TimeControl, clocks: npt.NDArray[np.float64], *, in_arena: bool) -> bool:
    """Say whether a player went berserk, from their clock after each move of a Lichess game."""
    base = control.base_seconds or 0
    # Lichess rounds the half to a second.
    if abs(clocks[0] - base / 2) <= 0.5 and base >= _SHORTEST_BERSERK_BASE_SECONDS:
        return True
    if not (in_arena and control.berserk_keeps_time):
        return False
    changes = np.diff(clocks)
    return len(changes) >= _MOVES_TO_SEE_NO_INCREMENT and bool(np.all(changes <= 0))
