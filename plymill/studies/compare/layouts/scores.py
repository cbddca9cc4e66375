"""The tables on the game scores themselves: their distributions, and the sites' own."""

from collections.abc import Iterator

import numpy as np

from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure
from plymill.statistics.metrics import ACPL
from plymill.studies.compare.comparison import Comparison
from plymill.studies.render import numbers
from plymill.studies.render.charts import (
    Chart,
    Density,
    Histogram,
    MissingChart,
    Picture,
    chart,
)
from plymill.studies.render.grids import Grid, grid_of_metrics, grid_of_statistics
from plymill.studies.render.numbers import WHAT_A_FIGURE_NEEDS, place, size, subset
from plymill.studies.render.sections import TableLayout

SPREAD_COLUMNS = {name: (name, numbers.SCORE) for name in ("sd", "p10", "median", "p90")}
_BINS = 40  # along each axis, as in density.sql
_MIN_MONTHS_TO_CHART = 4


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


def density_chart(comparison: Comparison) -> Density | MissingChart:
    """Its `x` and `y` are the histograms of ACPL and of the chosen metric."""
    bins, label = comparison.density, comparison.chosen_metric.label
    mean = comparison.tables["distributions"].known(statistic="mean", split=ALL)
    if not (bins and mean):
        return MissingChart(f"ACPL against {label}", WHAT_A_FIGURE_NEEDS)
    percents, steps = np.zeros((_BINS, _BINS)), np.arange(_BINS + 1.0)
    percents[bins["x"].to_numpy(), bins["y"].to_numpy()] = bins["size"].to_numpy()
    percents *= 100 / percents.sum()
    x_step, y_low, y_step = (bins[name][0].as_py() for name in ("x_step", "y_low", "y_step"))
    x_edges, y_edges = x_step * steps, y_low + y_step * steps
    caption = f"{size(mean)}. Scores beyond the axes are counted at the edge."
    if mean.uncorrected is not None:
        caption += " This is the cheap search, not corrected."
    x = Histogram("Distribution of ACPL", caption, "ACPL", x_edges, percents.sum(axis=1))
    y = Histogram(f"Distribution of {label}", caption, label, y_edges, percents.sum(axis=0))
    return Density(f"ACPL against {label}", caption, x, y, percents)


def _distributions_grids(comparison: Comparison) -> Iterator[Grid]:
    table = comparison.tables["distributions"]
    means = [figure for figure in table.where(statistic="mean") if not figure.pools_rating_scales]
    by_rating = [figure for figure in means if figure.split == "rating"]
    others = [figure for figure in means if figure.split != "rating"]
    yield grid_of_metrics("Mean", others, comparison.label_of, numbers.SCORE)
    yield grid_of_metrics("Mean by rating", by_rating, comparison.label_of, numbers.SCORE)
    for metric in (ACPL, comparison.chosen_metric):
        by_speed = (f for f in table.where(metric=metric.column) if f.split in (ALL, "speed"))
        yield grid_of_statistics(f"Spread of {metric.label}", by_speed, place, SPREAD_COLUMNS)


def _distributions_charts(comparison: Comparison) -> Iterator[Picture | MissingChart]:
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


def _site_accuracy_grids(comparison: Comparison) -> Iterator[Grid]:
    def label(figure: Figure) -> str:
        return "the site's own" if figure.metric == "site_accuracy" else comparison.label_of(figure)

    table = comparison.tables["site_accuracy"]
    columns = {
        "mean": ("mean", numbers.SCORE),
        "pearson": ("Pearson", numbers.CORRELATION),
        "mean_difference": ("ours minus theirs", numbers.CHANGE),
        "mean_distance": ("mean distance", numbers.SCORE),
    }
    for site in dict.fromkeys(figure.subset for figure in table.figures):
        yield grid_of_statistics(
            f"Against the accuracy that {site} states", table.where(subset=site), label, columns
        )


LAYOUTS = (
    TableLayout(
        "distributions",
        "Distributions",
        "Game scores by speed, by month, and by the player's rating within a speed, since each "
        "speed has its own ratings.",
        _distributions_grids,
        _distributions_charts,
    ),
    TableLayout(
        "site_accuracy",
        "The sites' own accuracy",
        "On the player-games whose source states an accuracy, which the site computed from its "
        "own search. Somebody asked for each of those analyses, so they are not a random "
        "sample.",
        _site_accuracy_grids,
    ),
)
