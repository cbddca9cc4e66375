"""`plymill fit`."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from typing import Unpack

from plymill.api.keywords import FilterKeywords, Names
from plymill.api.querying import connected, listed, open_scope, retried_if_stale, sole_analysis
from plymill.base.errors import UsageError
from plymill.base.outputs import check_output, write_output
from plymill.base.userpath import user_path
from plymill.pipeline.grading.catalog import method_toml, name_for_file
from plymill.pipeline.ingest.selection.arguments import make_filters
from plymill.pipeline.lake.store import Location
from plymill.pipeline.query.filters import filter_condition
from plymill.pipeline.query.scope import Scope
from plymill.schemas.studies import MEMORY_LIMIT
from plymill.schemas.summaries import FitSummary, HeldOutError
from plymill.studies.fit.fitting import fit_method, held_out_errors
from plymill.studies.fit.sides import Examples, cautions, choose_sides

_log = logging.getLogger(__name__)


@retried_if_stale
def fit(
    lake: Location,
    analysis: Names = None,
    *,
    output: Location,
    skill: bool = False,
    also: Names = None,
    run: Names = None,
    where: str | None = None,
    weighted: bool = True,
    memory_limit: str | None = None,
    temp_directory: Location | None = None,
    **filters: Unpack[FilterKeywords],
) -> FitSummary:
    """Fit a metric to the players' ratings and write its method file, as `plymill fit` does.

    The metric estimates the level of a game, or with `skill` it is a model of skill, which can
    `also` learn from other analyses. Pass the file to other functions in `method_files`. The result
    has the errors on held-out players.
    """
    file = user_path(output)
    check_output(file, "fit")
    if also and not skill:
        raise UsageError("Only a model of skill can learn from two analyses. Add --skill.")
    scope = open_scope(lake, analysis, run=run)
    scopes = [scope, *(open_scope(lake, name) for name in listed(also))]
    if len(set(map(sole_analysis, scopes))) < len(scopes):
        raise UsageError("--also must name another analysis than --analysis does.")
    condition = filter_condition(make_filters(filters), scope.snapshot.analyses[0], where)
    resources = memory_limit or MEMORY_LIMIT, temp_directory
    with ExitStack() as stack:

        def examples_of(scope: Scope) -> Examples:
            connection = stack.enter_context(connected(scope, *resources))
            sides = choose_sides(connection, condition, weighted=weighted)
            return Examples(connection, scope.snapshot, sides)

        examples, *more = map(examples_of, scopes)
        for caution in cautions(examples):
            _log.warning("%s", caution)
        method = fit_method(examples, more, name_for_file(file), is_skill=skill)
    write_output(file, "fit", method_toml(method).encode())
    with connected(replace(scope, methods=[*scope.methods, method]), *resources) as connection:
        choose_sides(connection, condition, weighted=weighted)
        errors = tuple(
            HeldOutError(**row) for row in held_out_errors(connection, method).to_pylist()
        )
    return FitSummary(method.name, examples.sides.held_out, errors, method.description)
