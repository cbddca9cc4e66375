"""The tables of `plymill player`. `--help` reads this, so it is light."""

from dataclasses import dataclass, replace

from plymill.studies.player.measures import (
    ACCURACY,
    BLUNDERS,
    CLOCK,
    CONVERSION,
    KINDS_OF_ERROR,
    LOSS,
    LOST_PERCENT,
    OPENING_LOSS,
    PUNISHING,
    RATING,
    RESULTS,
    SAVING,
    SCORE,
    SKILL,
    SKILL_UNTIL_LOST,
    WINNING_PERCENT,
    Measure,
)

# The level of games that a table compares its other levels with, but does not show.
OTHER_GAMES = "(other games)"
_PLAY = (SKILL, ACCURACY, BLUNDERS)


@dataclass(frozen=True)
class PlayerTable:
    """The player's mean of each measure beside the peers', at each level of a split."""

    name: str
    title: str
    explanation: str
    measures: tuple[Measure, ...]
    split: str = "all"
    # SQL over the columns of sql/sides.sql. For measures of moves, also over `lichess_phase`.
    level: str = "'all'"
    subset: str = "'all'"
    also_needs: tuple[str, ...] = ()  # other files in sql/ whose tables that SQL reads


OVERALL = PlayerTable(
    "overall",
    "Overall",
    "Skill is earned by losing less than people usually lose in the same situation. It is in "
    "points of Lichess's rapid rating, whatever the game. Accuracy and blunders are by Lichess's "
    "rules. Playing on in a lost game improves all three. So skill until lost leaves out the "
    f"moves made at a win percent under {LOST_PERCENT}. So does the loss per move, which is in "
    "points of win percent.",
    (
        *_PLAY,
        SKILL_UNTIL_LOST,
        LOSS,
        SCORE.claiming("better results", "worse results", RESULTS),
        RATING,
    ),
)
BY_ERROR = PlayerTable(
    "by_error",
    "By kind of error",
    "The win percent that each kind of error costs, divided among all moves. Only games whose "
    "errors have been explained count, for the player and for the peers.",
    KINDS_OF_ERROR,
)
TREND = PlayerTable(
    "trend",
    "Trend",
    "The peers of a period are those of the rating that the player had then.",
    (SKILL, ACCURACY, RATING),
    split="period",  # its `level` depends on how long the player's games span
    subset="speed",
)
BY_PHASE = PlayerTable(
    "by_phase",
    "By phase",
    "The phases are Lichess's. Skill is not shown, since its unit differs between them.",
    (LOSS, replace(ACCURACY, rows="side_phases"), BLUNDERS),
    split="phase",
    level="lichess_phase",
)
BY_OPENING = PlayerTable(
    "by_opening",
    "By opening",
    "The player's most frequent openings. The peers have the same opening and colour. The first "
    "measure is of the opening's moves, and the others are of whole games.",
    (OPENING_LOSS, *_PLAY, SCORE),
    split="opening",
    level="if((color, opening) IN (SELECT color, opening FROM frequent_openings), "
    f"opening, '{OTHER_GAMES}')",
    subset="color",
    also_needs=("frequent_openings",),
)
TABLES = (
    OVERALL,
    BY_ERROR,
    TREND,
    PlayerTable(
        "by_speed",
        "By speed",
        "Each speed has its own ratings, and so its own peers.",
        (LOSS, *_PLAY, SCORE),
        split="speed",
        level="speed",
    ),
    PlayerTable(
        "by_color",
        "By colour",
        "The peers have the same colour.",
        (LOSS, *_PLAY, SCORE),
        split="color",
        level="color",
    ),
    BY_PHASE,
    BY_OPENING,
    PlayerTable(
        "chances",
        "Chances",
        f"A won position has a win percent of {WINNING_PERCENT} or more, and is converted if the "
        f"game is won. A lost one has {100 - WINNING_PERCENT} or less, and is saved by a draw or a "
        "win. A mistake is punished if the reply is not even an inaccuracy.",
        (CONVERSION, SAVING, PUNISHING),
    ),
    PlayerTable(
        "clock",
        "The clock",
        "Time trouble is under a tenth of the time that a game of 40 moves allows. Blunders are "
        "counted here only in undecided positions, at a win percent of 10 to 90.",
        CLOCK,
    ),
)
MEASURES = {measure.name: measure for table in TABLES for measure in table.measures}
