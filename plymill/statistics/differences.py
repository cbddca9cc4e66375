"""Differences between the means of two sets of rows, over all rows or within strata."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from plymill.statistics.correction import CorrectedSums, by_key
from plymill.statistics.estimator import Estimator, Key
from plymill.statistics.figures import rounded
from plymill.statistics.jackknife import GROUPS, Estimate, Replicates, Sums, ratio


@dataclass(frozen=True)
class Difference:
    estimate: Estimate
    rows: int  # of the level itself, that had something to be compared with
    uncorrected: float | None = None


NO_DIFFERENCE = Difference(Estimate(), 0)


def difference_estimate(own: Sums, other: Sums, replicates: Replicates) -> Estimate:
    """The side with fewer players decides whether there is an interval, and its t multiplier."""
    estimates = [sums.estimate(replicates) for sums in (own, other)]
    return max(estimates, key=lambda each: np.inf if each.high is None else each.high)


def adjusted_differences(
    estimator: Estimator,
    strata: str,
    keys: Sequence[str],
    reference: Sequence[str] = (),
    **values: Any,
) -> dict[Key, Difference]:
    """Return each level's mean minus that of the `reference` level, or else of all other levels.

    `strata` is a table of sums by slot, with the columns `stratum` and `total`, in which the
    columns `keys` name a level. `values` are for its SQL. The differences within strata are
    averaged with Mantel and Haenszel's weights. The jackknife is done in SQL, so there can be as
    many strata as rows.
    """
    values |= _comparison(strata, keys, reference)
    sides = estimator.merged_sums("compared", [*keys, "is_own"], terms=[], **values).by_key
    changes = estimator.run("adjusted", **values).map(lambda rows: _replicates(rows, keys))
    differences = {}
    for key, samples in by_key(changes).items():
        own, other = sides[*key, True], sides[*key, False]
        estimate = difference_estimate(own, other, estimator.corrected(samples))
        uncorrected = None
        if isinstance(own, CorrectedSums) and isinstance(other, CorrectedSums):
            uncorrected = rounded(difference_estimate(own.whole, other.whole, samples.whole).value)
        differences[key] = Difference(estimate, own.n, uncorrected)
    return differences


def uncompared_rows(
    estimator: Estimator, strata: str, keys: Sequence[str], reference: Sequence[str]
) -> int:
    """Count the rows that `adjusted_differences` has nothing to compare with."""
    found = estimator.whole.ask("uncompared", **_comparison(strata, keys, reference))
    return int(found["rows"][0].as_py())


def _comparison(strata: str, keys: Sequence[str], reference: Sequence[str]) -> dict[str, Any]:
    """Return the values of `compared.sql`."""
    named_reference = dict(zip(keys, reference, strict=False))
    return {"strata": strata, "level_keys": keys, "reference": named_reference}


def _replicates(changes: pa.Table, keys: Sequence[str]) -> Mapping[Key, Replicates]:
    """Give each level's difference from the rows of `adjusted.sql`."""
    sums: dict[Key, Replicates] = {}
    columns = (
        changes[name].to_pylist() for name in (*keys, "replicate", "weighted_gap", "gap_weight")
    )
    for *key, replicate, weighted_gap, gap_weight in zip(*columns, strict=True):
        of_key = sums.setdefault(tuple(key), np.zeros((1 + 2 * GROUPS, 2)))
        of_key[replicate] = weighted_gap, gap_weight
    for of_key in sums.values():
        of_key[1:] += of_key[0]
    return {key: ratio(of_key[:, 0], of_key[:, 1]) for key, of_key in sums.items()}
