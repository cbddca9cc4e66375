"""Showing methods that give the same scores on these games as one line."""

from dataclasses import replace

from plymill.pipeline.research.statistics.bands import ALL
from plymill.pipeline.research.statistics.comparison import Comparison
from plymill.pipeline.research.statistics.metrics import Metric

# Closer than this, two lines would print the same digits.
_MIN_CORRELATION, _MAX_DIFFERENCE = 0.9999, 0.05


def folded(comparison: Comparison) -> Comparison:
    """For tables and charts. The rows of CSV and JSON keep every method."""
    kept: dict[Metric, list[Metric]] = {}
    for metric in sorted(comparison.metrics, key=lambda metric: metric != comparison.chosen_metric):
        first = next((other for other in kept if _are_equal(comparison, metric, other)), metric)
        kept.setdefault(first, []).append(metric)
    hidden = {metric.column for group in kept.values() for metric in group[1:]}
    metrics = tuple(
        replace(
            metric,
            label=metric.label.replace(
                metric.method, " = ".join(m.method for m in kept[metric]), 1
            ),
        )
        for metric in comparison.metrics
        if metric in kept
    )
    tables = {
        name: replace(
            table, figures=tuple(f for f in table.figures if not hidden & {f.metric, f.versus})
        )
        for name, table in comparison.tables.items()
    }
    return replace(comparison, metrics=metrics, tables=tables)


def _are_equal(comparison: Comparison, a: Metric, b: Metric) -> bool:
    correlations, distributions = (comparison.tables[n] for n in ("correlations", "distributions"))
    pearson = correlations.known(statistic="pearson", metric=a.column, versus=b.column)
    pearson = pearson or correlations.known(statistic="pearson", metric=b.column, versus=a.column)
    if (
        a.measure != b.measure
        or a.measure == "acpl"
        or not pearson
        or (pearson.value or 0) < _MIN_CORRELATION
    ):
        return False
    means = (distributions.known(statistic="mean", metric=m.column, split=ALL) for m in (a, b))
    first, second = (mean.value or 0 if mean else 0 for mean in means)
    return abs(first - second) < _MAX_DIFFERENCE
