"""Which analysis a command means, given its flags, the lake and the engines that are here."""

import logging
from collections.abc import Callable

from plymill.base.errors import PlymillError, UsageError
from plymill.base.jsonfile import read_json_file
from plymill.base.userpath import user_path
from plymill.launch.execution import Execution
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.analysis import EMBEDDED, Analysis, EngineIdentity, slug
from plymill.schemas.grade_options import AnalysisOptions
from plymill.workers.model.modelfile import read_model
from plymill.workers.passes.plans import plan_of
from plymill.workers.passes.presets import PRESETS, Search

_SEARCHES = ("preset", "nodes", "depth")

log = logging.getLogger(__name__)


class AnalysisChoice(AnalysisOptions, frozen=True):
    """Finds the analysis that the options mean."""

    def __post_init__(self) -> None:
        ways = [name for name in _SEARCHES if getattr(self, name) is not None]
        if self.evals == "embedded":
            ways.append("evals embedded")
            if self.analysis and self.analysis not in EMBEDDED.name:
                ways.append(f"analysis {self.analysis}")
        if len(ways) > 1:
            raise UsageError(f"--{ways[0]} and --{ways[1]} are different analyses. Choose one.")
        self.search()

    def search(self) -> Search:
        model = read_model(user_path(self.model)) if self.model else None
        return Search(self.preset, self.nodes, self.depth, model)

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
        """Choose the analysis to grade under.

        `has_run` says whether this same command has run under an analysis before.
        """
        if self.evals == "embedded":
            return EMBEDDED
        if not self.analysis:
            return self._begun(execution, state, has_run) or self._new(execution)
        if self.analysis == EMBEDDED.name:
            return self.agreeing(EMBEDDED)
        if self.analysis.endswith(".json"):
            return _continued(self.agreeing(_read_analysis(self.analysis)), execution)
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
        """Choose as `resolve` does, but fail rather than replace an analysis that this choice has
        begun.
        """
        if self.analysis or self.evals == "embedded":
            return self.resolve(execution, state)
        search = self.search()
        earlier = list(filter(search.continues, state.analyses.values()))
        namesakes = [each.name for each in state.analyses.values() if each.label == search.label]
        if search.model and namesakes and not earlier:
            made = search.analysis(search.model.engine)
            raise PlymillError(
                f"{namesakes[0]} was graded with another model than {self.model}. Restore "
                f'that model, or add `analysis = "{made.name}"` to grade everything again.'
            )
        if len(earlier) > 1:
            names = ", ".join(each.name for each in earlier)
            raise PlymillError(
                f"The lake has several `{search.label}` analyses: {names}. "
                "Name the one to continue with `analysis`."
            )
        return _continued(earlier[0], execution) if earlier else self._new(execution)

    def agreeing(self, named: Analysis) -> Analysis:
        """Return the named analysis, or raise if the other options ask for a different one."""
        search = self.search()
        is_named_search = named.label == self.label or search.makes(named)
        if self.label and (not is_named_search or (self.evals == "embedded" and named.engine)):
            way = next(name for name in (*_SEARCHES, "evals") if getattr(self, name))
        elif self.model and not search.continues(named):
            way = "model"
        elif self.evals == "engine" and not named.engine:
            way = "evals"
        else:
            return named
        raise UsageError(
            f"--analysis {named.name} and --{way} {getattr(self, way)} are "
            "different analyses. Choose one."
        )

    def _begun(
        self, execution: Execution, state: LakeState, has_run: Callable[[Analysis], bool]
    ) -> Analysis | None:
        """Return the lake's analysis of this search, if it has one.

        So neither a new release nor another engine on this host grades the lake's games again.
        Only --engine starts a second analysis.
        """
        search = self.search()
        begun = list(filter(search.continues, state.analyses.values()))
        if execution.engine:
            begun = [each for each in begun if execution.has(each.engine)]
        if not begun:
            return None
        largest_first = sorted(
            list(filter(has_run, begun)) or begun,
            key=lambda each: -sum(file.rows for file in state.files_of("games", each.name)),
        )
        # Behind a broker, the engines of this host say nothing of the workers'.
        runnable = (
            each for each in largest_first if execution.broker or execution.has(each.engine)
        )
        chosen = _continued(next(runnable, largest_first[0]), execution)
        if chosen.engine and not search.makes(chosen):
            log.info(
                "%s goes on with the settings that it began with. To grade with today's `%s` "
                "instead, add --analysis %s.",
                *(chosen.name, search.label, search.analysis(chosen.engine).name),
            )
        return chosen

    def _new(self, execution: Execution) -> Analysis:
        search = self.search()
        return search.analysis(_engine_for(search, execution))


def _read_analysis(file: str) -> Analysis:
    cure = "Take it from the folder `analyses` that `plymill report --bundle` writes."
    analysis = read_json_file(user_path(file), Analysis, "an analysis", cure)
    engine, label = analysis.engine, slug(analysis.label)
    if not engine or Analysis.of_engine(engine, label, analysis.settings) != analysis:
        raise UsageError(f"{file} has been edited: its name does not fit its settings. {cure}")
    plan_of(analysis)
    return analysis


def _engine_for(search: Search, execution: Execution) -> EngineIdentity:
    return execution.engine_among(search.model.engine if search.model else None)


def _continued(analysis: Analysis, execution: Execution) -> Analysis:
    """Workers behind a broker check their own engines; a local one is checked here."""
    if analysis.engine and not execution.broker:
        engine = execution.engine_among(analysis.engine)
        if engine != analysis.engine:
            raise PlymillError(
                f"{analysis.name} was graded by {analysis.engine}, but the engine here is now "
                f"{engine}. Run this as the user who has that engine, or point --engine at it. "
                "To grade everything again, name a new analysis from `plymill doctor`."
            )
    return analysis
