"""The ways to spend engine time, and the analysis that each one makes."""

from typing import Any

import msgspec

from plymill.schemas.analysis import Analysis, EngineIdentity
from plymill.schemas.errors import PlymillError, UsageError
from plymill.workers.engine.search import Limit

# Stockfish searches no deeper, and counts nodes in 64 bits.
_MAX_DEPTH, _MAX_NODES = 245, 10**12


class Uniform(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="uniform-1"):
    """One search of every position, first to last, with the scores left as they are."""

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
    # The search of an earlier pass. Unset, it counts for nothing and is no part of the name.
    previous_pass: float | msgspec.UnsetType = msgspec.UNSET
    # Each ply of depth multiplies a score's weight by this: the square root of its cost in nodes.
    per_depth: float = 1.28
    # Depths past this come from trivial positions, and tell nothing more.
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


# A plan's tag names its algorithm. Any change to the code that alters a row needs a new tag.
Plan = Uniform | Ladder

# Tuned against Lichess's server evals; docs/search.md gives the reasons.
PRESETS = {
    "quick": Ladder(
        scan=Limit(depth=7, nodes=4_000),
        rungs=(Rung(Limit(depth=10, nodes=4_500), 4.0), Rung(Limit(depth=13, nodes=20_000), 11.0)),
        blending=Blending(),
        stake_per_cp=0.0,
    ),
    "standard": Ladder(
        scan=Limit(depth=9, nodes=16_000),
        rungs=(Rung(Limit(depth=13, nodes=19_000), 3.5), Rung(Limit(depth=16, nodes=85_000), 10.5)),
        blending=Blending(previous_pass=0.5),
        stake_per_cp=0.06,
    ),
    "deep": Ladder(
        scan=Limit(depth=14, nodes=100_000),
        rungs=(
            Rung(Limit(depth=18, nodes=220_000), 3.0),
            Rung(Limit(depth=22, nodes=750_000), 10.0),
        ),
        blending=Blending(previous_pass=0.5),
        stake_per_cp=0.06,
        hash_megabytes=64,
    ),
}
DEFAULT_PRESET = "standard"


def engine_analysis(
    engine: EngineIdentity,
    *,
    preset: str | None = None,
    nodes: int | None = None,
    depth: int | None = None,
) -> Analysis:
    """The analysis that this engine makes under a preset, or under one uniform limit."""
    if sum(choice is not None for choice in (preset, nodes, depth)) > 1:
        raise UsageError("Choose one of --preset, --nodes and --depth.")
    plan: Plan
    if nodes is not None:
        label, plan = f"nodes-{nodes}", Uniform(Limit(nodes=_within("--nodes", nodes, _MAX_NODES)))
    elif depth is not None:
        label, plan = f"depth-{depth}", Uniform(Limit(depth=_within("--depth", depth, _MAX_DEPTH)))
    else:
        label = DEFAULT_PRESET if preset is None else preset
        if label not in PRESETS:
            raise UsageError(f"There is no preset {label!r}. Choose from {', '.join(PRESETS)}.")
        plan = PRESETS[label]
    return Analysis.of_engine(engine, label, _settings(plan))


def plan_of(analysis: Analysis) -> Plan:
    try:
        plan: Plan = msgspec.convert(analysis.settings, Plan)
        if _settings(plan) != analysis.settings:
            raise msgspec.ValidationError("a setting is missing or unknown")
    except msgspec.ValidationError as error:
        raise PlymillError(
            f"This version of plymill cannot search as {analysis.name} asks ({error}). "
            "Run the version that began the analysis, the same on every host."
        ) from error
    return plan


def _settings(plan: Plan) -> dict[str, Any]:
    """Through JSON, so that they equal the settings that are read back from a lake."""
    return msgspec.json.decode(msgspec.json.encode(plan), type=dict[str, Any])


def _within(flag: str, value: int, most: int) -> int:
    if type(value) is not int or not 1 <= value <= most:
        raise UsageError(f"{flag} must be a whole number from 1 to {most:,}, not {value!r}.")
    return value
