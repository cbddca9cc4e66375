"""How much each metric varies at a given ACPL."""

from collections.abc import Iterator

from plymill.statistics import bands
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.density import density_chart
from plymill.studies.compare.describe import describe, spread_columns
from plymill.studies.compare.metrics import Contenders
from plymill.studies.render.charts import MissingChart, Picture, chart
from plymill.studies.render.grids import Grid, grid_of_statistics
from plymill.studies.render.numbers import level
from plymill.studies.render.sections import TableLayout


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    yield from describe(estimator, "sides", bands.ACPL_BAND, contenders.metrics[1:])


def _grids(comparison: Comparison) -> Iterator[Grid]:
    metric = comparison.chosen_metric
    yield grid_of_statistics(
        f"{metric.label} by ACPL",
        comparison.tables["spread"].where(metric=metric.column),
        lambda figure: f"ACPL {level(figure)}",
        spread_columns(metric),
    )


def _charts(comparison: Comparison) -> Iterator[Picture | MissingChart]:
    table, metric = comparison.tables["spread"], comparison.chosen_metric
    lows, medians, highs = (
        table.where(statistic=name, metric=metric.column) for name in ("p10", "median", "p90")
    )
    yield density_chart(comparison)
    yield chart(
        f"{metric.label} at a given ACPL",
        medians,
        series=lambda _: "median",
        value_label=metric.label,
        place_label="ACPL",
        bands={
            level(low): (low, high)
            for low, median, high in zip(lows, medians, highs, strict=True)
            if not (low.note or median.note or high.note)
        },
    )


LAYOUT = TableLayout(
    "spread",
    "The spread at a given ACPL",
    "How much the score varies between player-games of about the same ACPL. If one metric "
    "could be converted to the other, it would hardly vary.",
    _grids,
    _charts,
)
