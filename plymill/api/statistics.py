"""Comparing the metrics, calibrating the curve, and reporting both."""

import logging
from functools import partial
from typing import Unpack

from plymill.api.declared_keywords import CalibrateKeywords, CompareKeywords, ReportKeywords
from plymill.api.keywords import Names, listed, read_options, takes
from plymill.api.querying import retried_if_stale
from plymill.api.studies import open_study
from plymill.base.errors import IncompleteError
from plymill.base.notebook import Page
from plymill.base.outputs import check_output, write_output
from plymill.base.userpath import user_path
from plymill.pipeline.grading.catalog import (
    method_toml,
    name_for_file,
)
from plymill.pipeline.lake.store import Location
from plymill.studies.calibrate.options import CalibrateOptions
from plymill.studies.compare import answer as compare_answer
from plymill.studies.compare.options import CompareOptions, checked_tables
from plymill.studies.render.results import Results
from plymill.studies.report.options import ReportOptions

_log = logging.getLogger(__name__)


@retried_if_stale
@takes(CompareOptions)
def compare(
    lake: Location,
    analysis: Names = None,
    *,
    tables: Names = None,
    **keywords: Unpack[CompareKeywords],
) -> Results:
    """Set ACPL against every method's game score, as `plymill compare` does.

    The arguments are the command's flags, and the filters are `grade`'s, such as
    `speeds=["blitz"]`. `method` is the one that the findings set against ACPL. The result's
    `tables` are Arrow tables by name. With `plan`, it has the one table `plan`, for a study of
    `games` games or of `core_hours`, and at most `population` games. `plan_for` names the figure
    that the plan suits best.

    `tables` names the only tables to compute, which is faster. The result then has no findings.
    """
    options = read_options(CompareOptions, keywords, analysis=analysis)
    names = checked_tables(listed(tables), options)
    with open_study(lake, options.study) as study:
        return compare_answer.answer(study, options, names)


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
    # Imported only here, so that `compare` starts faster.
    from plymill.studies.calibrate import answer as calibrate_answer

    options = read_options(CalibrateOptions, keywords, analysis=analysis)
    file = user_path(options.write_method) if options.write_method else None
    if file:
        check_output(file, "calibrate")
    with open_study(lake, options.study) as study:
        results, fit = calibrate_answer.answer(study)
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
    """Return `compare` and `calibrate` as the text of one HTML page, as `plymill report` does.

    It takes `compare`'s arguments. `output` is a file for the page. `bundle` is a folder for the
    page, its tables and charts, and the commands that repeat the study. `pseudonymise` and
    `key_file` hide names and ids as in `export`, and change no figure.
    """
    # Imported only here, so that `compare` starts faster.
    from plymill.api.exporting import pseudonyms
    from plymill.publishing.redacted_study import redacted_report
    from plymill.publishing.redaction import Redaction
    from plymill.studies.report import answer as report_answer
    from plymill.studies.report.bundle import check_bundle_folder

    options = read_options(ReportOptions, keywords, analysis=analysis)
    bundle = user_path(options.bundle) if options.bundle else None
    if output:
        check_output(user_path(output), "report")
    if bundle:
        check_bundle_folder(bundle)
    with open_study(lake, options.study) as study:
        opened = study.scope.snapshot.lake
        hidden = pseudonyms(options.pseudonyms, opened, options.study.scope.aliases)
        redaction = hidden or Redaction(opened.state.deletions)
        page = report_answer.answer(study, bundle, partial(redacted_report, redaction=redaction))
    if output:
        write_output(user_path(output), "report", page.encode())
    return Page(page)
