"""Comparing the metrics, calibrating the curve, and reporting both."""

import logging
from dataclasses import replace
from typing import Unpack

import pyarrow as pa

from plymill.api.declared_keywords import CalibrateKeywords, CompareKeywords, ReportKeywords
from plymill.api.exporting import pseudonyms
from plymill.api.keywords import Names, read_options, takes
from plymill.api.querying import retried_if_stale
from plymill.api.studies import Results, open_study, planned, results_of
from plymill.base.errors import IncompleteError
from plymill.base.notebook import Page
from plymill.base.outputs import check_output, write_output
from plymill.base.userpath import user_path
from plymill.pipeline.grading.catalog import (
    method_toml,
    name_for_file,
)
from plymill.pipeline.lake.store import Location
from plymill.publishing.redacted_study import redacted_comparison, redacted_provenance
from plymill.publishing.redaction import Redaction
from plymill.schemas.studies import DISPUTED_GAMES
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure, arrow_rows
from plymill.studies.calibrate.calibration import Calibration
from plymill.studies.calibrate.findings import calibration_findings
from plymill.studies.calibrate.options import CalibrateOptions
from plymill.studies.compare import comparison, contents, findings
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.options import CompareOptions
from plymill.studies.compare.verdicts import DISPUTED
from plymill.studies.plan import planned_figures
from plymill.studies.render import text
from plymill.studies.report.bundle import check_bundle_folder, write_bundle
from plymill.studies.report.options import ReportOptions
from plymill.studies.report.page import report_page
from plymill.studies.selection.caveats import caveats

_log = logging.getLogger(__name__)


@retried_if_stale
@takes(CompareOptions)
def compare(lake: Location, analysis: Names = None, **keywords: Unpack[CompareKeywords]) -> Results:
    """Set ACPL against every method's game score, as `plymill compare` does.

    The arguments are the command's flags, and the filters are `grade`'s, such as
    `speeds=["blitz"]`. `method` is the one that the findings set against ACPL. The result's
    `tables` are Arrow tables by name. With `plan`, it has the one table `plan`, for a study of
    `games` games or of `core_hours`, and at most `population` games. `plan_for` names the figure
    that the plan suits best.
    """
    options = read_options(CompareOptions, keywords, analysis=analysis)
    with open_study(lake, options.study) as study:
        if options.plan.plan:
            sides = study.prepare_comparison()

            def figures_of(estimator: Estimator) -> list[Figure]:
                method, column = study.question.method, study.question.score_column
                pilot = comparison.compare(estimator, sides, method, column)
                return planned_figures.of_comparison(pilot, options.plan.plan_for)

            return planned(study, options.plan, figures_of)
        compared = study.compare()
    return results_of(
        study.provenance,
        findings.comparison_findings(compared),
        list(caveats(study, compared.sides)),
        _comparison_tables(compared),
        contents.comparison_sections(compared),
        text.disputed_lines(compared),
    )


@retried_if_stale
@takes(CalibrateOptions)
def calibrate(
    lake: Location, analysis: Names = None, **keywords: Unpack[CalibrateKeywords]
) -> Results:
    """Fit the centipawn-to-score curve to results, as `plymill calibrate` does.

    The arguments are `compare`'s; `method` is the one whose slope is tested. `write_method` is a
    file for that method with the fitted slope, under the file's name. If there is too little data
    for that, raises IncompleteError with the results as its `summary`.
    """
    options = read_options(CalibrateOptions, keywords, analysis=analysis)
    file = user_path(options.write_method) if options.write_method else None
    if file:
        check_output(file, "calibrate")
    with open_study(lake, options.study) as study:
        fit, ply_games = study.calibrate()
    study.provenance = replace(study.provenance, ply_games=ply_games)
    results = results_of(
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
        write_output(file, "calibrate", method_toml(fitted).encode())
        _log.info("Wrote the method %s. Use it with --method-file %s.", fitted.name, file)
    return results


@retried_if_stale
@takes(ReportOptions)
def report(
    lake: Location,
    analysis: Names = None,
    *,
    output: Location | None = None,
    **keywords: Unpack[ReportKeywords],
) -> str:
    """Both studies as the text of one HTML page, as `plymill report` writes it.

    It takes `compare`'s arguments. `output` is a file for the page. `bundle` is a folder for the
    page, its tables and charts, and the commands that repeat the study. `pseudonymise` and
    `key_file` hide names and ids as in `export`, and change no figure.
    """
    options = read_options(ReportOptions, keywords, analysis=analysis)
    hidden, bundle = pseudonyms(options.pseudonyms), options.bundle
    if output:
        check_output(user_path(output), "report")
    if bundle:
        check_bundle_folder(user_path(bundle))
    with open_study(lake, options.study) as study:
        compared = study.compare()
        fit, curve_games = study.calibrate()
    state = study.scope.snapshot.lake.state
    if (redaction := hidden or Redaction(state.deletions)).changes_rows:
        compared = redacted_comparison(compared, study, redaction)
        study.provenance, state = redacted_provenance(study, redaction)
    warnings = list(caveats(study, compared.sides))
    opening = contents.opening_charts(compared)
    sections = contents.comparison_sections(compared) + contents.calibration_sections(fit)
    page = report_page(study.provenance, compared, fit, warnings, curve_games, opening, sections)
    if output:
        write_output(user_path(output), "report", page.encode())
    if bundle:
        tables = _comparison_tables(compared) | _calibration_tables(fit)
        charts = {"answer": opening} | {section.table: section.charts for section in sections}
        write_bundle(user_path(bundle), study, state, page, tables, charts)
    return Page(page)


def _comparison_tables(compared: Comparison) -> dict[str, pa.Table]:
    tables = {name: table.rows() for name, table in compared.tables.items()}
    return tables | {DISPUTED_GAMES: arrow_rows(compared.disputed, DISPUTED)}


def _calibration_tables(fit: Calibration) -> dict[str, pa.Table]:
    return {table.name: table.rows() for table in (fit.slopes, fit.curve)}
