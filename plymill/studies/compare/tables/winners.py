"""How often the side that a metric prefers wins the game."""

from collections.abc import Iterator, Sequence

from plymill.statistics import bands
from plymill.statistics.bands import ALL
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure, with_differences
from plymill.statistics.jackknife import pooled
from plymill.statistics.workspace import SumsByKey
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.metric_grids import (
    against_acpl,
    difference_grid,
    metric_grid,
    points_chart,
)
from plymill.studies.compare.metrics import Contenders, Metric
from plymill.studies.compare.own_metrics import paired_figures
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart, MissingChart, chart
from plymill.studies.render.grids import Grid
from plymill.studies.render.sections import TableLayout


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    yield from paired_figures(
        estimator.sums("wins", ["speed", "scored"]), contenders.metrics, _wins
    )


def _wins(metrics: Sequence[Metric], by_speed: SumsByKey) -> Iterator[Figure]:
    if not by_speed:
        return
    subsets = {bands.ALL: pooled(by_speed.values())}
    subsets |= {bands.SPEEDS[speed]: sums for (speed,), sums in by_speed.items()}
    for subset, sums in subsets.items():
        shares = {metric.column: sums.mean(metric.column) for metric in metrics}
        rows = Figure("game", sums.n, subset)
        yield from with_differences(rows, "better_side_wins", sums, shares, sums.share, widest=1)


def _grids(comparison: Comparison) -> Iterator[Grid]:
    wins = comparison.tables["winners"].where(statistic="better_side_wins")
    yield metric_grid(comparison, "Decisive games won by the better score", wins, numbers.PERCENT)
    yield difference_grid(comparison, "winners", "better_side_wins", numbers.POINTS)


def _charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    yield chart(
        "Decisive games won by the better score",
        comparison.tables["winners"].where(statistic="better_side_wins", subset=ALL),
        place=comparison.label_of,
        value_label="Games (%)",
        scale=100,
        horizontal=True,
    )
    differences = against_acpl(comparison, "winners", "better_side_wins", subset=ALL)
    yield points_chart(comparison, differences)


LAYOUT = TableLayout(
    "winners",
    "Siding with the winner",
    "How often the winner has the better score. Every metric comes from the moves that "
    "decided the game, so a high share does not show that a metric is right. The last eval "
    "alone names nearly every winner.",
    _grids,
    _charts,
)
