"""Showing only one of several metrics that give the same scores on these games."""

from dataclasses import replace

from plymill.statistics.bands import ALL
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.metrics import Metric

# Closer than this, two lines would print the same digits.
_MIN_CORRELATION, _MAX_DIFFERENCE = 0.9999, 0.05


def hidden_metrics(comparison: Comparison) -> dict[Metric, Metric]:
    """Each metric that repeats another, with the one that is shown for both."""
    chosen = comparison.chosen_metric
    shown, hidden = [chosen], {}
    for metric in comparison.metrics:
        if metric == chosen:
            continue
        if equals := [other for other in shown if _are_equal(comparison, metric, other)]:
            hidden[metric] = equals[0]
        else:
            shown.append(metric)
    return hidden


def folded(comparison: Comparison) -> Comparison:
    """Leave out the hidden metrics, for tables and charts. CSV and JSON keep every metric."""
    hidden = {metric.column for metric in hidden_metrics(comparison)}
    tables = {}
    for name, table in comparison.tables.items():
        figures = (f for f in table.figures if f.metric not in hidden and f.versus not in hidden)
        tables[name] = replace(table, figures=tuple(figures))
    metrics = tuple(metric for metric in comparison.metrics if metric.column not in hidden)
    return replace(comparison, metrics=metrics, tables=tables)


def _are_equal(comparison: Comparison, a: Metric, b: Metric) -> bool:
    if a.measure != b.measure or a.measure in ("acpl", "own"):
        return False
    correlations = comparison.tables["correlations"]
    pearson = correlations.known(statistic="pearson", metric=a.column, versus=b.column)
    pearson = pearson or correlations.known(statistic="pearson", metric=b.column, versus=a.column)
    if not pearson or (pearson.value or 0) < _MIN_CORRELATION:
        return False
    first, second = _mean(comparison, a), _mean(comparison, b)
    return first is not None and second is not None and abs(first - second) < _MAX_DIFFERENCE


def _mean(comparison: Comparison, metric: Metric) -> float | None:
    table = comparison.tables["distributions"]
    mean = table.known(statistic="mean", metric=metric.column, split=ALL)
    return mean.value if mean else None
