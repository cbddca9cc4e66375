"""What `plymill player` measures, and in which tables."""

from dataclasses import dataclass, replace
from typing import Literal

from plymill.statistics.figures import Unit

WINNING_PERCENT = 75


@dataclass(frozen=True)
class Measure:
    name: str  # a column of the table `profile_ROWS`, which profile_*.sql defines
    label: str
    rows: Literal["sides", "moves", "phases"]
    sign: int  # 1 if more is better, -1 if less is, and 0 if it is neither good nor bad
    most: float | None = None  # if the measure runs from 0 to a limit

    @property
    def unit(self) -> Unit:
        return "ply" if self.rows == "moves" else "player-game"


RATING = Measure("rating", "rating", "sides", 0)
SCORE = Measure("score", "score", "sides", 1, most=1)
SKILL = Measure("skill", "skill", "sides", 1)
ACCURACY = Measure("accuracy", "accuracy", "sides", 1, most=100)
BLUNDERS = Measure("blunders", "blunders", "moves", -1, most=1)
_PLAY = (SKILL, ACCURACY, BLUNDERS)


@dataclass(frozen=True)
class ProfileTable:
    name: str
    measures: tuple[Measure, ...]
    split: str = "all"
    # SQL over the measures' rows.
    level: str = "'all'"
    subset: str = "'all'"
    condition: str = "true"


TREND = ProfileTable("trend", (SKILL, ACCURACY, RATING), "period", subset="speed")
TABLES = (
    ProfileTable("overall", (*_PLAY, SCORE, RATING)),
    ProfileTable("by_speed", (*_PLAY, SCORE), "speed", "speed"),
    ProfileTable("by_color", (*_PLAY, SCORE), "color", "color"),
    ProfileTable(
        "by_phase",
        (replace(SKILL, rows="moves"), replace(ACCURACY, rows="phases"), BLUNDERS),
        "phase",
        "lichess_phase",
    ),
    ProfileTable(
        "by_opening",
        (*_PLAY, SCORE),
        "opening",
        "opening",
        subset="color",
        condition="(color, opening) IN (SELECT color, opening FROM frequent_openings)",
    ),
    ProfileTable(
        "chances",
        (
            Measure("conversion", "won positions converted", "sides", 1, most=1),
            Measure("saving", "lost positions saved", "sides", 1, most=1),
            Measure("punishing", "mistakes punished", "moves", 1, most=1),
        ),
    ),
    ProfileTable(
        "clock",
        (
            Measure("time_used", "time used by move 20", "moves", 0, most=1),
            Measure("time_trouble", "moves in time trouble", "moves", -1, most=1),
            replace(BLUNDERS, name="blunders_in_time_trouble", label="blunders in time trouble"),
            replace(BLUNDERS, name="blunders_with_time", label="blunders with time to spare"),
            Measure("lost_on_time", "games lost on time", "sides", -1, most=1),
        ),
    ),
)
MEASURES = {measure.name: measure for table in TABLES for measure in table.measures}
