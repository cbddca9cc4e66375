"""The metrics by speed, month and rating."""

from collections.abc import Iterator

from plymill.statistics import bands
from plymill.statistics.bands import ALL
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.density import density_chart
from plymill.studies.compare.describe import describe, spread_columns
from plymill.studies.compare.metrics import ACPL, Contenders
from plymill.studies.render.charts import Chart, Density, MissingChart, Picture, chart
from plymill.studies.render.grids import Grid, grid, grid_of_statistics
from plymill.studies.render.numbers import place, subset
from plymill.studies.render.sections import TableLayout

_SPLITS = (bands.EVERYTHING, bands.SPEED, bands.MONTH, bands.RATING)
_MIN_MONTHS_TO_CHART = 4


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    metrics = contenders.metrics
    for split in _SPLITS:
        yield from describe(estimator, "described_sides", split, metrics)
    yield from describe(estimator, "described_sides", bands.RATING, metrics, within=bands.SPEED)


def rating_charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    """Each metric's mean by rating. ACPL and the chosen metric come first."""
    table, main_metrics = comparison.tables["distributions"], (ACPL, comparison.chosen_metric)
    for metric in sorted(comparison.metrics, key=lambda metric: metric not in main_metrics):
        means = table.where(statistic="mean", metric=metric.column, split="rating")
        yield chart(
            f"Mean {metric.label} by rating",
            (figure for figure in means if not figure.pools_rating_scales),
            series=subset,
            value_label=metric.label,
            place_label="Player's rating",
        )


def _grids(comparison: Comparison) -> Iterator[Grid]:
    table = comparison.tables["distributions"]
    means = [figure for figure in table.where(statistic="mean") if not figure.pools_rating_scales]
    by_rating = [figure for figure in means if figure.split == "rating"]
    others = [figure for figure in means if figure.split != "rating"]
    yield grid("Mean", others, place, comparison.label_of, comparison.style_of)
    yield grid("Mean by rating", by_rating, place, comparison.label_of, comparison.style_of)
    for metric in (ACPL, comparison.chosen_metric):
        by_speed = (f for f in table.where(metric=metric.column) if f.split in (ALL, "speed"))
        yield grid_of_statistics(
            f"Spread of {metric.label}", by_speed, place, spread_columns(metric)
        )


def _charts(comparison: Comparison) -> Iterator[Picture | MissingChart]:
    density = density_chart(comparison)
    if isinstance(density, Density):
        yield density.x
        yield density.y
    else:
        yield MissingChart("The histograms", density.reason)
    table = comparison.tables["distributions"]
    months = {figure.level for figure in table.where(split="month")}
    splits = ("speed", "month") if len(months) >= _MIN_MONTHS_TO_CHART else ("speed",)
    for split in splits:
        for metric in (ACPL, comparison.chosen_metric):
            yield chart(
                f"Mean {metric.label} by {split}",
                table.where(statistic="mean", metric=metric.column, split=split),
                value_label=metric.label,
                horizontal=split == "speed",
            )


LAYOUT = TableLayout(
    "distributions",
    "Distributions",
    "Game scores by speed, by month, and by the player's rating within a speed, since each "
    "speed has its own ratings.",
    _grids,
    _charts,
)
