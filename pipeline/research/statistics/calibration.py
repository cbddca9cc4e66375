"""Fitting the slope of the centipawn-to-score curve to real results."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, product

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit

from plymill.pipeline.research.statistics import bands
from plymill.pipeline.research.statistics.figures import Figure, Table
from plymill.pipeline.research.statistics.jackknife import Cell, Estimate, ratio
from plymill.pipeline.research.statistics.workspace import FOLDS, Workspace
from plymill.schemas.method import Method

# Thirty times the published slope: a pawn would win 99.995% of games.
_STEEPEST = 0.1
_ONE_SUBSET = "0"


@dataclass(frozen=True)
class Calibration:
    method: Method  # whose constant is tested
    slopes: Table
    curve: Table

    def fitted_method(self, name: str) -> Method | None:
        """`method` with the slope that fits all the selected games, if that is clearly positive."""
        fit = self.slopes.known(statistic="slope", subset=bands.ALL, split=bands.ALL)
        if not fit or not fit.value or (fit.low or 0) <= 0:
            return None
        return msgspec.structs.replace(
            self.method,
            name=name,
            description=f"{self.method.name} with its slope fitted to {fit.n:,} positions "
            f"(95% interval {fit.low:.6f} to {fit.high:.6f}).",
            curve=msgspec.structs.replace(self.method.curve, slope=fit.value),
        )


def calibrate(workspace: Workspace, method: Method) -> Calibration:
    """Needs `ply_sample`."""
    workspace.run("positions", clamp=method.curve.clamp_cp)
    # The overall fit comes last, as the curve reads the `slopes` table that it leaves.
    cuts = product(("speed", _ONE_SUBSET), (bands.RATING, bands.EVERYTHING))
    fits = [list(_slopes(workspace, method, *cut)) for cut in cuts]
    slopes = workspace.table("slopes", chain.from_iterable(reversed(fits)))
    return Calibration(method, slopes, workspace.table("curve", _curve(workspace, method)))


def _slopes(
    workspace: Workspace, method: Method, subset: str, split: bands.Split
) -> Iterator[Figure]:
    fits = {}
    for key, counts in _outcomes(workspace, subset, split).items():
        samples = [counts, *(counts[counts[:, 0] != fold] for fold in range(FOLDS))]
        slopes = [_likeliest_slope(*sample[:, 1:].T) for sample in samples]
        if None not in slopes:
            fits[key] = slopes
    workspace.run("slopes", fits=fits)
    cells = workspace.cells("fit", method=method, subset=subset, split=split, by=None)
    for (speed, level), cell in cells.items():
        name = bands.ALL if subset == _ONE_SUBSET else bands.SPEEDS[speed]
        rows = Figure("ply", cell.n, name).at(split, level)
        slope = fits.get((speed, level), [None])[0]
        for statistic, estimate in _fit_estimates(cell, slope, method).items():
            yield rows.of(statistic, method.name, estimate)


def _outcomes(
    workspace: Workspace, subset: str, split: bands.Split
) -> dict[tuple[int, int], NDArray[np.float64]]:
    """For each cell, rows of a fold, an eval, its positions and White's points from them."""
    whole, *part = (
        {
            (row["subset"][0].as_py(), row["level"][0].as_py()): (
                row["counts"].flatten().flatten().to_numpy().reshape(-1, 4)
            )
            for row in rows.to_batches(max_chunksize=1)
        }
        for rows in workspace.run_parts("outcomes", subset=subset, split=split)
    )
    for key, counts in whole.items():
        if part and all(key in each for each in part):  # as CorrectedCell combines its sums
            deep, cheap = (each[key] for each in part)
            scale = counts[:, 2].sum() / cheap[:, 2].sum()
            whole[key] = np.vstack(
                [counts, deep * [1, 1, scale, scale], cheap * [1, 1, -scale, -scale]]
            )
    return whole


def _fit_estimates(cell: Cell, slope: float | None, method: Method) -> dict[str, Estimate]:
    # One Newton step from the full fit gives the fit without each group.
    slopes = (np.nan if slope is None else slope) + ratio(cell["gradient"], cell["information"])
    published, held_out = cell.mean("published_error"), cell.mean("held_out_error")
    return {
        "slope": cell.estimate(slopes),
        "slope_ratio": cell.estimate(slopes / method.curve.slope),
        "published_brier": cell.estimate(published),
        "held_out_brier": cell.estimate(held_out),
        "held_out_brier_gain": cell.estimate(published - held_out),
    }


def _curve(workspace: Workspace, method: Method) -> Iterator[Figure]:
    """White's score against both curves. `slopes` must hold the overall fit."""
    split = bands.EVAL
    cells = workspace.cells(
        "fit", method=method, subset=_ONE_SUBSET, split=bands.EVERYTHING, by=split
    )
    for (level,), cell in cells.items():
        rows = Figure("ply", cell.n).at(split, level)
        observed = cell.mean("score")
        yield rows.of("observed_score", method.name, cell.share(observed))
        for curve in ("published", "held_out"):
            yield rows.of(f"{curve}_score", method.name, cell.estimate(cell.mean(curve)))
            yield rows.of(f"{curve}_miss", method.name, cell.estimate(cell.mean(curve) - observed))


def _likeliest_slope(
    cp: NDArray[np.float64], positions: NDArray[np.float64], points: NDArray[np.float64]
) -> float | None:
    """Of a logistic curve through 50% at 0, with a draw as half a win. None if it has no limit."""

    def gradient(slope: float) -> float:
        return float((cp * (points - positions * expit(slope * cp))).sum())

    # Where the evals predict every result, the gradient only fades towards 0.
    if not gradient(-_STEEPEST) > 1e-6 or not gradient(_STEEPEST) < -1e-6:
        return None
    return round(float(brentq(gradient, -_STEEPEST, _STEEPEST, xtol=1e-14)), 12)
