"""The entry of `plymill report`."""

from collections.abc import Callable
from pathlib import Path

from plymill.studies.calibrate.answer import calibration_of
from plymill.studies.compare.answer import comparison_of, comparison_provenance
from plymill.studies.compare.caveats import comparison_caveats
from plymill.studies.compare.options import TABLE_NAMES
from plymill.studies.report.bundle import write_bundle
from plymill.studies.report.contents import Report
from plymill.studies.report.layers import layers_read
from plymill.studies.report.page import report_page
from plymill.studies.selection.study import Study


def answer(study: Study, bundle: Path | None, redacted: Callable[[Report], Report]) -> str:
    """Return the page, and write any bundle. `redacted` takes out the names that must not show."""
    provenance = comparison_provenance(study)
    comparison = comparison_of(study, study.estimator, TABLE_NAMES, has_density=True)
    calibration, curve_games = calibration_of(study)
    state = study.scope.snapshot.lake.state
    layers, aliases = tuple(layers_read(study, comparison) if bundle else ()), study.scope.aliases
    report = redacted(
        Report(study, provenance, state, comparison, calibration, curve_games, aliases, layers)
    )
    page = report_page(report, list(comparison_caveats(study, report.provenance, comparison)))
    if bundle:
        write_bundle(bundle, report, page)
    return page
