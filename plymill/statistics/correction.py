"""Correcting a cheap search's figures with a deep search of a random subsample of the games.

`corrected` is the difference estimator. Sums, quantiles and the counts behind a slope all go
through it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from plymill.statistics.jackknife import Replicates, Sums, ratio

Floats = NDArray[np.float64]
T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class PerSample(Generic[T]):
    """The same thing, such as a query's result, for each of a study's samples.

    `deep` and `cheap` are None without a correction, or where the subsample has no such rows.
    """

    whole: T  # all games, under the cheap search
    deep: T | None = None  # the subsample, under the deep search
    cheap: T | None = None  # the subsample, under the cheap search

    def map(self, function: Callable[[T], U]) -> "PerSample[U]":
        return PerSample(
            function(self.whole),
            None if self.deep is None else function(self.deep),
            None if self.cheap is None else function(self.cheap),
        )

    def values(self) -> list[T]:
        return [value for value in (self.whole, self.deep, self.cheap) if value is not None]


def by_key(results: PerSample[Mapping[T, U]]) -> dict[T, PerSample[U]]:
    """Give each key of the whole sample what each sample has under that key."""
    deep, cheap = results.deep or {}, results.cheap or {}
    return {
        key: PerSample(whole, deep.get(key), cheap.get(key)) for key, whole in results.whole.items()
    }


def corrected(values: PerSample[Floats], sizes: PerSample[Floats] | None = None) -> Floats:
    """What the deep search would give on all games: the cheap value plus the searches' difference.

    For sums, give the `sizes` of the samples, which scale the difference up to all games. A value
    that does not grow with its sample, such as a quantile, needs none.
    """
    if values.deep is None or values.cheap is None:
        return values.whole
    difference = values.deep - values.cheap
    if sizes is not None and sizes.cheap is not None:
        difference = difference * np.nan_to_num(ratio(sizes.whole, sizes.cheap))
    return values.whole + difference


@dataclass(frozen=True)
class CorrectedSums(Sums):
    """The sums that the deep search would give on all rows.

    Each replicate leaves its group out of all three samples, so intervals include the error of
    the correction.
    """

    whole: Sums
    deep: Sums
    cheap: Sums

    @classmethod
    def of(cls, samples: PerSample[Sums]) -> "CorrectedSums":
        whole = samples.whole
        deep, cheap = samples.deep or whole.zeroed(), samples.cheap or whole.zeroed()
        # Where a replicate has no rows left, rounding can leave a tiny sum of weights.
        sizes = PerSample(whole["n"], deep["n"], np.where(cheap["rows"] > 0, cheap["n"], 0))
        names = list(whole.terms)
        stacked = PerSample(whole, deep, cheap).map(lambda sums: np.array([sums[n] for n in names]))
        terms = dict(zip(names, corrected(stacked, sizes), strict=True))
        terms["rows"] = whole["rows"]
        rows_by_group = min(deep.rows_by_group, cheap.rows_by_group, key=np.count_nonzero)
        return cls(terms, rows_by_group, whole, deep, cheap, min_groups=whole.min_groups)

    def __add__(self, other: Sums) -> "CorrectedSums":
        """Pooled rows have their own scale, so the samples are pooled first and then corrected."""
        if not isinstance(other, CorrectedSums):
            return NotImplemented
        return self.of(
            PerSample(self.whole + other.whole, self.deep + other.deep, self.cheap + other.cheap)
        )

    @property
    def uncorrected(self) -> Sums:
        return self.whole

    @property
    def sizes(self) -> Replicates:
        return self.deep["n"]
