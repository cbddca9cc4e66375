"""The entry of `plymill calibrate`."""

from plymill.schemas.studies import CALIBRATE_PLY_GAMES
from plymill.studies.calibrate.calibration import Calibration, calibrate
from plymill.studies.calibrate.findings import calibration_findings
from plymill.studies.calibrate.layouts import calibration_sections
from plymill.studies.render.results import Results, results_of
from plymill.studies.selection.caveats import caveats
from plymill.studies.selection.study import Study


def answer(study: Study) -> tuple[Results, Calibration]:
    """Fit the curve. The calibration is returned too, since a method file can be made from it."""
    calibration, ply_games = calibration_of(study)
    provenance = study.provenance_with(ply_games=ply_games)
    results = results_of(
        provenance,
        calibration_findings(calibration),
        [*caveats(study, provenance), *study.rating_pools.caveats("Figures by rating use")],
        {table.name: table.rows() for table in calibration.tables},
        calibration_sections(calibration),
    )
    return results, calibration


def calibration_of(study: Study) -> tuple[Calibration, int]:
    """Return the fit, and how many games it read."""
    ply_games = study.sample_plies(CALIBRATE_PLY_GAMES)
    return calibrate(study.estimator, study.method, study.rating_pools.condition), ply_games
