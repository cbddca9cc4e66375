"""The slope of a value on x within strata, as in a regression with a fixed effect for each.

The jackknife is done in SQL, so there can be as many strata as rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from plymill.statistics.correction import CorrectedSums, PerSample, by_key
from plymill.statistics.estimator import Estimator, Key
from plymill.statistics.jackknife import GROUPS, Interval, Replicates, Sums, or_value_alone, ratio

# A replicate with a smaller share of the squares than this has only rounding errors left.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Regression:
    """Sums about each stratum's own means."""

    products: Replicates  # of x and the value
    squares: Replicates  # of x

    @property
    def slope(self) -> Replicates:
        return ratio(self.products, self.squares)


@dataclass(frozen=True)
class Slope:
    replicates: Replicates  # with the correction, if the study has one
    uncorrected: float | None
    # Of the rows whose stratum has several values of x. A row's size is its squared distance from
    # the stratum's mean, so a slope that rests on a few players has few degrees of freedom.
    sums: Sums

    @property
    def estimate(self) -> Interval:
        return or_value_alone(self.sums.interval(self.replicates), self.replicates, self.sums)


def slopes_within_strata(
    estimator: Estimator, strata: str, keys: Sequence[str]
) -> dict[Key, Slope]:
    """Return the slope of each level in which x varies.

    `strata` is a table of sums by slot, in which the columns `keys` name a level. It has the terms
    of `within_strata.sql`, and the range of x as `least_x` and `most_x`.
    """
    values = {"strata": strata, "level_keys": keys}
    counts = estimator.merged_sums("varied_strata", keys, terms=[], **values).samples
    slopes = {}
    for key, fits in regressions(estimator, "varied_strata", **values).items():
        sizes = PerSample(
            _with_sizes(counts.whole[key], fits.whole),
            _with_sizes(counts.deep[key], fits.deep) if counts.deep and fits.deep else None,
            _with_sizes(counts.cheap[key], fits.cheap) if counts.cheap and fits.cheap else None,
        )
        replicates = estimator.corrected(fits.map(lambda fit: fit.slope))
        if estimator.is_corrected:
            slopes[key] = Slope(replicates, float(fits.whole.slope[0]), CorrectedSums.of(sizes))
        else:
            slopes[key] = Slope(replicates, None, sizes.whole)
    return slopes


def regressions(
    estimator: Estimator, terms_table: str, **values: Any
) -> dict[Key, PerSample[Regression]]:
    """Fit each level of a table on each sample. `values` are for its SQL, and have `level_keys`."""
    changes = estimator.run("within_strata", terms_table=terms_table, **values)
    return by_key(changes.map(lambda rows: _regressions(rows, values["level_keys"])))


def _regressions(changes: pa.Table, keys: Sequence[str]) -> dict[Key, Regression]:
    """Turn the rows of `within_strata.sql` into the sums without each group."""
    sums: dict[Key, Replicates] = {}
    columns = (changes[name].to_pylist() for name in (*keys, "replicate", "products", "squares"))
    for *key, replicate, products, squares in zip(*columns, strict=True):
        sums.setdefault(tuple(key), np.zeros((1 + 2 * GROUPS, 2)))[replicate] = products, squares
    for of_key in sums.values():
        of_key[1:] += of_key[0]
        of_key[of_key[:, 1] < _ROUNDING * of_key[0, 1]] = 0
    return {key: Regression(*of_key.T) for key, of_key in sums.items()}


def _with_sizes(counts: Sums, fit: Regression) -> Sums:
    return replace(counts, terms={"rows": counts["rows"], "n": fit.squares})
