"""The presets, and the analysis that each one makes."""

import msgspec
from msgspec.structs import replace

from plymill.base.errors import PlymillError, UsageError
from plymill.schemas.analysis import Analysis, EngineIdentity
from plymill.workers.engine.search import Limit
from plymill.workers.model.modelfile import ModelFile, shipped_model
from plymill.workers.model.scale import yardstick
from plymill.workers.passes.plans import (
    Adaptive,
    Analyse,
    Blending,
    Deepening,
    Ladder,
    Plan,
    Rung,
    Uniform,
    plan_of,
    settings_of,
)

# Stockfish searches no deeper, and counts nodes in 64 bits.
_MAX_DEPTH, _MAX_NODES = 245, 10**12

# A larger budget makes the passes of the smaller ones, and then goes over the game again with lower
# thresholds. Each sweep has the nodes of its passes, and the expected error from which a position
# gets them. Those give amateurs' games about 1,300, 9,000 and 33,000 nodes a ply.
_BULK = {500: 2.1, 1_400: 4.1, 4_000: 8.1, 11_000: 15.5}
_FINE = {1_400: 0.85, 4_000: 1.68, 11_000: 3.25, 32_000: 6.5}
_STANDARD = {4_000: 0.58, 11_000: 1.12, 32_000: 2.25, 100_000: 4.7}


def _budget(*sweeps: dict[int, float], hash_megabytes: int) -> Adaptive:
    passes = tuple(Deepening(nodes, error) for sweep in sweeps for nodes, error in sweep.items())
    return Adaptive(120, passes, hash_megabytes, clean_losses=(0.85, 2.6))


BUDGETS = {
    "bulk": _budget(_BULK, hash_megabytes=4),
    "fine": _budget(_BULK, _FINE, hash_megabytes=8),
    "standard": _budget(_BULK, _FINE, _STANDARD, hash_megabytes=16),
}
PRESETS: dict[str, Adaptive | Ladder] = {
    **BUDGETS,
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


class Search(msgspec.Struct, frozen=True):
    """What a user asked for: a preset, with a model of their own or not, or one uniform limit."""

    preset: str | None = None
    nodes: int | None = None
    depth: int | None = None
    model: ModelFile | None = None

    def __post_init__(self) -> None:
        limits = {"--nodes": (self.nodes, _MAX_NODES), "--depth": (self.depth, _MAX_DEPTH)}
        given = {flag: pair for flag, pair in limits.items() if pair[0] is not None}
        if len(given) > 1 or (given and self.preset is not None):
            raise UsageError("Choose one of --preset, --nodes and --depth.")
        for flag, (value, most) in given.items():
            if type(value) is not int or not 1 <= value <= most:
                raise UsageError(
                    f"{flag} must be a whole number from 1 to {most:,}, not {value!r}."
                )
        if self.preset not in (None, *PRESETS):
            raise UsageError(
                f"There is no preset {self.preset!r}. Choose from {', '.join(PRESETS)}, or "
                "continue one of the lake's analyses with --analysis NAME."
            )
        if self.model and (given or self.preset not in (None, *BUDGETS)):
            raise UsageError(f"--model goes only with the presets {', '.join(BUDGETS)}.")

    @property
    def label(self) -> str:
        """The word for this search in an analysis's name."""
        if self.nodes:
            return f"nodes-{self.nodes}"
        if self.depth:
            return f"depth-{self.depth}"
        preset = self.preset or DEFAULT_PRESET
        return f"{preset}-tuned" if self.model else preset

    def analysis(self, engine: EngineIdentity) -> Analysis:
        return Analysis.of_engine(engine, self.label, settings_of(self.plan(engine)))

    def fits(self, engine: EngineIdentity) -> bool:
        return self.model is None or self.model.engine == engine

    def makes(self, analysis: Analysis) -> bool:
        """Return whether a new analysis by this search would have this one's settings."""
        engine = analysis.engine
        return bool(
            engine and self.fits(engine) and settings_of(self.plan(engine)) == analysis.settings
        )

    def continues(self, analysis: Analysis) -> bool:
        """Return whether a lake's analysis is this search, as any release defined it.

        Such an analysis goes on with the settings that it has stored.
        """
        if analysis.label != self.label:
            return self.makes(analysis)
        plan = plan_of(analysis) if self.model else None
        return not self.model or (isinstance(plan, Adaptive) and plan.model == self.model.network)

    def plan(self, engine: EngineIdentity) -> Plan:
        if self.nodes:
            return Analyse(Limit(nodes=self.nodes))
        if self.depth:
            return Uniform(Limit(depth=self.depth))
        if self.model and not self.fits(engine):
            raise PlymillError(
                f"The model was fitted for {self.model.engine}, but the engine is {engine}. "
                "Name its engine with --engine, or fit another with `plymill tune`."
            )
        plan = PRESETS[self.preset or DEFAULT_PRESET]
        if isinstance(plan, Adaptive):
            plan = replace(plan, model=(self.model or shipped_model()).network)
        return plan if engine == yardstick().engine else replace(plan, scale="stockfish-17.1")
