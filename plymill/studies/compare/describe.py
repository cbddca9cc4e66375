"""Means, deviations and quantiles of the metrics, which several tables give."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from plymill.statistics.bands import EVERYTHING, Split
from plymill.statistics.correction import CorrectedSums, Floats, PerSample, by_key, corrected
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import Interval, Replicates, Sums, ratio
from plymill.statistics.workspace import SumsByKey
from plymill.studies.compare.metrics import Metric
from plymill.studies.render.numbers import SCORE, Style

QUANTILES = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}


class _Histogram(NamedTuple):
    values: Floats  # in ascending order
    cumulative_shares: Floats


class _Quantile(NamedTuple):
    estimate: Interval
    replicates: Replicates


def describe(
    estimator: Estimator,
    source: str,
    split: Split,
    metrics: Sequence[Metric],
    within: Split = EVERYTHING,
    **values: Any,
) -> Iterator[Figure]:
    """Describe each metric at each level of the split, in each subset of `within`.

    `values` are for the SQL of the table `source`.
    """
    values |= {"source": source, "split": split, "within": within}
    for bit in dict.fromkeys(metric.bit for metric in metrics):
        yield from _describe(estimator, [each for each in metrics if each.bit == bit], values)


def spread_columns(metric: Metric) -> dict[str, tuple[str, Style]]:
    return {name: (name, metric.style(SCORE)) for name in ("sd", "p10", "median", "p90")}


def _describe(
    estimator: Estimator, metrics: Sequence[Metric], values: dict[str, Any]
) -> Iterator[Figure]:
    """Describe metrics that all score the same rows."""
    split, within = values["split"], values["within"]
    values = values | {"columns": [metric.column for metric in metrics]}
    histograms = by_key(estimator.run("histogram_lists", **values).map(_histograms))

    def figures(by_subset_and_level: SumsByKey) -> Iterator[Figure]:
        for (subset, level), sums in by_subset_and_level.items():
            rows = Figure("player-game", sums.n, within.level(subset).name).at(split, level)
            for metric in metrics:
                x = metric.column
                yield rows.of("mean", x, sums.interval(sums.mean(x), *metric.bounds))
                yield rows.of("sd", x, _standard_deviation(sums, x))
                for name, share in QUANTILES.items():
                    quantile = _quantile(sums, f"{x}<={name}", share, histograms[subset, level, x])
                    yield rows.of(name, x, quantile.within(*metric.bounds))

    sums = estimator.sums("distribution", ["subset", "level"], quantiles=QUANTILES, **values)
    yield from sums.figures(figures)


def _histograms(rows: pa.Table) -> Mapping[tuple[Any, ...], _Histogram]:
    """Read the histograms, by subset, level and metric."""
    histograms = {}
    for row in rows.to_batches(max_chunksize=1):
        key = tuple(row[name][0].as_py() for name in ("subset", "level", "metric"))
        tenths, shares = (row[name].flatten().to_numpy() for name in ("tenths", "shares"))
        histograms[key] = _Histogram(tenths / 10, shares)
    return histograms


def _standard_deviation(sums: Sums, x: str) -> Interval:
    mean_weight = ratio(sums["n"], sums["rows"])
    variance = ratio(sums.centred(f"{x}*{x}", x, x), sums["n"] - mean_weight)
    return sums.skewed(np.sqrt(np.maximum(variance, 0)), least=0)


def _quantile(sums: Sums, term: str, share: float, histograms: PerSample[_Histogram]) -> Interval:
    """Estimate a quantile. `term` counts the rows up to it.

    A quantile is not a sum, so it is found in each sample first and then corrected.
    """
    whole = sums.whole if isinstance(sums, CorrectedSums) else sums
    if not (quantile := _woodruff(whole, term, share, histograms.whole)):
        return Interval()
    if not isinstance(sums, CorrectedSums):
        return quantile.estimate
    deep = _woodruff(sums.deep, term, share, histograms.deep)
    cheap = _woodruff(sums.cheap, term, share, histograms.cheap)
    if not (deep and cheap):
        return Interval()
    replicates = PerSample(quantile.replicates, deep.replicates, cheap.replicates)
    return sums.interval(corrected(replicates))


def _woodruff(
    sums: Sums, term: str, share: float, histogram: _Histogram | None
) -> _Quantile | None:
    """Woodruff's interval: that of the share of rows up to the quantile, turned into values."""
    shares_below = sums.mean(term)
    below = sums.interval(shares_below)
    if histogram is None or below.value is None or below.high is None:
        return None
    # Ties can hide the error of the share, which is at least that of independent rows.
    margin = max(below.high - below.value, 1.96 * math.sqrt(share * (1 - share) / sums.n))
    if not margin < share < 1 - margin:
        return None
    places = histogram.cumulative_shares.searchsorted([share, share - margin, share + margin])
    value, low, high = histogram.values[places].tolist()
    # A replicate with more rows up to the quantile has a lower quantile, by this slope.
    slope = (high - low) / (2 * margin)
    return _Quantile(Interval(value, low, high), value - slope * (shares_below - shares_below[0]))
