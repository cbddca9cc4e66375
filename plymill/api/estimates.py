"""The mean of any SQL expression, with the weights, intervals and correction of a study."""

from typing import Unpack

from plymill.api.declared_keywords import EstimateKeywords
from plymill.api.keywords import Names, read_options, takes
from plymill.api.querying import retried_if_stale
from plymill.api.studies import Results, open_study, planned, results_of
from plymill.pipeline.lake.store import Location
from plymill.schemas.studies import ESTIMATE_TABLE
from plymill.studies.estimate import text as estimate_text
from plymill.studies.estimate.expressions import MeanQuestion
from plymill.studies.estimate.options import EstimateOptions
from plymill.studies.plan import planned_figures
from plymill.studies.selection.caveats import caveats


@retried_if_stale
@takes(EstimateOptions)
def estimate(
    lake: Location, expression: str, analysis: Names = None, **keywords: Unpack[EstimateKeywords]
) -> Results:
    """The mean of a SQL expression over the rows of a view, as `plymill estimate` gives it.

    `only` is a condition on those rows. `by` splits them into groups, each of which is compared
    with the first, and `adjust_for` makes that comparison within strata. Both take an expression
    or a list of them. The other arguments are `compare`'s. The result has the one table
    `estimate`, or `plan`.
    """
    options = read_options(EstimateOptions, keywords, analysis=analysis)
    question = MeanQuestion(expression, options.of, options.only, options.by, options.adjust_for)
    plan = options.plan
    with open_study(lake, options.study) as study:
        query = study.prepare_means(question)
        if plan.plan:
            return planned(
                study, plan, lambda each: planned_figures.of_means(query.means(each), plan.plan_for)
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
