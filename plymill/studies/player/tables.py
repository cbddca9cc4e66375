"""The tables of `plymill player`, and what each measures. `--help` reads this, so it is light."""

from dataclasses import dataclass, replace
from typing import Literal

from plymill.schemas.skill import TYPICAL_MOVES

WINNING_PERCENT = 75


@dataclass(frozen=True)
class Measure:
    name: str  # a column of `rows`
    label: str
    rows: Literal["sides", "side_moves", "side_phases"]  # a file in sql/
    sign: int  # 1 if more is better, -1 if less is, and 0 if it is neither good nor bad
    most: float | None = None  # if the measure runs from 0 to a limit

    @property
    def unit(self) -> Literal["ply", "player-game"]:
        return "ply" if self.rows == "side_moves" else "player-game"


RATING = Measure("rating", "rating", "sides", 0)
SCORE = Measure("score", "score", "sides", 1, most=1)
SKILL = Measure("skill", "skill", "sides", 1)
ACCURACY = Measure("accuracy", "accuracy", "sides", 1, most=100)
BLUNDERS = Measure("blunders", "blunders", "side_moves", -1, most=1)
_PLAY = (SKILL, ACCURACY, BLUNDERS)


@dataclass(frozen=True)
class PlayerTable:
    """The player's mean of each measure beside the peers', at each level of a split."""

    name: str
    title: str
    explanation: str
    measures: tuple[Measure, ...]
    split: str = "all"
    # SQL over the measures' rows.
    level: str = "'all'"
    subset: str = "'all'"
    condition: str = "true"
    also_needs: tuple[str, ...] = ()  # other files in sql/ whose tables that SQL reads

    @property
    def needs(self) -> list[str]:
        return sorted({*(measure.rows for measure in self.measures), *self.also_needs})


OVERALL = PlayerTable(
    "overall",
    "Overall",
    "Skill is earned by losing less than people usually lose in the same situation, and rises "
    "by about 1 for each point of rating. Accuracy and blunders are by Lichess's rules.",
    (*_PLAY, SCORE, RATING),
)
TREND = PlayerTable(
    "trend",
    "Trend",
    "The peers of a period are those of the rating that the player had then.",
    (SKILL, ACCURACY, RATING),
    split="period",  # its `level` depends on how long the player's games span
    subset="speed",
)
TABLES = (
    OVERALL,
    TREND,
    PlayerTable(
        "by_speed",
        "By speed",
        "Each speed has its own ratings, and so its own peers.",
        (*_PLAY, SCORE),
        split="speed",
        level="speed",
    ),
    PlayerTable(
        "by_color",
        "By colour",
        "The peers have the same colour.",
        (*_PLAY, SCORE),
        split="color",
        level="color",
    ),
    PlayerTable(
        "by_phase",
        "By phase",
        f"The phases are Lichess's. Skill is that of {TYPICAL_MOVES} such moves, as in a game.",
        (replace(SKILL, rows="side_moves"), replace(ACCURACY, rows="side_phases"), BLUNDERS),
        split="phase",
        level="lichess_phase",
    ),
    PlayerTable(
        "by_opening",
        "By opening",
        "Whole games, in the player's most frequent openings. The peers have the same opening and "
        "colour.",
        (*_PLAY, SCORE),
        split="opening",
        level="opening",
        subset="color",
        condition="(color, opening) IN (SELECT color, opening FROM frequent_openings)",
        also_needs=("frequent_openings",),
    ),
    PlayerTable(
        "chances",
        "Chances",
        f"A won position has a win percent of {WINNING_PERCENT} or more, and is converted if the "
        f"game is won. A lost one has {100 - WINNING_PERCENT} or less, and is saved by a draw or a "
        "win. A mistake is punished if the reply is not even an inaccuracy.",
        (
            Measure("conversion", "won positions converted", "sides", 1, most=1),
            Measure("saving", "lost positions saved", "sides", 1, most=1),
            Measure("punishing", "mistakes punished", "side_moves", 1, most=1),
        ),
    ),
    PlayerTable(
        "clock",
        "The clock",
        "Time trouble is under a tenth of the time that a game of 40 moves allows. Blunders are "
        "counted here only in undecided positions, at a win percent of 10 to 90.",
        (
            Measure("time_used", "time used by move 20", "side_moves", 0, most=1),
            Measure("time_trouble", "moves in time trouble", "side_moves", -1, most=1),
            replace(BLUNDERS, name="blunders_in_time_trouble", label="blunders in time trouble"),
            replace(BLUNDERS, name="blunders_with_time", label="blunders with time to spare"),
            Measure("lost_on_time", "games lost on time", "sides", -1, most=1),
        ),
    ),
)
MEASURES = {measure.name: measure for table in TABLES for measure in table.measures}
