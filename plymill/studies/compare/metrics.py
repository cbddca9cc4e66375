"""The game scores that are compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from plymill.pipeline.grading.catalog import BUILT_IN_NAMES
from plymill.schemas.method import Method

# The least and the most that a score can be, by its measure.
BOUNDS = {
    "acpl": (0, math.inf),
    "accuracy": (0, 100),
    "loss_index": (0, 200),
    "strength": (-math.inf, math.inf),
    "skill": (-math.inf, math.inf),
}


@dataclass(frozen=True)
class Metric:
    column: str  # of `player_games`
    label: str
    method: str
    measure: str  # `strength`, `skill`, or its column of `method_scores`

    @property
    def sign(self) -> int:
        """1 if a higher score is better, else -1."""
        return 1 if self.measure == "accuracy" or self.is_fitted else -1

    @property
    def is_fitted(self) -> bool:
        return self.measure in ("strength", "skill")

    @property
    def bounds(self) -> tuple[float, float]:
        return BOUNDS[self.measure]

    @property
    def weight(self) -> str | None:
        """The column of `sides` that weighs a game: a loss index pools moves across games."""
        return f"weight_{self.method}" if self.measure == "loss_index" else None


ACPL = Metric("acpl", "ACPL", "lichess", "acpl")
SKILL = Metric("skill", "skill", "lichess", "skill")


@dataclass(frozen=True)
class Contenders:
    """What a comparison sets side by side."""

    metrics: tuple[Metric, ...]  # ACPL is the first
    methods: list[Method]  # that have their own scores for single moves
    # Only players that no fit has seen can judge how well the metrics track rating.
    held_out_percent: int | None
    held_out_by: list[str]  # the columns that those fits hashed

    @classmethod
    def of(cls, methods: Sequence[Method]) -> "Contenders":
        # A fitted method scores single moves as Lichess does.
        unfitted = [method for method in methods if not method.fit]
        held_out = min((m.fit.held_out_percent for m in methods if m.fit), default=None)
        hashed = {"player_id" if m.fit.held_out_by_id else "player" for m in methods if m.fit}
        return cls(metrics_of(methods), unfitted, held_out, sorted(hashed))


def rank_term(column: str) -> str:
    """Name the column that `ranks.sql` adds for this one."""
    return f"rank({column})"


def metrics_of(methods: Sequence[Method]) -> tuple[Metric, ...]:
    """ACPL, every method's game score, a user's ACPL where it is defined otherwise, and skill."""
    metrics = [ACPL]
    for method in methods:
        name, measure = method.name, method.measure
        if method.score_column:
            label = f"{name} {measure.replace('_', ' ')}"
            metrics.append(Metric(method.score_column, label, name, measure))
        if name not in BUILT_IN_NAMES and _acpl_rules(method) != _acpl_rules(methods[0]):
            metrics.append(Metric(f"acpl_{name}", f"{name} ACPL", name, "acpl"))
    return (*metrics, SKILL)


def _acpl_rules(method: Method) -> tuple[object, ...]:
    return method.curve.clamp_cp, method.curve.mate_cp, method.move.loss_cap_cp, method.skip
