"""Measuring analyses against a reference."""

import logging
import math
from dataclasses import dataclass
from typing import Unpack

import pyarrow as pa

from plymill.api.declared_keywords import FidelityKeywords
from plymill.api.keywords import Names, listed, read_options, takes
from plymill.api.querying import connected, find_runs, open_scope, retried_if_stale
from plymill.base.errors import PlymillError, UsageError
from plymill.base.formats import format_sections
from plymill.base.notebook import sections_html
from plymill.base.plaintext import counted
from plymill.pipeline.grading.catalog import choose_method
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.lake.store import Location
from plymill.pipeline.query.filters import filter_condition
from plymill.schemas.analysis import EMBEDDED
from plymill.schemas.query_options import (
    ScopeOptions,
)
from plymill.schemas.selection import Filters
from plymill.studies.fidelity.agreement import Agreement, Benchmark, measure_agreement
from plymill.studies.fidelity.options import FidelityOptions
from plymill.studies.fidelity.scorecard import Scorecard

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fidelity:
    """What `fidelity` returns. Printing it gives the command's text."""

    table: pa.Table  # the rows of `--format csv`
    _sections: tuple[tuple[str, pa.Table], ...]  # tables for a person, each with its title

    def __repr__(self) -> str:
        return f"<Fidelity: a table of {counted(len(self.table), 'row')}>"

    def __str__(self) -> str:
        return format_sections(self._sections)

    def _repr_html_(self) -> str:
        return sections_html((title, rows.to_pydict()) for title, rows in self._sections)


@retried_if_stale
@takes(FidelityOptions)
def fidelity(
    lake: Location, analyses: Names = None, **keywords: Unpack[FidelityKeywords]
) -> Fidelity:
    """Measure `analyses`, or all of them, against a reference, as `plymill fidelity` does.

    The arguments are the command's flags, and the filters are `grade`'s.
    """
    options = read_options(FidelityOptions, keywords, analyses=analyses)
    scope = open_scope(lake, ScopeOptions(method_files=options.method_files))
    state = scope.snapshot.lake.state
    reference = _reference(state, options.reference)
    benchmark = Benchmark(
        reference=reference,
        baseline=state.find_analysis(options.baseline).name if options.baseline else None,
        method=choose_method(options.method, scope.methods),
        runs=tuple(each.id for each in find_runs(state, options.run)),
        seed=options.seed,
        condition=filter_condition(options.filters, state.analyses[reference], options.where),
        splits=tuple(dict.fromkeys(options.by)),
    )
    named = list(dict.fromkeys(state.find_analysis(name).name for name in listed(options.analyses)))
    if benchmark.reference in (*named, benchmark.baseline):
        raise UsageError(
            f"{benchmark.reference} is the reference. Compare another analysis with it."
        )
    names = named or [name for name in state.analyses if name != benchmark.reference]
    with connected(scope, options.resources) as database:
        results = {name: measure_agreement(database, state, name, benchmark) for name in names}
    agreements = [agreement for agreement in results.values() if agreement]
    if apart := [name for name, agreement in results.items() if not agreement]:
        others = " and ".join(filter(None, [benchmark.reference, benchmark.baseline]))
        within = f" in run {', '.join(benchmark.runs)}" if benchmark.runs else ""
        if options.filters != Filters() or options.where:
            within += " that passes the filters"
        problem = f"No game of {' or '.join(apart)}{within} is also graded under {others}."
        if named or not agreements:
            raise PlymillError(f"{problem} Grade the same games under each.")
        _log.warning("%s", problem)
    scorecard = Scorecard(benchmark, tuple(sorted(agreements, key=_cost)))
    return Fidelity(scorecard.rows(), tuple(scorecard.sections()))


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


def _cost(agreement: Agreement) -> tuple[float, str]:
    return agreement["cpu_ms_per_ply"].ratio.value or math.inf, agreement.analysis
