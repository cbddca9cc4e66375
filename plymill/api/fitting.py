"""`plymill fit`."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from typing import Unpack

from plymill.api.declared_keywords import FitKeywords
from plymill.api.keywords import Names, listed, read_options, takes
from plymill.api.querying import connected, open_scope, retried_if_stale, sole_analysis
from plymill.base.errors import UsageError
from plymill.base.outputs import check_output, write_output
from plymill.base.userpath import user_path
from plymill.pipeline.grading.catalog import method_toml, name_for_file
from plymill.pipeline.lake.store import Location
from plymill.pipeline.query.filters import filter_condition
from plymill.pipeline.query.rating_pools import RatingPools
from plymill.pipeline.query.scope import Scope
from plymill.schemas.query_options import (
    ScopeOptions,
)
from plymill.schemas.summaries import FitSummary, HeldOutError
from plymill.studies.fit.fitting import fit_method, held_out_errors
from plymill.studies.fit.options import FitOptions
from plymill.studies.fit.sides import Examples, cautions, choose_sides

_log = logging.getLogger(__name__)


@retried_if_stale
@takes(FitOptions)
def fit(
    lake: Location, analysis: Names = None, *, output: Location, **keywords: Unpack[FitKeywords]
) -> FitSummary:
    """Fit a metric to the players' ratings and write its method file, as `plymill fit` does.

    The metric estimates the level of a game, or with `skill` it is a model of skill, which can
    `also` learn from other analyses. Pass the file to other functions in `method_files`. The result
    has the errors on held-out players.
    """
    file = user_path(output)
    check_output(file, "fit")
    options = read_options(FitOptions, keywords, analysis=analysis)
    scope = open_scope(lake, options.scope)
    scopes = [scope, *(open_scope(lake, ScopeOptions((name,))) for name in listed(options.also))]
    if len(set(map(sole_analysis, scopes))) < len(scopes):
        raise UsageError("--also must name another analysis than --analysis does.")
    condition = filter_condition(options.filters, scope.snapshot.analyses[0], options.where)
    resources = options.resources.for_study()
    with connected(scope, resources) as connection:
        pools = RatingPools.of(connection, f"(FROM games WHERE {condition})")
    for caveat in pools.caveats("This fit uses"):
        _log.warning("%s", caveat)
    if pools.condition:
        condition += f" AND {pools.condition}"
    with ExitStack() as stack:

        def examples_of(scope: Scope) -> Examples:
            connection = stack.enter_context(connected(scope, resources))
            sides = choose_sides(connection, condition, weighted=options.weighted)
            return Examples(connection, scope.snapshot, sides)

        examples, *more = map(examples_of, scopes)
        for caution in cautions(examples):
            _log.warning("%s", caution)
        method = fit_method(examples, more, name_for_file(file), is_skill=options.skill)
    write_output(file, "fit", method_toml(method).encode())
    with connected(replace(scope, methods=[*scope.methods, method]), resources) as connection:
        choose_sides(connection, condition, weighted=options.weighted)
        errors = tuple(
            HeldOutError(**row) for row in held_out_errors(connection, method).to_pylist()
        )
    return FitSummary(method.name, examples.sides.held_out, errors, method.description)
