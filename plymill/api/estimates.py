"""The mean of any SQL expression, with the weights, intervals and correction of a study."""

from typing import Unpack

from plymill.api.declared_keywords import EstimateKeywords
from plymill.api.keywords import Names, read_options, takes
from plymill.api.querying import retried_if_stale
from plymill.api.studies import open_study
from plymill.pipeline.lake.store import Location
from plymill.studies.estimate.answer import answer
from plymill.studies.estimate.options import EstimateOptions
from plymill.studies.render.results import Results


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
    with open_study(lake, options.study) as study:
        return answer(study, expression, options)
