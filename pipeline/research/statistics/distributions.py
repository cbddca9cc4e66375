"""Means, deviations and quantiles of the metrics."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from plymill.pipeline.pgn.phases import PHASES
from plymill.pipeline.research.statistics.bands import EVERYTHING, PHASE, Split
from plymill.pipeline.research.statistics.figures import Figure
from plymill.pipeline.research.statistics.jackknife import Cell, Estimate, ratio
from plymill.pipeline.research.statistics.metrics import Metric
from plymill.pipeline.research.statistics.workspace import Workspace

QUANTILES = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}


def describe(
    workspace: Workspace,
    source: str,
    split: Split,
    metrics: Sequence[Metric],
    within: Split = EVERYTHING,
) -> Iterator[Figure]:
    """`within` names the subsets. Every metric must score every row of `source`."""
    columns = [metric.column for metric in metrics]
    values = {"source": source, "split": split, "within": within, "columns": columns}
    histograms = [
        {
            tuple(row[key][0].as_py() for key in ("subset", "level", "metric")): row
            for row in rows.to_batches(max_chunksize=1)
        }
        for rows in workspace.run_parts("histogram", **values)
    ]
    cells = workspace.cells("distribution", quantiles=QUANTILES, **values)
    for (subset, level), cell in cells.items():
        rows = Figure("player-game", cell.n, within.level(subset).name).at(split, level)
        for x in columns:
            variance = ratio(
                cell.centred(f"{x}*{x}", x, x), cell["n"] - ratio(cell["n"], cell["rows"])
            )
            yield rows.of("mean", x, cell.estimate(cell.mean(x)))
            yield rows.of("sd", x, cell.skewed(np.sqrt(np.maximum(variance, 0)), least=0))
            own = [each.get((subset, level, x)) for each in histograms]
            for name, share in QUANTILES.items():
                yield rows.of(name, x, _quantile(cell, f"{x}<={name}", share, own))


def describe_phases(workspace: Workspace) -> Iterator[Figure]:
    """Needs `sample_steps`. Each metric has its own rows, as a method may skip a whole phase."""
    figures: list[Figure] = []
    for metric in (metric for metric in workspace.metrics if metric.measure != "strength"):
        workspace.run("phase_sides", metric=metric)
        figures += describe(workspace, "phase_sides", PHASE, [metric])
    yield from sorted(figures, key=lambda figure: PHASES.index(figure.level))


def _quantile(cell: Cell, term: str, share: float, histograms: Sequence[Any]) -> Estimate:
    """`histograms` has one for each of the cell's parts."""
    replicates = np.zeros_like(cell["n"])
    for (sign, part), histogram in zip(cell.parts, histograms, strict=True):
        if not (found := _woodruff(part, term, share, histogram)):
            return Estimate()
        value, low, high, margin = found
        if part is cell:
            return Estimate(value, low, high)
        # A replicate with more rows up to the quantile has a lower quantile, by this slope.
        below, slope = part.mean(term), (high - low) / (2 * margin)
        replicates += sign * (value - slope * (below - below[0]))
    return cell.estimate(replicates)


def _woodruff(cell: Cell, term: str, share: float, histogram: Any) -> list[float] | None:
    """The interval of the share of rows up to a quantile, read back as values.

    Returns the quantile, the two ends, and the margin of the share.
    """
    below = cell.estimate(cell.mean(term))
    if below.value is None or below.high is None:
        return None
    # Ties can hide the error of the share, which is at least that of independent rows.
    margin = max(below.high - below.value, 1.96 * math.sqrt(share * (1 - share) / cell.n))
    if not margin < share < 1 - margin:
        return None
    tenths, shares = (histogram[name].flatten().to_numpy() for name in ("tenths", "shares"))
    places = shares.searchsorted([share, share - margin, share + margin])
    return [*(tenths[places] / 10).tolist(), margin]
