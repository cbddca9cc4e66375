"""Opening the study that every question starts from."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from plymill.api.querying import connected, open_scope, sole_analysis, warn_of_lookalikes
from plymill.base.cores import core_count
from plymill.base.errors import UsageError
from plymill.pipeline.lake.store import Location
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.snapshot import Snapshot
from plymill.schemas.query_options import (
    StudyOptions,
)
from plymill.statistics.workspace import Workspace
from plymill.studies.selection.study import Study

# DuckDB needs about a quarter of a gigabyte for each thread that sorts or joins.
_THREADS_BY_DEFAULT = 4


@contextmanager
def open_study(lake: Location, options: StudyOptions) -> Iterator[Study]:
    """Choose a study's games, and keep its connections open for the length of a block."""
    scope = open_scope(lake, options.scope)
    if deep := options.correct_with:
        deep = scope.snapshot.lake.state.find_analysis(deep).name
        scope = _without(scope, deep)
    sole_analysis(scope)
    warn_of_lookalikes(scope, options.filters.players)
    with ExitStack() as stack:

        def open_workspace(scope: Scope) -> Workspace:
            connection = stack.enter_context(connected(scope, options.resources.for_study()))
            if not options.resources.memory_limit:
                connection.execute(f"SET threads = {min(_THREADS_BY_DEFAULT, core_count())}")
            return Workspace(connection)

        yield Study(scope, options, deep, open_workspace)


def _without(scope: Scope, deep: str) -> Scope:
    """Leave out the correcting analysis, so that a lake with two needs no --analysis."""
    snapshot = scope.snapshot
    others = [analysis.name for analysis in snapshot.analyses if analysis.name != deep]
    if not others:
        raise UsageError(f"{deep} cannot correct itself. Name the cheaper one with --analysis.")
    if snapshot.is_narrowed_to_runs:
        return scope
    return replace(scope, snapshot=Snapshot(snapshot.lake, others))
