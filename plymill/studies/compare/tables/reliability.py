"""How many games a metric needs to give a player a repeatable score."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from plymill.statistics.bands import ALL, GAMES, SPEEDS
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure, with_differences
from plymill.statistics.jackknife import Interval, Sums, correlation_within, pooled
from plymill.statistics.workspace import SumsByKey
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.metric_grids import against_acpl, difference_grid, metric_grid
from plymill.studies.compare.metrics import Contenders, Metric
from plymill.studies.compare.own_metrics import paired_figures
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart, MissingChart, chart
from plymill.studies.render.grids import Grid
from plymill.studies.render.sections import TableLayout

SET_SIZES = (10, 20, 50)
TARGET = 0.8


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    for games in SET_SIZES:
        sums = estimator.sums("halves", ["speed", "scored"], games=games)
        yield from paired_figures(sums, contenders.metrics, partial(_by_speed, games))


def _by_speed(games: int, metrics: Sequence[Metric], by_speed: SumsByKey) -> Iterator[Figure]:
    rows = Figure("player", 0).at(GAMES, games)
    if by_speed:
        yield from _figures(rows, list(by_speed.values()), games, metrics)
    for (speed,), sums in by_speed.items():
        yield from _figures(replace(rows, subset=SPEEDS[speed]), [sums], games, metrics)


def _figures(
    rows: Figure, strata: Sequence[Sums], games: int, metrics: Sequence[Metric]
) -> Iterator[Figure]:
    sums = pooled(strata)
    rows = replace(rows, n=sums.n)
    halves = {
        m.column: correlation_within(strata, f"a({m.column})", f"b({m.column})") for m in metrics
    }
    yield from with_differences(rows, "split_half", sums, halves, sums.correlation, widest=2)
    for column, replicates in halves.items():
        r = sums.correlation(replicates)
        ends = (r.value, r.low, r.high)
        yield rows.of("reliability", column, Interval(*map(_spearman_brown, ends)))
        value, high, low = (_games_needed(end, games // 2) for end in ends)
        yield rows.of("games_needed", column, Interval(value, low, high) if value else Interval())


def _spearman_brown(r: float | None) -> float | None:
    """Spearman and Brown's reliability of both halves together, which cannot be negative."""
    return None if r is None else 2 * max(r, 0) / (1 + max(r, 0))


def _games_needed(r: float | None, half: int) -> float | None:
    """Say how many games reach the target, by Spearman and Brown's formula.

    Without a positive correlation, no number is enough.
    """
    return None if r is None or r <= 0 else half * TARGET * (1 - r) / ((1 - TARGET) * r)


def _grids(comparison: Comparison) -> Iterator[Grid]:
    table = comparison.tables["reliability"]
    halves, needed = table.where(statistic="split_half"), table.where(statistic="games_needed")
    yield metric_grid(comparison, "Correlation of the halves", halves, numbers.CORRELATION)
    yield difference_grid(comparison, "reliability", "split_half", numbers.CORRELATION_CHANGE)
    yield metric_grid(comparison, f"Games needed to reach {TARGET}", needed, numbers.COUNT)


def _charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    yield chart(
        "How closely the halves of 10 games agree",
        comparison.tables["reliability"].where(statistic="split_half", subset=ALL, level="10"),
        place=comparison.label_of,
        value_label="Correlation of the halves",
        horizontal=True,
    )
    yield chart(
        "Each metric against ACPL, over 10 games",
        against_acpl(comparison, "reliability", "split_half", subset=ALL, level="10"),
        place=comparison.label_of,
        value_label="Correlation, minus ACPL's",
        horizontal=True,
        reference=(0, ""),
    )


LAYOUT = TableLayout(
    "reliability",
    "Reliability",
    "A player's games at one speed are cut into two random halves. The more closely the "
    "halves' means agree across players, the fewer games a trustworthy score needs.",
    _grids,
    _charts,
)
