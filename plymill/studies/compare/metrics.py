"""The game scores that are compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from plymill.pipeline.grading.catalog import BUILT_IN_NAMES
from plymill.schemas.method import Method
from plymill.schemas.metric import MetricDefinition
from plymill.studies.render.numbers import Style

# The least and the most that a score can be, by its measure.
BOUNDS = {
    "acpl": (0, math.inf),
    "accuracy": (0, 100),
    "loss_index": (0, 200),
    "strength": (-math.inf, math.inf),
    "skill": (-math.inf, math.inf),
}
# A method's description is of the whole method. These define its game score.
_DEFINITIONS = {
    "lichess": "Lichess's score from 0 to 100 for the win percent that a side's moves lost.",
    "gchess": "GChess Review's version of Lichess's accuracy.",
    "chessblood": "Lichess's accuracy with no bonus, and without book moves and forced moves.",
    "pawnbook": "pawnbook's score from 0 to 100 for the win percent that a side's moves lost.",
    "mq": "MQ-Chess's mean loss of winning chances, with moves weighted by how many were legal.",
}


@dataclass(frozen=True)
class Metric:
    column: str  # of `sides`, and in a finished comparison of `player_games`
    label: str
    method: str
    measure: str  # `strength`, `skill`, `own`, or its column of `method_scores`
    definition: str
    # The other fields are for a metric of --metric.
    own: MetricDefinition | None = None
    scale: float = 1  # `sides` has its values times this, since sums and ranks have fixed decimals
    bit: int = 0  # in the column `scored` of `sides`, if some player-games have no value
    missing: int = 0  # how many have none

    @property
    def name(self) -> str:
        """Its column of `player_games`."""
        return self.own.name if self.own else self.column

    @property
    def sign(self) -> int:
        """1 if a higher score is better, else -1."""
        if self.own:
            return 1 if self.own.higher_is_better else -1
        return 1 if self.measure == "accuracy" or self.is_fitted else -1

    @property
    def is_fitted(self) -> bool:
        return self.measure in ("strength", "skill")

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that it can be in `sides`."""
        least, most = self.own.bounds if self.own else BOUNDS[self.measure]
        return least * self.scale, most * self.scale

    def style(self, usual: Style) -> Style:
        """Return `usual` with the decimals that suit the size of its values."""
        return replace(usual, decimals=max(usual.decimals + round(math.log10(self.scale)), 0))

    @property
    def weight(self) -> str | None:
        """The column of `sides` that weighs a game: a loss index pools moves across games."""
        return f"weight_{self.method}" if self.measure == "loss_index" else None

    @property
    def weight_in_means(self) -> str:
        """The SQL for a game's weight in a player's mean."""
        return f"({self.column} IS NOT NULL)::TINYINT" if self.bit else self.weight or "1"


ACPL = Metric("acpl", "ACPL", "lichess", "acpl", "The average centipawn loss of a side's moves.")
SKILL = Metric(
    "skill",
    "skill",
    "lichess",
    "skill",
    "How much less a side's moves lose than people usually lose in the same situations.",
)


@dataclass(frozen=True)
class Contenders:
    """What a comparison sets side by side."""

    metrics: tuple[Metric, ...]  # ACPL is the first
    methods: list[Method]  # that have their own scores for single moves
    # Only players that no fit has seen can judge how well the metrics track rating.
    held_out_percent: int | None
    held_out_by: list[str]  # the columns that those fits hashed

    @classmethod
    def of(cls, methods: Sequence[Method], own: Sequence[MetricDefinition] = ()) -> "Contenders":
        # A fitted method scores single moves as Lichess does.
        unfitted = [method for method in methods if not method.fit]
        held_out = min((m.fit.held_out_percent for m in methods if m.fit), default=None)
        hashed = {"player_id" if m.fit.held_out_by_id else "player" for m in methods if m.fit}
        added = (
            Metric(f"own_{number}", each.name, "lichess", "own", each.definition, each)
            for number, each in enumerate(own, 1)
        )
        return cls((*metrics_of(methods), *added), unfitted, held_out, sorted(hashed))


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
            definition = _DEFINITIONS.get(name) or method.description or f"By the method {name}."
            metrics.append(Metric(method.score_column, label, name, measure, definition))
        if name not in BUILT_IN_NAMES and _acpl_rules(method) != _acpl_rules(methods[0]):
            definition = f"ACPL by the rules of the method {name}."
            metrics.append(Metric(f"acpl_{name}", f"{name} ACPL", name, "acpl", definition))
    return (*metrics, SKILL)


def _acpl_rules(method: Method) -> tuple[object, ...]:
    return method.curve.clamp_cp, method.curve.mate_cp, method.move.loss_cap_cp, method.skip
