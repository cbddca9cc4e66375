"""Differences between the means of two sets of rows, over all rows or within strata."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plymill.statistics.estimator import Estimator, Key
from plymill.statistics.figures import rounded
from plymill.statistics.jackknife import Interval, Replicates, Sums, or_value_alone
from plymill.statistics.slopes import Slope, regressions


@dataclass(frozen=True)
class Difference:
    estimate: Interval
    rows: int  # of the level itself, that had something to be compared with
    uncorrected: float | None = None


NO_DIFFERENCE = Difference(Interval(), 0)


def difference_estimate(own: Sums, other: Sums, replicates: Replicates) -> Interval:
    """The side with fewer players decides whether there is an interval, and its t multiplier."""
    estimates = [sums.interval(replicates) for sums in (own, other)]
    return max(estimates, key=lambda each: np.inf if each.high is None else each.high)


def slope_difference(own: Slope, other: Slope) -> Difference:
    gap, uncorrected = own.replicates - other.replicates, None
    if own.uncorrected is not None and other.uncorrected is not None:
        uncorrected = rounded(own.uncorrected - other.uncorrected)
    estimate = difference_estimate(own.sums, other.sums, gap)
    return Difference(or_value_alone(estimate, gap, own.sums, other.sums), own.sums.n, uncorrected)


def adjusted_differences(
    estimator: Estimator, strata: str, keys: Sequence[str], reference: Sequence[str]
) -> dict[Key, Difference]:
    """Return each level's mean minus that of the `reference` level, within strata.

    `strata` is a table of sums by slot, with the columns `stratum` and `total`, in which the
    columns `keys` name a level. The difference is the slope on being in the level, which averages
    the strata's differences with Mantel and Haenszel's weights.
    """
    values = {"strata": strata, "level_keys": keys, "reference": reference}
    sides = estimator.merged_sums("compared", [*keys, "is_own"], terms=[], **values).by_key
    differences = {}
    for key, fits in regressions(estimator, "compared", **values).items():
        own, other = sides[*key, True], sides[*key, False]
        gap = estimator.corrected(fits.map(lambda fit: fit.slope))
        estimate = or_value_alone(difference_estimate(own, other, gap), gap, own, other)
        uncorrected = rounded(float(fits.whole.slope[0])) if estimator.is_corrected else None
        differences[key] = Difference(estimate, own.n, uncorrected)
    return differences


def uncompared_rows(
    estimator: Estimator, strata: str, keys: Sequence[str], reference: Sequence[str]
) -> int:
    """Count the rows that `adjusted_differences` has nothing to compare with."""
    found = estimator.whole.ask("uncompared", strata=strata, level_keys=keys, reference=reference)
    return int(found["rows"][0].as_py())
