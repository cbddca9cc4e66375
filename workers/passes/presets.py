"""The ways to spend engine time, and the analysis that each one makes."""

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
    limit: Limit
    swing: float


class Ladder(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="ladder-0"):
    """A scan of every position, then deeper searches where the eval moved."""

    scan: Limit
    rungs: tuple[Rung, ...]
    hash_megabytes: int = 16


# A plan's tag names its algorithm. Any change to the code that alters a row needs a new tag.
Plan = Uniform | Ladder

PRESETS = {
    "quick": Ladder(Limit(nodes=500), (Rung(Limit(nodes=3000), 3), Rung(Limit(nodes=15000), 6))),
    "standard": Ladder(
        Limit(nodes=3000), (Rung(Limit(nodes=15000), 3), Rung(Limit(nodes=60000), 7))
    ),
    "deep": Ladder(
        Limit(nodes=30000), (Rung(Limit(nodes=150000), 3), Rung(Limit(nodes=600000), 7))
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
    # Through JSON, so that it equals the analysis that is read back from a lake.
    return Analysis.of_engine(engine, label, msgspec.json.decode(msgspec.json.encode(plan)))


def plan_of(analysis: Analysis) -> Plan:
    try:
        plan: Plan = msgspec.convert(analysis.settings, Plan)
    except msgspec.ValidationError as error:
        raise PlymillError(
            f"This version of plymill cannot search as {analysis.name} asks ({error}). "
            "Run the version that began the analysis, the same on every host."
        ) from error
    return plan


def _within(flag: str, value: int, most: int) -> int:
    if type(value) is not int or not 1 <= value <= most:
        raise UsageError(f"{flag} must be a whole number from 1 to {most:,}, not {value!r}.")
    return value
