"""The tables of `plymill calibrate`, on the curve from centipawns to score."""

from collections.abc import Iterator

from plymill.studies.calibrate.calibration import Calibration
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart, MissingChart, chart
from plymill.studies.render.grids import Grid, grid_of_statistics
from plymill.studies.render.numbers import level, place, subset
from plymill.studies.render.sections import Section, TableLayout


def _slopes_grids(calibration: Calibration) -> Iterator[Grid]:
    columns = {
        "slope": ("slope", numbers.SLOPE),
        "slope_ratio": ("over published", numbers.CORRELATION),
        "held_out_brier_gain": ("Brier gain", numbers.BRIER_GAIN),
    }
    figures = (figure for figure in calibration.slopes.figures if not figure.pools_rating_scales)
    yield grid_of_statistics("Fit by speed and rating", figures, place, columns)


def _slopes_charts(calibration: Calibration) -> Iterator[Chart | MissingChart]:
    slopes = calibration.slopes.where(statistic="slope", split="rating")
    yield chart(
        "Fitted slope by rating",
        (figure for figure in slopes if not figure.pools_rating_scales),
        series=subset,
        value_label="Slope per centipawn",
        place_label="Mean rating of the game",
        from_zero=True,
        reference=(calibration.method.curve.slope, "published"),
    )


def _curve_grids(calibration: Calibration) -> Iterator[Grid]:
    columns = {
        "observed_score": ("observed", numbers.PERCENT),
        "published_miss": ("published misses by", numbers.POINTS),
        "held_out_miss": ("fitted misses by", numbers.POINTS),
    }
    yield grid_of_statistics("White's score", calibration.curve.figures, level, columns)


def _curve_charts(calibration: Calibration) -> Iterator[Chart | MissingChart]:
    names = {"published_miss": "published curve", "held_out_miss": "fitted, held out"}
    yield chart(
        "How far each curve is from White's real score",
        (figure for figure in calibration.curve.figures if figure.statistic in names),
        series=lambda figure: names[figure.statistic],
        value_label="Predicted minus real (points)",
        place_label="Eval (pawns)",
        scale=100,
        reference=(0, ""),
    )


_LAYOUTS = (
    TableLayout(
        "slopes",
        "The slope of the curve",
        "The curve gives White a score of 1 / (1 + exp(−slope × centipawns)). A gain is how "
        "much lower the squared error is with the fitted slope than with the published one, on "
        "games that the fit did not see. A game's rating is the mean of its players'.",
        _slopes_grids,
        _slopes_charts,
    ),
    TableLayout(
        "curve",
        "Evals against results",
        "White's real score by the eval in pawns, and how many points too high each curve puts "
        "it. The fitted curve is tested on held-out games.",
        _curve_grids,
        _curve_charts,
    ),
)


def calibration_sections(calibration: Calibration) -> list[Section]:
    return [layout.section(calibration) for layout in _LAYOUTS]
