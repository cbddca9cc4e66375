"""What `plymill player` measures. `--help` reads this, so it is light."""

from dataclasses import dataclass, replace
from typing import Literal

WINNING_PERCENT = 75
# Under this win percent a position is lost, and at most this much is left to lose.
LOST_PERCENT = 10
PLAY, RESULTS, ERRORS = "play", "results", "errors"


@dataclass(frozen=True)
class Claim:
    """What a finding says of a value that is higher or lower than the peers'."""

    higher: str
    lower: str
    topic: str  # measures of one topic mostly tell one fact, so only the clearest is named


@dataclass(frozen=True)
class Measure:
    name: str  # a column of `rows`
    label: str
    rows: Literal["sides", "side_moves", "side_phases", "side_skills"]  # a file in sql/
    sign: int  # 1 if more is better, -1 if less is, and 0 if it is neither good nor bad
    most: float | None = None  # if the measure runs from 0 to a limit
    claim: Claim | None = None  # without one, it is shown but never a strength or a weakness

    @property
    def key(self) -> str:
        """Tell it from a measure of the same name in other rows."""
        return f"{self.rows}.{self.name}"

    @property
    def unit(self) -> Literal["ply", "player-game"]:
        return "ply" if self.rows == "side_moves" else "player-game"

    @property
    def topic(self) -> str | None:
        return self.claim.topic if self.claim else None

    def claiming(self, higher: str, lower: str, topic: str | None = None) -> "Measure":
        return replace(self, claim=Claim(higher, lower, topic or self.name))


def _share(name: str, label: str, rows: Literal["sides", "side_moves"], sign: int) -> Measure:
    return Measure(name, label, rows, sign, most=1)


def _loss(name: str, label: str) -> Measure:
    return Measure(name, label, "side_moves", -1)


RATING = Measure("rating", "rating", "sides", 0)
SCORE = _share("score", "score", "sides", 1)
# Moves in a lost position can lose little, so playing on improves these three. They make no claims.
SKILL = Measure("skill", "skill", "sides", 1)
ACCURACY = Measure("accuracy", "accuracy", "sides", 1, most=100)
BLUNDERS = _share("blunders", "blunders", "side_moves", -1)

SKILL_UNTIL_LOST = Measure("skill_until_lost", "skill until lost", "side_skills", 1).claiming(
    "more skill", "less skill", PLAY
)
LOSS = _loss("loss", "loss per move").claiming(
    "loses more win percent", "loses less win percent", PLAY
)
OPENING_LOSS = _loss("opening_loss", "loss per opening move").claiming(
    "costlier opening moves", "better opening moves"
)

CONVERSION = _share("conversion", "won positions converted", "sides", 1).claiming(
    "wins more of the won positions", "wins fewer of the won positions", RESULTS
)
SAVING = _share("saving", "lost positions saved", "sides", 1).claiming(
    "saves more of the lost positions", "saves fewer of the lost positions", RESULTS
)
PUNISHING = _share("punishing", "mistakes punished", "side_moves", 1).claiming(
    "punishes more mistakes", "punishes fewer mistakes"
)

CLOCK = (
    _share("time_used", "time used by move 20", "side_moves", 0),
    _share("time_trouble", "moves in time trouble", "side_moves", -1).claiming(
        "more time trouble", "less time trouble"
    ),
    _share("blunders_in_time_trouble", "blunders in time trouble", "side_moves", -1).claiming(
        "more blunders in time trouble", "fewer blunders in time trouble"
    ),
    _share("blunders_with_time", "blunders with time to spare", "side_moves", -1).claiming(
        "more blunders with time to spare", "fewer blunders with time to spare", PLAY
    ),
    _share("lost_on_time", "games lost on time", "sides", -1).claiming(
        "more losses on time", "fewer losses on time"
    ),
)


def _kind(name: str, label: str) -> Measure:
    """Measure the loss by one value of `kind` in sql/side_errors.sql."""
    return _loss(name, label).claiming(f"loses more by {label}", f"loses less by {label}", ERRORS)


# The kinds that a player can train as one pattern.
PATTERNS = (
    _kind("hangs_piece", "leaving pieces hanging"),
    _kind("allows_fork", "allowing forks"),
    _kind("allows_mate", "allowing mates"),
    _kind("misses_hanging_piece", "missing hanging pieces"),
    _kind("misses_mate", "missing mates"),
)
KINDS_OF_ERROR = (
    *PATTERNS,
    _kind("loses_material", "allowing other tactics"),
    _kind("misses_material", "missing other tactics"),
    _kind("other", "errors without a short tactic"),
)
LOSSES = (LOSS, OPENING_LOSS, *KINDS_OF_ERROR)  # in win percent for each move
