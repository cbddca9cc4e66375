"""Fitting the slope of the centipawn-to-score curve to real results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from scipy.optimize import brentq
from scipy.special import expit

from plymill.schemas.method import Method
from plymill.statistics import bands
from plymill.statistics.correction import Floats, PerSample, by_key, corrected
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure, Table, with_uncorrected
from plymill.statistics.jackknife import Interval, Sums, ratio
from plymill.statistics.workspace import FOLDS

# Thirty times the published slope: a pawn would win 99.995% of games.
_STEEPEST = 0.1
_ONE_SUBSET = "0"


class _Cut(NamedTuple):
    """A way to divide the positions. Each subset and level gets its own slope."""

    subset: str  # SQL
    split: bands.Split


_OVERALL = _Cut(_ONE_SUBSET, bands.EVERYTHING)
_CUTS = (
    _OVERALL,
    _Cut(_ONE_SUBSET, bands.RATING),
    _Cut("speed", bands.EVERYTHING),
    _Cut("speed", bands.RATING),
)


class _Outcomes(NamedTuple):
    """Columns with a row for each fold and eval that occur together."""

    fold: Floats
    cp: Floats
    positions: Floats
    points: Floats  # that White scored from those positions

    def by_fold_and_eval(self, evals: Floats) -> Floats:
        """The positions and the points, each with a row for a fold and a column for an eval."""
        counts = np.zeros((2, FOLDS, len(evals)))
        counts[:, self.fold.astype(int), evals.searchsorted(self.cp)] = self.positions, self.points
        return counts


_OutcomesByKey = Mapping[tuple[int, int], _Outcomes]  # by subset and level
_Fits = Mapping[tuple[int, int], list[float]]  # from `_fit`, by the same keys


@dataclass(frozen=True)
class Calibration:
    method: Method  # whose constant is tested
    slopes: Table
    curve: Table

    @property
    def tables(self) -> tuple[Table, Table]:
        return self.slopes, self.curve

    def fitted_method(self, name: str) -> Method | None:
        """Return the method with the slope that fits all the selected games, if that is clearly
        positive.
        """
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


def calibrate(estimator: Estimator, method: Method, in_pool: str | None = None) -> Calibration:
    """Fit the slope to the positions of `ply_games`. `in_pool` says whose ratings count."""
    estimator.use("studies/calibrate/sql", method=method, in_pool=in_pool)
    outcomes = {
        cut: estimator.run("outcomes", subset=cut.subset, split=cut.split).map(_outcomes)
        for cut in _CUTS
    }
    slopes, curve = _tables(estimator, method, outcomes)
    if estimator.is_corrected:
        # Without the correction the slopes differ, so their errors need a query of their own.
        whole = {cut: PerSample(samples.whole) for cut, samples in outcomes.items()}
        plain_slopes, plain_curve = _tables(Estimator(PerSample(estimator.whole)), method, whole)
        slopes, curve = _beside(slopes, plain_slopes), _beside(curve, plain_curve)
    return Calibration(method, slopes, curve)


def _beside(table: Table, uncorrected: Table) -> Table:
    return replace(table, figures=tuple(with_uncorrected(table.figures, uncorrected.figures)))


def _tables(
    estimator: Estimator, method: Method, outcomes: Mapping[_Cut, PerSample[_OutcomesByKey]]
) -> tuple[Table, Table]:
    """Return the slopes and the curve."""
    fits = {
        cut: {key: fit for key, samples in by_key(outcomes[cut]).items() if (fit := _fit(samples))}
        for cut in _CUTS
    }
    figures = chain.from_iterable(_slopes(estimator, method, cut, fits[cut]) for cut in _CUTS)
    slopes = estimator.table("slopes", figures)
    return slopes, estimator.table("curve", _curve(estimator, method, fits[_OVERALL]))


def _slopes(estimator: Estimator, method: Method, cut: _Cut, fits: _Fits) -> Iterator[Figure]:
    errors = estimator.sums("fit_terms", ["subset", "level"], fits=fits, **cut._asdict())
    for (speed, level), sums in errors.by_key.items():
        name = bands.ALL if cut.subset == _ONE_SUBSET else bands.SPEEDS[speed]
        rows = Figure("ply", sums.n, name).at(cut.split, level)
        slope = fits[speed, level][0] if (speed, level) in fits else None
        for statistic, estimate in _fit_estimates(sums, slope, method).items():
            yield rows.of(statistic, method.name, estimate)


def _outcomes(rows: pa.Table) -> _OutcomesByKey:
    outcomes = {}
    for row in rows.to_batches(max_chunksize=1):
        key = row["subset"][0].as_py(), row["level"][0].as_py()
        columns = row["counts"].flatten().flatten().to_numpy().reshape(-1, 4).T
        outcomes[key] = _Outcomes(*columns)
    return outcomes


def _fit(outcomes: PerSample[_Outcomes]) -> list[float] | None:
    """The slope for all games, then without each fold. None unless all of them exist."""
    evals = np.unique(np.concatenate([sample.cp for sample in outcomes.values()]))
    positions, points = corrected(
        outcomes.map(lambda sample: sample.by_fold_and_eval(evals)),
        sizes=outcomes.map(lambda sample: sample.positions.sum(keepdims=True)),
    )
    folds = np.arange(FOLDS)
    slopes = []
    for kept in (folds, *(np.delete(folds, fold) for fold in folds)):
        slope = _likeliest_slope(evals, positions[kept].sum(axis=0), points[kept].sum(axis=0))
        if slope is None:
            return None
        slopes.append(slope)
    return slopes


def _fit_estimates(sums: Sums, slope: float | None, method: Method) -> dict[str, Interval]:
    # One Newton step from the full fit gives the fit without each group.
    slopes = (np.nan if slope is None else slope) + ratio(sums["gradient"], sums["information"])
    published, held_out = sums.mean("published_error"), sums.mean("held_out_error")
    return {
        "slope": sums.interval(slopes),
        "slope_ratio": sums.interval(slopes / method.curve.slope),
        "published_brier": sums.interval(published, 0, 1),
        "held_out_brier": sums.interval(held_out, 0, 1),
        "held_out_brier_gain": sums.interval(published - held_out, -1, 1),
    }


def _curve(estimator: Estimator, method: Method, overall: _Fits) -> Iterator[Figure]:
    """Set White's score against the published curve and the fitted one."""
    split = bands.EVAL
    by_eval = estimator.sums("curve_terms", ["band"], by=split, fits=overall, **_OVERALL._asdict())
    for (level,), sums in by_eval.by_key.items():
        rows = Figure("ply", sums.n).at(split, level)
        observed = sums.mean("score")
        yield rows.of("observed_score", method.name, sums.share(observed))
        for curve in ("published", "held_out"):
            predicted = sums.mean(curve)
            yield rows.of(f"{curve}_score", method.name, sums.interval(predicted, 0, 1))
            yield rows.of(f"{curve}_miss", method.name, sums.interval(predicted - observed, -1, 1))


def _likeliest_slope(cp: Floats, positions: Floats, points: Floats) -> float | None:
    """Fit the slope of a logistic curve through 50% at 0, with a draw as half a win.

    It is None if it would be infinite.
    """

    def gradient(slope: float) -> float:
        return float((cp * (points - positions * expit(slope * cp))).sum())

    # Where the evals predict every result, the gradient only fades towards 0.
    if not gradient(-_STEEPEST) > 1e-6 or not gradient(_STEEPEST) < -1e-6:
        return None
    return round(float(brentq(gradient, -_STEEPEST, _STEEPEST, xtol=1e-14)), 12)
