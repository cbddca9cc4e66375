"""The mean of any SQL expression, with the weights, intervals and correction of a study."""

from collections.abc import Sequence
from typing import Literal, Unpack

from plymill.api.keywords import Names, StudyKeywords
from plymill.api.querying import retried_if_stale
from plymill.api.studies import Results, open_study, planned, results_of
from plymill.base.errors import UsageError
from plymill.pipeline.lake.store import Location
from plymill.schemas.studies import ESTIMATE_TABLE, ESTIMATE_VIEWS
from plymill.studies.estimate import text as estimate_text
from plymill.studies.estimate.expressions import MeanQuestion
from plymill.studies.plan import planned_figures
from plymill.studies.plan.planning import PlanRequest
from plymill.studies.selection.caveats import caveats


@retried_if_stale
def estimate(
    lake: Location,
    expression: str,
    analysis: Names = None,
    *,
    of: Literal["player_games", "moves"] = "player_games",
    only: str | None = None,
    by: str | Sequence[str] = (),
    adjust_for: str | Sequence[str] = (),
    plan: bool = False,
    games: int | None = None,
    core_hours: float | None = None,
    population: int | None = None,
    plan_for: str | None = None,
    **keywords: Unpack[StudyKeywords],
) -> Results:
    """The mean of a SQL expression over the rows of a view, as `plymill estimate` gives it.

    `only` is a condition on those rows. `by` splits them into groups, each of which is compared
    with the first, and `adjust_for` makes that comparison within strata. Both take an expression
    or a list of them. The other arguments are `compare`'s. The result has the one table
    `estimate`, or `plan`.
    """
    question = MeanQuestion(expression, of, only, _listed(by), _listed(adjust_for))
    if of not in ESTIMATE_VIEWS:
        raise UsageError(f"`of` must be {' or '.join(ESTIMATE_VIEWS)}, not {of!r}.")
    if question.adjust_for and not question.by:
        raise UsageError("--adjust-for changes how groups are compared, so it needs --by.")
    request = PlanRequest(games, core_hours, population, plan_for)
    request.check(is_planning=plan)
    with open_study(lake, analysis, keywords) as study:
        query = study.prepare_means(question)
        if plan:
            return planned(
                study, request, lambda each: planned_figures.of_means(query.means(each), plan_for)
            )
        means = query.means(study.estimator)
    return results_of(
        study.provenance,
        estimate_text.estimate_findings(means),
        [*estimate_text.estimate_caveats(means), *caveats(study, None)],
        {ESTIMATE_TABLE: means.table.rows()},
        [estimate_text.estimate_section(means)],
        chart=estimate_text.estimate_chart(means),
    )


def _listed(expressions: str | Sequence[str] | None) -> tuple[str, ...]:
    return (expressions,) if isinstance(expressions, str) else tuple(expressions or ())
