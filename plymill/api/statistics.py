"""Comparing the metrics, calibrating the curve, and reporting both."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import msgspec
import pyarrow as pa

from plymill.api.keywords import FilterKeywords, Names, StudyKeywords
from plymill.api.querying import connected, open_scope, retried_if_stale, sole_analysis
from plymill.base.errors import IncompleteError, UsageError
from plymill.base.userpath import user_path
from plymill.base.writing import check_output, output_file
from plymill.pipeline.grading.catalog import (
    choose_method,
    method_toml,
    name_for_file,
)
from plymill.pipeline.ingest.selection.arguments import make_filters
from plymill.pipeline.lake.store import Location
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.research.report import contents, findings, plan_text, text
from plymill.pipeline.research.report.bundle import check_bundle_folder, write_bundle
from plymill.pipeline.research.report.caveats import caveats
from plymill.pipeline.research.report.curve_findings import calibration_findings
from plymill.pipeline.research.report.page import report_page
from plymill.pipeline.research.report.sections import Section
from plymill.pipeline.research.statistics.calibration import Calibration
from plymill.pipeline.research.statistics.comparison import Comparison
from plymill.pipeline.research.statistics.figures import arrow_rows
from plymill.pipeline.research.statistics.planning import PLAN, plan_study
from plymill.pipeline.research.statistics.provenance import Provenance
from plymill.pipeline.research.statistics.study import Question, Study
from plymill.pipeline.research.statistics.verdicts import DISPUTED
from plymill.pipeline.research.statistics.workspace import Workspace
from plymill.schemas.studies import DISPUTED_GAMES, MEMORY_LIMIT

_log = logging.getLogger(__name__)

# DuckDB needs about a quarter of a gigabyte for each thread that sorts or joins.
_THREADS_BY_DEFAULT = 4
_NOT_FILTERS = StudyKeywords.__optional_keys__ - FilterKeywords.__optional_keys__


@dataclass(frozen=True)
class Results:
    """What `compare` and `calibrate` return. Printing it gives the command's text."""

    findings: tuple[str, ...]
    """The conclusions, as sentences."""
    caveats: tuple[str, ...]
    """What limits those conclusions, as sentences."""
    tables: dict[str, pa.Table] = field(repr=False)
    """The rows of each [table](statistics.md#tables), by its name. They are [figures](#figures),
    except in [`disputed_games`](#disputed-games) and [`plan`](#plan)."""
    provenance: dict[str, Any] = field(repr=False)
    """Where the figures came from: a [Provenance](#provenance)."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


@retried_if_stale
def compare(
    lake: Location,
    analysis: Names = None,
    *,
    plan: bool = False,
    games: int | None = None,
    core_hours: float | None = None,
    **keywords: Unpack[StudyKeywords],
) -> Results:
    """Set ACPL against every method's game score, as `plymill compare` does.

    The arguments are the command's flags, and the filters are `grade`'s, such as
    `speeds=["blitz"]`. `method` is the one that the findings set against ACPL. The result's
    `tables` are Arrow tables by name. With `plan`, it has the one table `plan`, for a study of
    `games` games or of `core_hours`.
    """
    sizes = [size for size in (games, core_hours) if size is not None]
    if len(sizes) > plan or not all(isinstance(n, int | float) and 0 < n < 1e15 for n in sizes):
        raise UsageError("Only --plan takes a size: either --games or --core-hours, above 0.")
    with _study(lake, analysis, keywords) as study:
        if plan:
            return _planned(study, games, core_hours)
        compared = study.compare()
    return _results(
        study.provenance,
        findings.comparison_findings(compared),
        list(caveats(study, compared.sides)),
        _comparison_tables(compared),
        contents.comparison_sections(compared),
        text.disputed_lines(compared),
    )


@retried_if_stale
def calibrate(
    lake: Location,
    analysis: Names = None,
    *,
    write_method: Location | None = None,
    **keywords: Unpack[StudyKeywords],
) -> Results:
    """Fit the centipawn-to-score curve to results, as `plymill calibrate` does.

    The arguments are `compare`'s; `method` is the one whose slope is tested. `write_method` is a
    file for that method with the fitted slope, under the file's name. If there is too little data
    for that, raises IncompleteError with the results as its `summary`.
    """
    file = user_path(write_method) if write_method else None
    if file:
        check_output(file)
    with _study(lake, analysis, keywords) as study:
        fit, ply_games = study.calibrate()
    study.provenance = replace(study.provenance, ply_games=ply_games)
    results = _results(
        study.provenance,
        calibration_findings(fit),
        list(caveats(study, None)),
        _calibration_tables(fit),
        contents.calibration_sections(fit),
    )
    if file:
        if not (fitted := fit.fitted_method(name_for_file(file))):
            raise IncompleteError(
                "There is too little data to fit a curve, so no method file was written. "
                "Grade more games with results, or loosen the filters.",
                results,
            )
        with output_file(file) as stream:
            stream.write(method_toml(fitted).encode())
        _log.info("Wrote the method %s. Use it with --method-file %s.", fitted.name, file)
    return results


@retried_if_stale
def report(
    lake: Location,
    analysis: Names = None,
    *,
    output: Location | None = None,
    bundle: Location | None = None,
    **keywords: Unpack[StudyKeywords],
) -> str:
    """Both studies as the text of one HTML page, as `plymill report` writes it.

    It takes `compare`'s arguments. `output` is a file for the page. `bundle` is a folder for the
    page, its tables and charts, and the commands that repeat the study.
    """
    if output:
        check_output(user_path(output))
    if bundle:
        check_bundle_folder(user_path(bundle))
    with _study(lake, analysis, keywords) as study:
        compared = study.compare()
        fit, curve_games = study.calibrate()
    warnings = list(caveats(study, compared.sides))
    opening = contents.opening_charts(compared)
    sections = contents.comparison_sections(compared) + contents.calibration_sections(fit)
    page = report_page(study.provenance, compared, fit, warnings, curve_games, opening, sections)
    if output:
        with output_file(user_path(output)) as stream:
            stream.write(page.encode())
    if bundle:
        tables = _comparison_tables(compared) | _calibration_tables(fit)
        charts = {"answer": opening} | {section.table: section.charts for section in sections}
        write_bundle(user_path(bundle), study, page, tables, charts)
    return page


@contextmanager
def _study(lake: Location, analysis: Names, keywords: StudyKeywords) -> Iterator[Study]:
    seed, ply_games = keywords.get("seed", 0), keywords.get("ply_games")
    memory_limit = keywords.get("memory_limit")
    if not isinstance(seed, int):
        raise UsageError(f"`seed` must be a whole number, not {seed!r}.")
    if ply_games is not None and (not isinstance(ply_games, int) or ply_games < 1):
        raise UsageError(f"`ply_games` must be a whole number of 1 or more, not {ply_games!r}.")
    filters = make_filters({k: v for k, v in keywords.items() if k not in _NOT_FILTERS})
    scope = open_scope(
        lake,
        analysis,
        run=keywords.get("run"),
        method_files=keywords.get("method_files", ()),
        book=keywords.get("book"),
        openings=keywords.get("openings"),
    )
    if deep := keywords.get("correct_with"):
        deep = scope.snapshot.lake.state.find_analysis(deep).name
        scope = _without(scope, deep)
    sole_analysis(scope)
    method = choose_method(keywords.get("method"), scope.methods)
    question = Question(
        method,
        filters,
        keywords.get("where"),
        seed,
        ply_games,
        keywords.get("weighted", True),
        deep,
    )
    with ExitStack() as stack:

        def open_workspace(scope: Scope) -> Workspace:
            limits = memory_limit or MEMORY_LIMIT, keywords.get("temp_directory")
            connection = stack.enter_context(connected(scope, *limits))
            if not memory_limit:
                connection.execute(f"SET threads = {min(_THREADS_BY_DEFAULT, os.cpu_count() or 1)}")
            return Workspace(connection, scope.methods)

        yield Study(scope, question, open_workspace)


def _without(scope: Scope, deep: str) -> Scope:
    """So that a lake with two analyses needs no --analysis beside --correct-with."""
    snapshot = scope.snapshot
    others = [analysis.name for analysis in snapshot.analyses if analysis.name != deep]
    if not others:
        raise UsageError(f"{deep} cannot correct itself. Name the cheaper one with --analysis.")
    if snapshot.is_narrowed_to_runs:
        return scope
    return replace(scope, snapshot=Snapshot(snapshot.lake, others))


def _planned(study: Study, games: int | None, core_hours: float | None) -> Results:
    plan = plan_study(study, games, core_hours)
    return _results(
        study.provenance,
        plan_text.plan_findings(plan, study.provenance),
        [plan_text.PLAN_CAVEAT],
        {"plan": arrow_rows(plan.projections, PLAN)},
        [plan_text.plan_section(plan)],
    )


def _comparison_tables(compared: Comparison) -> dict[str, pa.Table]:
    tables = {name: table.rows() for name, table in compared.tables.items()}
    return tables | {DISPUTED_GAMES: arrow_rows(compared.disputed, DISPUTED)}


def _calibration_tables(fit: Calibration) -> dict[str, pa.Table]:
    return {table.name: table.rows() for table in (fit.slopes, fit.curve)}


def _results(
    provenance: Provenance,
    found: list[findings.Finding],
    warnings: list[str],
    tables: dict[str, pa.Table],
    shown: list[Section],
    appendix: Iterable[str] = (),
) -> Results:
    return Results(
        findings=tuple(map(str, found)),
        caveats=tuple(warnings),
        tables=tables,
        provenance=msgspec.json.decode(msgspec.json.encode(provenance)),
        _text=text.terminal_text(provenance, found, warnings, shown, list(appendix)),
    )
