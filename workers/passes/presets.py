"""The presets, and the analysis that each one makes."""

import msgspec

from plymill.base.errors import UsageError
from plymill.schemas.analysis import Analysis, EngineIdentity
from plymill.workers.engine.search import Limit
from plymill.workers.model.modelfile import ModelFile, shipped_model
from plymill.workers.passes.plans import (
    Adaptive,
    Analyse,
    Blending,
    Deepening,
    Ladder,
    Plan,
    Rung,
    Uniform,
    settings_of,
)

# Stockfish searches no deeper, and counts nodes in 64 bits.
_MAX_DEPTH, _MAX_NODES = 245, 10**12

# Tuned against Lichess's server evals; docs/reference/search.md gives the reasons. Papers cite
# these names, so no number here may change.
ADAPTIVE_PRESETS = {
    "bulk": Adaptive(
        scan_nodes=120,
        passes=(
            Deepening(500, error=0.40, stake=3.3),
            Deepening(1_400, error=0.80, stake=8.0),
            Deepening(3_500, error=1.45, stake=17.0),
            Deepening(8_000, error=2.80, stake=36.0),
        ),
        hash_megabytes=4,
    ),
    "fine": Adaptive(
        scan_nodes=250,
        passes=(
            Deepening(1_200, error=0.28, stake=1.7),
            Deepening(4_000, error=0.54, stake=4.3),
            Deepening(12_000, error=1.10, stake=9.0),
            Deepening(36_000, error=2.00, stake=19.0),
        ),
        hash_megabytes=8,
    ),
}
PRESETS: dict[str, Plan] = {
    **ADAPTIVE_PRESETS,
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


class Search(msgspec.Struct, frozen=True):
    """What a user asked for: a preset, with a model of their own or not, or one uniform limit."""

    preset: str | None = None
    nodes: int | None = None
    depth: int | None = None
    analyse_nodes: int | None = None
    model: ModelFile | None = None

    def __post_init__(self) -> None:
        limits = {
            "--nodes": (self.nodes, _MAX_NODES),
            "--depth": (self.depth, _MAX_DEPTH),
            "--analyse-nodes": (self.analyse_nodes, _MAX_NODES),
        }
        given = {flag: pair for flag, pair in limits.items() if pair[0] is not None}
        if len(given) > 1 or (given and self.preset is not None):
            raise UsageError("Choose one of --preset, --nodes, --depth and --analyse-nodes.")
        for flag, (value, most) in given.items():
            if type(value) is not int or not 1 <= value <= most:
                raise UsageError(
                    f"{flag} must be a whole number from 1 to {most:,}, not {value!r}."
                )
        if self.preset not in (None, *PRESETS):
            raise UsageError(
                f"There is no preset {self.preset!r}. Choose from {', '.join(PRESETS)}."
            )
        if self.model and self.preset not in ADAPTIVE_PRESETS:
            raise UsageError(f"--model needs --preset {' or '.join(ADAPTIVE_PRESETS)}.")

    @property
    def label(self) -> str:
        """The word for this search in an analysis's name."""
        if self.nodes:
            return f"nodes-{self.nodes}"
        if self.depth:
            return f"depth-{self.depth}"
        if self.analyse_nodes:
            return f"analyse-{self.analyse_nodes}"
        if self.model:
            return f"{self.preset}-tuned"
        return self.preset or DEFAULT_PRESET

    def analysis(self, engine: EngineIdentity) -> Analysis:
        return Analysis.of_engine(engine, self.label, settings_of(self._plan(engine)))

    def fits(self, engine: EngineIdentity) -> bool:
        return self.model is None or self.model.engine == engine

    def makes(self, analysis: Analysis) -> bool:
        """Whether this is the search behind an analysis, whatever its engine."""
        engine = analysis.engine
        return bool(engine and self.fits(engine) and self.analysis(engine).name == analysis.name)

    def _plan(self, engine: EngineIdentity) -> Plan:
        if self.nodes or self.depth:
            return Uniform(Limit(self.depth, self.nodes))
        if self.analyse_nodes:
            return Analyse(Limit(nodes=self.analyse_nodes))
        plan = PRESETS[self.preset or DEFAULT_PRESET]
        if isinstance(plan, Adaptive) and (model := self.model or shipped_model(engine)):
            return msgspec.structs.replace(plan, model=model.network_for(engine, self.preset or ""))
        return plan
