"""By how much a level's rate of blunders exceeds that of the other levels, within strata.

It is the difference that `estimate --adjust-for` gives. There are few strata here, so arrays are
much faster than the SQL that allows any number of them.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from plymill.statistics.bands import ALL, SPEEDS
from plymill.statistics.correction import CorrectedSums, Floats, by_key
from plymill.statistics.differences import Difference, difference_estimate
from plymill.statistics.estimator import Estimator, SampleSums
from plymill.statistics.figures import rounded
from plymill.statistics.jackknife import GROUPS, Replicates, Sums, pooled, ratio, total
from plymill.statistics.workspace import SumsByKey

_Key = tuple[str, int]  # a speed or `all`, and a level


class _Contrast(NamedTuple):
    """One level against the others, summed over the strata that have both."""

    own: Sums
    other: Sums
    weighted_gap: Replicates
    gap_weight: Replicates

    @property
    def gap(self) -> Replicates:
        return ratio(self.weighted_gap, self.gap_weight)


def blunder_excesses(estimator: Estimator, sums: SampleSums) -> dict[_Key, Difference]:
    """Return each level's excess, from sums by speed, level and stratum."""
    excesses = {}
    for key, samples in by_key(sums.samples.map(_contrasts)).items():
        whole = samples.whole
        own, other, uncorrected = whole.own, whole.other, None
        if estimator.is_corrected:
            uncorrected = rounded(difference_estimate(own, other, whole.gap).value)
            own = CorrectedSums.of(samples.map(lambda each: each.own))
            other = CorrectedSums.of(samples.map(lambda each: each.other))
        gap = estimator.corrected(samples.map(lambda each: each.gap))
        excesses[key] = Difference(difference_estimate(own, other, gap), own.n, uncorrected)
    return excesses


def _contrasts(sums: SumsByKey) -> Mapping[_Key, _Contrast]:
    """Compare each move with moves of its own speed. It counts for that speed and for all."""
    parts: dict[_Key, list[_Contrast]] = {}
    for speed in {speed for speed, _, _ in sums}:
        cells = {(level, stratum): each for (s, level, stratum), each in sums.items() if s == speed}
        for level, contrast in _within_speed(cells).items():
            for subset in (ALL, SPEEDS[speed]):
                parts.setdefault((subset, level), []).append(contrast)
    return {
        key: _Contrast(
            pooled(each.own for each in speeds),
            pooled(each.other for each in speeds),
            total(each.weighted_gap for each in speeds),
            total(each.gap_weight for each in speeds),
        )
        for key, speeds in parts.items()
    }


def _within_speed(cells: Mapping[tuple[int, int], Sums]) -> dict[int, _Contrast]:
    levels, strata = (sorted(set(keys)) for keys in zip(*cells, strict=True))
    terms = np.zeros((len(levels), 3, len(strata), 1 + 2 * GROUPS))
    groups = np.zeros((len(levels), len(strata), GROUPS))
    for (level, stratum), sums in cells.items():
        row, column = levels.index(level), strata.index(stratum)
        terms[row, :, column] = sums["rows"], sums["n"], sums["blunder"]
        groups[row, column] = sums.rows_by_group
    all_terms, all_groups, contrasts = terms.sum(axis=0), groups.sum(axis=0), {}
    for level, own, own_groups in zip(levels, terms, groups, strict=True):
        other = all_terms - own
        (own_rows, own_n, own_blunders), (other_rows, other_n, other_blunders) = own, other
        has_both = (own_rows > 0) & (other_rows > 0)
        if (kept := has_both[:, 0]).any():
            # Mantel and Haenszel's weight is own_n * other_n / (own_n + other_n).
            scale = has_both / np.where(has_both, own_n + other_n, 1)
            contrasts[level] = _Contrast(
                _size(own[:, kept], own_groups[kept]),
                _size(other[:, kept], (all_groups - own_groups)[kept]),
                (scale * (own_blunders * other_n - other_blunders * own_n)).sum(axis=0),
                (scale * own_n * other_n).sum(axis=0),
            )
    return contrasts


def _size(terms: Floats, rows_by_group: Floats) -> Sums:
    rows, n, _ = terms.sum(axis=1)
    return Sums({"rows": rows, "n": n}, rows_by_group.sum(axis=0))
