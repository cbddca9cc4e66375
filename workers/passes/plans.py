"""Search plans: everything about a search that affects a row, as an analysis records it."""

from typing import Any, Literal

import msgspec

from plymill.base.errors import PlymillError
from plymill.schemas.analysis import Analysis
from plymill.workers.engine.search import Limit
from plymill.workers.model.network import Network

# The scale that an engine's scores are converted to (`model/scale.py`). Unset, they stay its own.
ScaleName = Literal["stockfish-17.1"] | msgspec.UnsetType


class Uniform(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="uniform-1"):
    """One search of every position, first to last, with the scores left as they are."""

    limit: Limit
    hash_megabytes: int = 16


class Analyse(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="analyse-1"):
    """A plan like `Uniform` that takes a search's last score even if it is a bound, as python-chess
    does.
    """

    limit: Limit
    hash_megabytes: int = 16


class Rung(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A deeper search of the positions with at least so many points of win percent at stake."""

    limit: Limit
    stake: float


class Blending(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How much other scores count in a position's eval, against 1 for its own raw score."""

    after_best_move: float = 0.6
    after_gain: float = 3.0
    previous_depth: float = 0.5
    # The search of an earlier pass. Unset, it counts for nothing and is not part of the name.
    previous_pass: float | msgspec.UnsetType = msgspec.UNSET
    # Each ply of depth multiplies a score's weight by this: the square root of its cost in nodes.
    per_depth: float = 1.28
    # Greater depths occur only in trivial positions, so they add no weight.
    full_depth: int = 20


class Ladder(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="ladder-1"):
    """A scan of every position, deeper searches where most is at stake, and reconciling."""

    scan: Limit
    rungs: tuple[Rung, ...]
    blending: Blending
    # The stake in each centipawn of a swing. ACPL counts these where win percent hardly moves.
    stake_per_cp: float
    # Lichess's win-percent curve. It is recorded here, apart from the grading methods, because it
    # steers the search: a new method must not change which positions were searched.
    slope: float = 0.00368208
    decided_cp: int = 1000
    hash_megabytes: int = 16
    scale: ScaleName = msgspec.UNSET


class Deepening(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One more search of the positions whose score is most in doubt."""

    nodes: int
    # A model picks those with at least this expected error, in the model's own unit.
    error: float
    # Some analyses in older lakes have no model. They pick by the win percent that is at stake.
    stake: float | msgspec.UnsetType = msgspec.UNSET


class Adaptive(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="adaptive-1"):
    """A very short scan and deeper passes. A model picks positions and reconciles."""

    scan_nodes: int
    passes: tuple[Deepening, ...]
    hash_megabytes: int
    model: Network | None = None
    # Errors count for more in a game whose mean loss of win percent is under the second number. A
    # mean under the first number counts as that number, which limits the cost of a flawless game.
    clean_losses: tuple[float, float] | msgspec.UnsetType = msgspec.UNSET
    scale: ScaleName = msgspec.UNSET


# A plan's tag names its algorithm. A change to the code that alters a row needs a new tag, or a new
# field that older analyses leave unset.
Plan = Uniform | Analyse | Ladder | Adaptive


def deepest_limit(plan: Plan) -> Limit:
    if isinstance(plan, Adaptive):
        return Limit(nodes=plan.passes[-1].nodes)
    return plan.rungs[-1].limit if isinstance(plan, Ladder) else plan.limit


def plan_of(analysis: Analysis) -> Plan:
    try:
        plan: Plan = msgspec.convert(analysis.settings, Plan)
        if settings_of(plan) != analysis.settings:
            raise msgspec.ValidationError("a setting is missing or unknown")
    except msgspec.ValidationError as error:
        raise PlymillError(
            f"This version of plymill cannot search as {analysis.name} asks ({error}). "
            "Run the version that began the analysis, the same on every host."
        ) from error
    return plan


def settings_of(plan: Plan) -> dict[str, Any]:
    """Return a plan's settings.

    They pass through JSON, so that they equal those that are read back from a lake.
    """
    return msgspec.json.decode(msgspec.json.encode(plan), type=dict[str, Any])
