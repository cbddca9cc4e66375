"""Means, deviations and quantiles of the metrics."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from plymill.pipeline.statistics.bands import Split
from plymill.pipeline.statistics.figures import Figure
from plymill.pipeline.statistics.jackknife import Cell, Estimate, ratio
from plymill.pipeline.statistics.metrics import Metric
from plymill.pipeline.statistics.workspace import Workspace

QUANTILES = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}


def describe(
    workspace: Workspace, source: str, split: Split, metrics: Sequence[Metric]
) -> Iterator[Figure]:
    columns = [metric.column for metric in metrics]
    values = {"source": source, "split": split, "columns": columns}
    counted = workspace.run("histogram", **values).to_batches(max_chunksize=1)
    histograms = {(row["level"][0].as_py(), row["metric"][0].as_py()): row for row in counted}
    for (level,), cell in workspace.cells("distribution", quantiles=QUANTILES, **values).items():
        rows = Figure("player-game", cell.n, split=split.name, level=split.label(level))
        for x in columns:
            variance = ratio(cell.centred(f"{x}*{x}", x, x), cell["n"] - 1)
            yield rows.of("mean", x, cell.estimate(cell.mean(x)))
            yield rows.of("sd", x, cell.estimate(np.sqrt(np.maximum(variance, 0))))
            for name, share in QUANTILES.items():
                yield rows.of(name, x, _quantile(cell, f"{x}<={name}", share, histograms[level, x]))


def _quantile(cell: Cell, term: str, share: float, histogram: Any) -> Estimate:
    """Woodruff's interval: that of the share of rows up to the quantile, read back as values."""
    below = cell.estimate(cell.mean(term))
    if below.value is None or below.high is None:
        return Estimate()
    # Ties can hide the error of the share, which is at least that of independent rows.
    margin = max(below.high - below.value, 1.96 * math.sqrt(share * (1 - share) / cell.n))
    if not margin < share < 1 - margin:
        return Estimate()
    tenths, shares = (histogram[name].flatten().to_numpy() for name in ("tenths", "shares"))
    places = shares.searchsorted([share, share - margin, share + margin])
    return Estimate(*(tenths[places] / 10).tolist())
