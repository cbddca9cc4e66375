"""A grading method: the parameters that the SQL in `schemas/sql` reads. TOML files mirror it."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from plymill.schemas.skill import Skill
from plymill.schemas.strength import Strength

# Every number is bounded, which also keeps out NaN, infinity and overflow in the SQL's sums.
Centipawns = Annotated[int, Meta(ge=1, le=100_000)]
Percent = Annotated[float, Meta(ge=0, le=100)]
Constant = Annotated[float, Meta(ge=-1000, le=1000)]

ERROR_LABELS = ("inaccuracy", "mistake", "blunder")  # mildest first


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One table of a method file. None is written `false`."""


class Curve(_Section, frozen=True):
    """The rules that turn an eval into a win percent."""

    slope: Annotated[float, Meta(gt=0, le=1)]
    clamp_cp: Centipawns
    mate_cp: Centipawns | None  # None: as much as the clamp
    mate_is_certain: bool
    beyond_clamp_is_certain: bool


class MoveScore(_Section, frozen=True):
    """The rules that turn the win percent that a move lost into its score."""

    measure: Literal["accuracy", "loss_index"]
    scale: Constant
    decay: Annotated[float, Meta(ge=0, le=10)]
    offset: Constant
    bonus: Constant
    floor: Percent
    loss_cap_cp: Centipawns | None


class Skip(_Section, frozen=True):
    """The moves that count toward nothing."""

    mating_move: bool
    book: bool
    forced: bool
    opening: bool
    first_plies: Annotated[int, Meta(ge=0, le=10_000)]
    after_plies: Annotated[int, Meta(ge=1, le=10_000)] | None
    decided_cp: Centipawns | None
    faster_than_seconds: Annotated[float, Meta(gt=0, le=1e6)] | None


class GameScore(_Section, frozen=True):
    """The rules that turn a player's move scores into one for the game."""

    mean: Literal["two_means", "weighted", "harmonic", "none"]
    weights: Literal["volatility", "deviation", "legal_moves", "equal"]
    needs_both_colors: bool
    decimals: Annotated[int, Meta(ge=0, le=10)] | None


class Labels(_Section, frozen=True):
    """The rules that give a move's loss a word."""

    rule: Literal["lichess", "win_loss", "none"]
    inaccuracy: Percent
    mistake: Percent
    blunder: Percent
    spare_best: bool
    spare_book: bool
    great_cp: Centipawns | None
    good_cp: Centipawns | None

    def __post_init__(self) -> None:
        if not self.inaccuracy <= self.mistake <= self.blunder:
            raise ValueError("`inaccuracy`, `mistake` and `blunder` must rise in that order")
        if (self.great_cp is None) != (self.good_cp is None):
            raise ValueError("`great_cp` and `good_cp` must be set together")
        if (self.great_cp or 0) > (self.good_cp or 0):
            raise ValueError("`great_cp` must not exceed `good_cp`")


class Critical(_Section, frozen=True):
    """The moves that a review points to."""

    min_win_loss: Percent | None
    below_accuracy: Percent | None
    at_most: Annotated[int, Meta(ge=1, le=10_000)] | None


class Method(_Section, frozen=True):
    """How evals become scores and labels."""

    # It becomes part of column names.
    name: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]{0,39}\Z")]
    description: str
    curve: Curve
    move: MoveScore
    skip: Skip
    game: GameScore
    labels: Labels
    critical: Critical
    strength: Strength | None = None
    skill: Skill | None = None

    def __post_init__(self) -> None:
        if self.strength and self.skill:
            raise ValueError("a method can have `[strength]` or `[skill]`, but not both")
        if self.move.measure != "loss_index":
            return
        if self.game.mean not in ("weighted", "none"):
            raise ValueError('a loss index needs `game.mean` to be "weighted" or "none"')
        if self.game.weights == "deviation":
            raise ValueError('`game.weights` can be "deviation" only for an accuracy')

    @property
    def parameters(self) -> dict[str, Any]:
        """Everything that a result depends on."""
        values: dict[str, Any] = msgspec.to_builtins(self)
        del values["name"], values["description"]
        return {name: section for name, section in values.items() if section is not None}

    @property
    def fit(self) -> Strength | Skill | None:
        """What `plymill fit` learned, if its game score comes from that."""
        return self.strength or self.skill

    @property
    def measure(self) -> Literal["accuracy", "loss_index", "strength", "skill"]:
        """What its game score is."""
        if self.skill:
            return "skill"
        return "strength" if self.strength else self.move.measure

    @property
    def score_column(self) -> str | None:
        """The column of `player_games` that holds its game score, if it defines one."""
        if self.game.mean == "none" and not self.fit:
            return None
        return "loss_index" if self.name == "mq" else f"{self.measure}_{self.name}"
