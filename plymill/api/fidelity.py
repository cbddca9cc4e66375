"""Measuring analyses against a reference."""

import logging
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from plymill.api.querying import explained_query_errors
from plymill.pipeline.fidelity.comparison import Comparison, Question, compare
from plymill.pipeline.fidelity.presentation import Study
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.lake.store import Location
from plymill.pipeline.methods.catalog import BUILT_IN_NAMES, find_method, load_methods
from plymill.pipeline.query.connection import open_connection
from plymill.pipeline.query.script import Scope
from plymill.pipeline.query.snapshot import Snapshot
from plymill.schemas.analysis import EMBEDDED
from plymill.schemas.errors import PlymillError, UsageError

_log = logging.getLogger(__name__)


def fidelity(
    lake: Location,
    analyses: Sequence[str] = (),
    *,
    reference: str | None = None,
    baseline: str | None = None,
    run: str | None = None,
    method: str | None = None,
    method_files: Iterable[Location] = (),
    seed: int = 0,
    memory_limit: str | None = None,
    temp_directory: Path | None = None,
) -> Study:
    """Compare `analyses`, or all that the lake has, with the reference."""
    methods = load_methods(method_files)
    own = [known.name for known in methods if known.name not in BUILT_IN_NAMES]
    opened = Lake.open(lake)
    state = opened.state
    question = Question(
        reference=_reference(state, reference),
        baseline=state.find_analysis(baseline).name if baseline else None,
        method=find_method(method or (own[-1] if own else "lichess"), methods),
        run=state.find_run(run).id if run else None,
        seed=seed,
    )
    named = list(dict.fromkeys(state.find_analysis(name).name for name in analyses))
    if question.reference in (*named, question.baseline):
        raise UsageError(
            f"{question.reference} is the reference. Compare another analysis with it."
        )
    names = named or [name for name in state.analyses if name != question.reference]
    # What `connect` opens, without its warning about analyses being pooled.
    scope = Scope(Snapshot(opened), methods)
    with open_connection(scope, memory_limit, temp_directory) as database, explained_query_errors():
        results = {name: compare(database, state, name, question) for name in names}
    comparisons = [comparison for comparison in results.values() if comparison]
    if apart := [name for name, comparison in results.items() if not comparison]:
        others = " and ".join(filter(None, [question.reference, question.baseline]))
        within = f" in run {question.run}" if question.run else ""
        problem = f"No game of {' or '.join(apart)}{within} is also graded under {others}."
        if named or not comparisons:
            raise PlymillError(f"{problem} Grade the same games under each.")
        _log.warning("%s", problem)
    return Study(question, tuple(sorted(comparisons, key=_cost)))


def _reference(state: LakeState, name: str | None) -> str:
    if len(state.analyses) < 2:
        raise PlymillError(
            f"Fidelity compares two analyses, and this lake has {len(state.analyses)}. "
            "Grade the same games again with another --preset, or with --evals embedded."
        )
    if name:
        return state.find_analysis(name).name
    if EMBEDDED.name not in state.analyses:
        raise UsageError(
            f"Name the most trusted analysis with --reference: {', '.join(state.analyses)}."
        )
    return EMBEDDED.name


def _cost(comparison: Comparison) -> tuple[float, str]:
    return comparison["cpu_ms_per_ply"].estimate.value or math.inf, comparison.analysis
