"""What the metrics of --metric need: they may have any size, and may be NULL."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

from plymill.base.errors import UsageError
from plymill.statistics.estimator import Estimator, SampleSums
from plymill.statistics.figures import Figure, rounded
from plymill.statistics.workspace import SumsByKey
from plymill.studies.compare.metrics import Metric

# Every table keeps its sums apart for each combination of missing metrics.
MAX_PATTERNS = 50
# The square of a scaled value must fit the fixed decimals of `exact_sum`.
_LARGEST_SCALED = 1e5
# The statistics that have the unit of their metric.
_IN_UNITS = {"mean", "sd", "p10", "p25", "median", "p75", "p90"}


def measured(estimator: Estimator, metrics: Sequence[Metric]) -> tuple[Metric, ...]:
    """Give each metric of --metric the scale that suits its values, and a bit if some are NULL."""
    if not any(metric.own for metric in metrics):
        return tuple(metrics)
    samples = [each.ask("own_values").to_pylist()[0] for each in estimator.workspaces.values()]
    if (patterns := samples[0]["patterns"]) > MAX_PATTERNS:
        raise UsageError(
            f"These metrics are NULL in {patterns:,} different combinations, and a comparison "
            f"takes at most {MAX_PATTERNS}. Compare fewer of them at a time."
        )
    own = [metric for metric in metrics if metric.own]
    return tuple(
        _measured(metric, samples, 1 << own.index(metric)) if metric.own else metric
        for metric in metrics
    )


def _measured(metric: Metric, samples: Sequence[dict[str, Any]], bit: int) -> Metric:
    rows, values = samples[0]["rows"], samples[0][metric.column]
    if not rows:
        return metric
    if not values["count"]:
        raise UsageError(
            f"The metric {metric.name} is NULL for all {rows:,} player-games, so there is nothing "
            "to compare. Check its expression and its condition with `plymill sql`."
            + (" It needs `plymill grade --top-moves 1`." if _is_match_rate(metric) else "")
        )
    least, most = metric.bounds
    if not least <= (rounded(values["least"]) or 0) <= (rounded(values["most"]) or 0) <= most:
        raise UsageError(
            f"The metric {metric.name} runs from {values['least']:g} to {values['most']:g}, which "
            f"is outside its range of {least:g} to {most:g}. Correct `range` in its file."
        )
    has_gaps = any(sample[metric.column]["count"] < sample["rows"] for sample in samples)
    scale = _scale(values["deviation"], max(abs(values["least"]), abs(values["most"])))
    return replace(metric, scale=scale, bit=bit * has_gaps, missing=rows - values["count"])


def _is_match_rate(metric: Metric) -> bool:
    return metric.name == "engine_match_rate"


def _scale(deviation: float, largest: float) -> float:
    """Choose the power of ten that spreads the values about as widely as ACPL's."""
    if not largest:
        return 1
    power = max(1 - math.floor(math.log10(deviation or largest)), 0)
    return float(10 ** min(power, math.floor(math.log10(_LARGEST_SCALED / largest))))


def as_named(figures: Iterable[Figure], metrics: Sequence[Metric]) -> Iterator[Figure]:
    """Give the figures of each metric of --metric its own name and unit."""
    own: dict[str | None, Metric] = {metric.column: metric for metric in metrics if metric.own}
    for figure in figures:
        if metric := own.get(figure.metric):
            figure = replace(figure, metric=metric.name)
            if figure.statistic in _IN_UNITS:
                figure = _divided(figure, metric.scale)
        yield replace(figure, versus=own[figure.versus].name) if figure.versus in own else figure


def _divided(figure: Figure, scale: float) -> Figure:
    ends = figure.value, figure.low, figure.high, figure.uncorrected
    value, low, high, uncorrected = (end and float(f"{end / scale:.8g}") for end in ends)
    return replace(figure, value=value, low=low, high=high, uncorrected=uncorrected)


def paired_figures(
    sums: SampleSums,
    metrics: Sequence[Metric],
    compute: Callable[[Sequence[Metric], SumsByKey], Iterable[Figure]],
) -> Iterator[Figure]:
    """Compute each figure on the rows that have its one or two metrics.

    So a metric that is often NULL takes no rows from the others, and every difference is paired.
    The last key of `sums` must be `scored`, which `compute` does not see.
    """
    with_gaps = [metric for metric in metrics if metric.bit]
    columns = {metric.column for metric in with_gaps}
    for needed in ((), *combinations(with_gaps, 1), *combinations(with_gaps, 2)):
        others = metrics[:1] if len(needed) == 2 else [m for m in metrics if not m.bit]
        compared = [metric for metric in metrics if metric in (*others, *needed)]
        rows = sums.regrouped(partial(_key_if_scored, sum(metric.bit for metric in needed)))
        for figure in rows.figures(partial(compute, compared)):
            if len(columns & {figure.metric, figure.versus}) == len(needed):
                yield figure


def _key_if_scored(bits: int, key: tuple[Any, ...]) -> tuple[Any, ...] | None:
    return key[:-1] if key[-1] & bits == bits else None
