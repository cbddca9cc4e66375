"""What all studies share: choosing their games, and the form of their results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import msgspec
import pyarrow as pa

from plymill.api.querying import connected, open_scope, sole_analysis
from plymill.base.cores import core_count
from plymill.base.errors import PlymillError, UsageError
from plymill.base.notebook import framed
from plymill.base.plaintext import counted
from plymill.pipeline.grading.catalog import SKILL, choose_method
from plymill.pipeline.lake.store import Location
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.snapshot import Snapshot
from plymill.schemas.query_options import (
    StudyOptions,
)
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.statistics.workspace import Workspace
from plymill.studies.plan import text as plan_text
from plymill.studies.plan.options import PlanOptions
from plymill.studies.plan.planning import PlanRequest, plan_study
from plymill.studies.render import text
from plymill.studies.render.charts import Picture
from plymill.studies.render.finding import Finding
from plymill.studies.render.notebook import study_html
from plymill.studies.render.sections import Section
from plymill.studies.selection import sources
from plymill.studies.selection.provenance import Provenance
from plymill.studies.selection.study import Question, Study

# DuckDB needs about a quarter of a gigabyte for each thread that sorts or joins.
_THREADS_BY_DEFAULT = 4


@dataclass(frozen=True)
class Results:
    """What `compare`, `calibrate`, `estimate` and `player` return. It prints as their text."""

    findings: tuple[str, ...]
    """The conclusions, as sentences."""
    caveats: tuple[str, ...]
    """What limits those conclusions, as sentences."""
    tables: dict[str, pa.Table]
    """The rows of each [table](statistics.md#tables), by its name. They are [figures](#figures),
    except in [`disputed_games`](#disputed-games), [`plan`](#plan), and a player's
    [`games`](#best-and-worst-games) and [`moves`](#costliest-moves)."""
    provenance: dict[str, Any]
    """Where the figures came from: a [Provenance](#provenance)."""
    _text: str
    _html: Callable[[], str] = field(compare=False)
    _chart: Picture | None = None
    _page: Callable[[], str] | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        findings = counted(len(self.findings), "finding")
        caveats = counted(len(self.caveats), "caveat")
        return f"<Results: {findings}, {caveats}; tables: {', '.join(self.tables)}>"

    def __str__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return framed(self._page()) if self._page else self._html()


@contextmanager
def open_study(lake: Location, options: StudyOptions) -> Iterator[Study]:
    """Choose a study's games, and keep its connections open for the length of a block."""
    scope = open_scope(lake, options.scope)
    if deep := options.correct_with:
        deep = scope.snapshot.lake.state.find_analysis(deep).name
        scope = _without(scope, deep)
    sole_analysis(scope)
    method = choose_method(options.method, scope.methods)
    question = Question(
        method,
        options.filters,
        options.where,
        options.seed,
        options.ply_games,
        options.weighted,
        deep,
        is_about_skill=options.method == SKILL,
    )
    with ExitStack() as stack:

        def open_workspace(scope: Scope) -> Workspace:
            connection = stack.enter_context(connected(scope, options.resources.for_study()))
            if not options.resources.memory_limit:
                connection.execute(f"SET threads = {min(_THREADS_BY_DEFAULT, core_count())}")
            return Workspace(connection, scope.methods)

        yield Study(scope, question, open_workspace)


def _without(scope: Scope, deep: str) -> Scope:
    """Leave out the correcting analysis, so that a lake with two needs no --analysis."""
    snapshot = scope.snapshot
    others = [analysis.name for analysis in snapshot.analyses if analysis.name != deep]
    if not others:
        raise UsageError(f"{deep} cannot correct itself. Name the cheaper one with --analysis.")
    if snapshot.is_narrowed_to_runs:
        return scope
    return replace(scope, snapshot=Snapshot(snapshot.lake, others))


def planned(
    study: Study, options: PlanOptions, figures_of: Callable[[Estimator], Sequence[Figure]]
) -> Results:
    request = PlanRequest(options.games, options.core_hours, options.population, options.plan_for)
    plan = plan_study(study, request, figures_of)
    return results_of(
        study.provenance,
        plan_text.plan_findings(plan, study.provenance),
        plan_text.plan_caveats(plan),
        {"plan": plan.rows()},
        [plan_text.plan_section(plan)],
    )


def results_of(
    provenance: Provenance,
    found: list[Finding],
    warnings: list[str],
    tables: dict[str, pa.Table],
    shown: list[Section],
    appendix: Iterable[str] = (),
    chart: Picture | None = None,
    opening: tuple[str, str] | None = None,
    page: Callable[[], str] | None = None,
) -> Results:
    """Collect a study's results. `opening` is the text's title and first paragraph."""
    title, scope = opening or ("Findings", sources.scope(provenance))
    return Results(
        findings=tuple(map(str, found)),
        caveats=tuple(warnings),
        tables=tables,
        provenance=msgspec.json.decode(msgspec.json.encode(provenance)),
        _text=text.terminal_text(title, scope, found, warnings, shown, list(appendix)),
        _html=partial(study_html, scope, found, warnings, shown, tables, chart),
        _chart=chart,
        _page=page,
    )


def image_of(results: Results, image_format: str) -> bytes:
    """The chart of an estimate, as SVG or PNG."""
    if not results._chart:
        raise PlymillError(
            "There is no chart: a plan has none, and neither has too little data. Leave out "
            "--output to see the result."
        )
    return results._chart.image(image_format)


def page_of(results: Results) -> str:
    """The HTML page of a player. Its charts are drawn only now, since that takes seconds."""
    assert results._page
    return results._page()
