"""How often moves are errors in each phase of a game."""

from collections.abc import Iterator

from plymill.statistics import bands
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.error_rates import error_rates, rates_chart, rates_grid
from plymill.studies.compare.metrics import Contenders
from plymill.studies.render.charts import Chart, MissingChart
from plymill.studies.render.grids import Grid
from plymill.studies.render.numbers import level
from plymill.studies.render.sections import TableLayout


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    yield from error_rates(estimator, contenders, bands.PHASE)


def _grids(comparison: Comparison) -> Iterator[Grid]:
    yield rates_grid(comparison, "errors_by_phase", level)


def _charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    yield rates_chart(comparison, "errors_by_phase", "phase", bars=True)


LAYOUT = TableLayout(
    "errors_by_phase",
    "Mistakes by phase",
    "Labels rest on win percent, so few moves in a decided position can earn one.",
    _grids,
    _charts,
)
