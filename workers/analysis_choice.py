"""Which analysis a command means, given its flags, the lake and the engines that are here."""

import logging
import re
from collections.abc import Callable

from plymill.base.errors import PlymillError, UsageError
from plymill.base.userpath import user_path
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.analysis import EMBEDDED, Analysis, EngineIdentity, scale_warning
from plymill.schemas.grade_options import AnalysisOptions
from plymill.workers.engine.install import STOCKFISH
from plymill.workers.execution import Execution
from plymill.workers.model.modelfile import read_model, shipped_model
from plymill.workers.passes.presets import ADAPTIVE_PRESETS, PRESETS, Search

_SEARCHES = ("preset", "nodes", "depth", "analyse_nodes")

log = logging.getLogger(__name__)


class AnalysisChoice(AnalysisOptions, frozen=True):
    """Finds the analysis that the options mean."""

    def __post_init__(self) -> None:
        ways = [name.replace("_", "-") for name in _SEARCHES if getattr(self, name) is not None]
        if self.evals == "embedded":
            ways.append("evals embedded")
            if self.analysis and self.analysis not in EMBEDDED.name:
                ways.append(f"analysis {self.analysis}")
        if len(ways) > 1:
            raise UsageError(f"--{ways[0]} and --{ways[1]} are different analyses. Choose one.")
        self.search()

    def search(self) -> Search:
        model = read_model(user_path(self.model)) if self.model else None
        return Search(self.preset, self.nodes, self.depth, self.analyse_nodes, model)

    @property
    def label(self) -> str | None:
        """The word for the chosen search in an analysis's name, if one was chosen."""
        if self.evals == "embedded":
            return EMBEDDED.name
        return self.search().label if any(getattr(self, name) for name in _SEARCHES) else None

    def resolve(
        self,
        execution: Execution,
        state: LakeState,
        has_run: Callable[[Analysis], bool] = lambda _: False,
    ) -> Analysis:
        """`has_run` says whether this same command has run under an analysis before."""
        if self.evals == "embedded":
            return EMBEDDED
        if not self.analysis:
            return self._begun(execution, state, has_run) or self._new(execution)
        if self.analysis == EMBEDDED.name:
            return self.agreeing(EMBEDDED)
        if any(self.analysis in name for name in state.analyses):
            return _continued(self.agreeing(state.find_analysis(self.analysis)), execution)
        search = self.search()
        for engine in execution.engines():
            for each in (search, *map(Search, PRESETS)):
                if each.fits(engine) and (made := each.analysis(engine)).name == self.analysis:
                    return self.agreeing(made)
        made = search.analysis(_engine_for(search, execution))
        cure = "Install the engine that was meant, or use the new name."
        if self.analysis in PRESETS:
            cure = f"Start one with --preset {self.analysis} in place of --analysis."
        raise PlymillError(
            f"The lake has no analysis {self.analysis}, and the engine here with these settings "
            f"makes {made.name}. {cure}"
        )

    def pinned(self, execution: Execution, state: LakeState) -> Analysis:
        """As `resolve`, but fail rather than replace an analysis that this choice has begun."""
        if self.analysis or self.evals == "embedded":
            return self.resolve(execution, state)
        search = self.search()
        earlier = [each for each in state.analyses.values() if _has_label(each, search.label)]
        if search.model and earlier:
            made = search.analysis(search.model.engine)
            if made not in earlier:
                raise PlymillError(
                    f"{earlier[0].name} was graded with another model than {self.model}. Restore "
                    f'that model, or add `analysis = "{made.name}"` to grade everything again.'
                )
            earlier = [made]
        if len(earlier) > 1:
            names = ", ".join(each.name for each in earlier)
            raise PlymillError(
                f"The lake has several `{search.label}` analyses: {names}. "
                "Name the one to continue with `analysis`."
            )
        return _continued(earlier[0], execution) if earlier else self._new(execution)

    def agreeing(self, named: Analysis) -> Analysis:
        """Return the named analysis, or raise if the other options ask for a different one."""
        if (label := self.label) and not _has_label(named, label):
            way = next(name for name in (*_SEARCHES, "evals") if getattr(self, name))
        elif self.model and not self.search().makes(named):
            way = "model"
        elif self.evals == "engine" and not named.engine:
            way = "evals"
        else:
            return named
        raise UsageError(
            f"--analysis {named.name} and --{way.replace('_', '-')} {getattr(self, way)} are "
            "different analyses. Choose one."
        )

    def _begun(
        self, execution: Execution, state: LakeState, has_run: Callable[[Analysis], bool]
    ) -> Analysis | None:
        """The lake's analysis of this search, so that installing an engine regrades nothing."""
        if execution.engine:
            return None
        begun = list(filter(self.search().makes, state.analyses.values()))
        largest_first = sorted(
            list(filter(has_run, begun)) or begun,
            key=lambda each: -sum(file.rows for file in state.files_of("games", each.name)),
        )
        if not largest_first:
            return None
        # An engine that is installed on the coordinator may be missing on its workers.
        if not (execution.broker and execution.has_installed_engine()):
            for analysis in largest_first:
                if analysis.engine and analysis.engine in execution.engines():
                    return analysis
        if execution.has_installed_engine():
            return _continued(largest_first[0], execution)
        return None

    def _new(self, execution: Execution) -> Analysis:
        search = self.search()
        engine = _engine_for(search, execution)
        if not (search.model or shipped_model(engine)):
            _warn_of_engine(engine, needs_model=search.preset in ADAPTIVE_PRESETS)
        return search.analysis(engine)


def _warn_of_engine(engine: EngineIdentity, *, needs_model: bool) -> None:
    """For an engine that has no model."""
    problems = []
    if needs_model:
        problems.append(
            f"plymill has no model for {engine}, so scores are reconciled by fixed rules."
        )
    if warning := scale_warning(engine.name):
        problems.append(warning)
    if not problems:
        return
    advice = (
        f"We recommend that you run `plymill engine install` first, which gets {STOCKFISH.name}. "
        "Then grade into a new lake, or name that engine with --engine."
    )
    if needs_model:
        advice += " To keep this engine, `plymill tune DUMP --output FILE` fits it a --model FILE."
    log.warning("%s %s", " ".join(problems), advice)


def _engine_for(search: Search, execution: Execution) -> EngineIdentity:
    return execution.engine_among(search.model.engine if search.model else None)


def _has_label(analysis: Analysis, label: str) -> bool:
    return analysis.name == label or bool(re.search(rf"-{label}-[0-9a-f]+$", analysis.name))


def _continued(analysis: Analysis, execution: Execution) -> Analysis:
    """Workers behind a broker check their own engines; a local one is checked here."""
    if analysis.engine and not execution.broker:
        engine = execution.engine_among(analysis.engine)
        if engine != analysis.engine:
            raise PlymillError(
                f"{analysis.name} was graded by {analysis.engine}, but the engine here is now "
                f"{engine}. Point --engine at the old version, or name a new analysis from "
                "`plymill doctor` to grade everything again."
            )
    return analysis
