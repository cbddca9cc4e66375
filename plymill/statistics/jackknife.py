"""95% intervals from sums, when any two rows that share a player may be dependent.

Players are hashed into groups. A statistic is computed on all rows, then without each group's
games. A game has two players, so it is left out twice; a second jackknife, over pairings of
groups, measures what was counted twice. docs/reference/statistics.md gives the formula.
"""

import functools
import math
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

# A value for all rows, then one without each group of players, then one without each pairing.
Replicates = NDArray[np.float64]

# Enough that the variance is itself known to about a tenth; few enough to keep in memory
# for every figure.
GROUPS = 250
# Below this many groups, simulated intervals cover far less often than they claim.
MIN_PLAYERS = 20
# A figure whose rows are mostly from two players' games says little about other players.
MAX_SHARE_OF_TWO_PLAYERS = 0.75
UPPER_TAIL = 0.975


@dataclass(frozen=True)
class Interval:
    """A value with its interval. All three are None when there is too little data."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def within(self, least: float, most: float) -> "Interval":
        """Cut to what the statistic can be. A correction can take even the value outside that."""
        ends = self.value, self.low, self.high
        return Interval(*(None if end is None else min(max(end, least), most) for end in ends))


class StandardError(NamedTuple):
    deviation: float
    freedom: float  # its degrees of freedom


@dataclass(frozen=True)
class Sums:
    """The sums of some rows. `sums["x"] / sums["n"]` gives the replicates of a mean.

    The sums are weighted. `n` is the sum of the weights, and `rows` the plain count.
    """

    terms: Mapping[str, Replicates]
    rows_by_group: NDArray[np.float64]  # by the group of the player whom a row describes
    min_groups: int = field(default=MIN_PLAYERS, kw_only=True)  # that an interval needs

    def __getitem__(self, term: str) -> Replicates:
        return self.terms[term]

    def __add__(self, other: "Sums") -> "Sums":
        terms = {term: values + other[term] for term, values in self.terms.items()}
        return Sums(terms, self.rows_by_group + other.rows_by_group, min_groups=self.min_groups)

    def zeroed(self) -> "Sums":
        """The same terms, summed over no rows."""
        terms = {term: 0 * values for term, values in self.terms.items()}
        return Sums(terms, 0 * self.rows_by_group, min_groups=self.min_groups)

    def without_error(self) -> "Sums":
        """Return the sums as if they were known exactly: every replicate has the value for all
        rows.
        """
        terms = {term: np.full_like(values, values[0]) for term, values in self.terms.items()}
        return Sums(terms, self.rows_by_group, min_groups=self.min_groups)

    @property
    def uncorrected(self) -> "Sums":
        """The sums of all rows under their own search, for a term that no search changes."""
        return self

    @property
    def n(self) -> int:
        return int(self["rows"][0])

    @property
    def sizes(self) -> Replicates:
        """The sum of the weights of the rows whose number limits the precision."""
        return self["n"]

    @functools.cached_property
    def is_enough(self) -> bool:
        players, pairings = self._present
        pairings = pairings or GROUPS  # rows about a player alone have none
        if min(int(np.count_nonzero(self.rows_by_group)), players, pairings) < self.min_groups:
            return False
        return self._share_of_two_players() <= MAX_SHARE_OF_TWO_PLAYERS

    def mean(self, term: str) -> Replicates:
        return ratio(self[term], self["n"])

    def centred(self, product: str, left: str, right: str) -> Replicates:
        """The sum of a product about the two means; 0 where no row is left."""
        return self[product] - np.nan_to_num(ratio(self[left] * self[right], self["n"]))

    def interval(
        self, replicates: Replicates, least: float = -math.inf, most: float = math.inf
    ) -> Interval:
        """A centred interval, cut to the `least` and the `most` that the statistic can be."""
        if not (error := self._error(replicates)):
            return Interval()
        value, margin = float(replicates[0]), math.prod(error)
        return Interval(value, value - margin, value + margin).within(least, most)

    def skewed(
        self, replicates: Replicates, least: float = -math.inf, most: float = math.inf
    ) -> Interval:
        """Estimate a statistic that is made of squares, with the interval lengthened where it would
        miss.

        A sample that lacks extreme players has both a low value and a small error, so a centred
        interval misses on one side. Shifting it would only move the misses to the other.
        """
        if not (error := self._error(replicates)):
            return Interval()
        value, (deviation, t) = float(replicates[0]), error
        by_player, by_pairing = (replicates[1:] - value).reshape(2, -1)
        bias = by_player.sum() - by_pairing.sum()
        influences = -by_player[self.sizes[1 : 1 + GROUPS] < self.sizes[0]]
        influences -= influences.mean()
        skewness = (influences**2 * influences).sum() / ((influences**2).sum() ** 1.5 or 1)
        # The first term of the studentised statistic's Cornish-Fisher expansion.
        extension, margin = float(skewness * (2 * t * t + 1) / 6 * deviation - bias), t * deviation
        extension = min(max(extension, -margin), margin)
        low, high = value - margin + min(extension, 0), value + margin + max(extension, 0)
        return Interval(value, low, high).within(least, most)

    def correlation(self, replicates: Replicates) -> Interval:
        """Estimate a correlation on Fisher's scale, which keeps the interval between -1 and 1."""
        if abs(replicates[0]) > 1.001:  # only a correction from too few games gives that
            return Interval()
        z = self.skewed(np.arctanh(np.clip(replicates, -1 + 1e-12, 1 - 1e-12)))
        return Interval(*(x if x is None else math.tanh(x) for x in (z.value, z.low, z.high)))

    def share(self, replicates: Replicates) -> Interval:
        """Wilson's interval at the effective sample size, which has a width even for 0 of n."""
        if not (error := self._error(replicates)):
            return Interval()
        deviation, t = error
        p = min(max(float(replicates[0]), 0), 1)  # a correction can go below 0 or above 1
        varies = deviation > 0 and 0 < p < 1
        size = p * (1 - p) / deviation**2 if varies else int(np.count_nonzero(self.rows_by_group))
        centre = (p + t * t / (2 * size)) / (1 + t * t / size)
        margin = t * math.sqrt(p * (1 - p) / size + (t / (2 * size)) ** 2) / (1 + t * t / size)
        return Interval(p, centre - margin if p > 0 else 0.0, centre + margin if p < 1 else 1.0)

    @functools.cached_property
    def _present(self) -> tuple[int, int]:
        """How many groups of players, and how many pairings, have rows."""
        players, pairings = np.count_nonzero(
            (self.sizes[1:] < self.sizes[0]).reshape(2, -1), axis=1
        )
        return int(players), int(pairings)

    def _share_of_two_players(self) -> float:
        """The share of the rows that are from the games of the two most active groups."""
        by_player, by_pairing = (self.sizes[0] - self.sizes[1:]).reshape(2, -1)
        first = int(by_player.argmax())
        # A game between the two must count once. Its pairing is the sum of their numbers.
        without_first = by_player - np.roll(by_pairing, -first)
        second = np.delete(without_first, first).max()
        return float((by_player[first] + second) / self.sizes[0])

    @functools.cached_property
    def _freedom(self) -> float:
        """The degrees of freedom of any standard error on these rows."""
        players, pairings = self._present
        # A group's share of the variance grows with the square of its size, so a few very active
        # players leave few degrees of freedom. Estimating them from the values instead
        # gives intervals that cover too rarely.
        shares = (self.sizes[0] - self.sizes[1 : 1 + GROUPS]) ** 2
        freedom = shares.sum() ** 2 / (shares**2).sum()
        return float(min(freedom, players - 1, (pairings or players) - 1))

    @functools.cached_property
    def _t(self) -> float:
        return float(stdtrit(self._freedom, UPPER_TAIL))

    def _error(self, replicates: Replicates) -> tuple[float, float] | None:
        """Return the standard error, and the multiple of it that makes the interval."""
        error = self.standard_error(replicates)
        return error and (error.deviation, self._t)

    def standard_error(self, replicates: Replicates) -> StandardError | None:
        """Return the jackknife's standard error, or None if there is too little data."""
        if not self.is_enough or not np.isfinite(replicates).all():
            return None
        players, pairings = self._present
        squares = (replicates[1:] - replicates[0]) ** 2
        by_player, by_pairing = squares.reshape(2, -1).sum(axis=1).tolist()
        twice = by_pairing * (1 - 1 / (pairings or 1))
        variance = max(by_player * (1 - 1 / players) - twice, twice)
        return StandardError(math.sqrt(variance), self._freedom)


def or_value_alone(estimate: Interval, replicates: Replicates, *sums: Sums) -> Interval:
    """Give the value without an interval where `sums` have too few players for one.

    A corrected value is still withheld where the subsample has none of the rows.
    """
    has_value = np.isfinite(replicates[0]) and all(each.rows_by_group.any() for each in sums)
    return Interval(float(replicates[0])) if estimate.value is None and has_value else estimate


def pooled(sums: Iterable[Sums]) -> Sums:
    return functools.reduce(operator.add, sums)


def total(replicates: Iterable[Replicates]) -> Replicates:
    return functools.reduce(operator.add, replicates)


def ratio(numerator: Replicates, denominator: Replicates) -> Replicates:
    """NaN where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def correlation_within(strata: Iterable[Sums], x: str, y: str) -> Replicates:
    """Pearson's r about each stratum's own means, from the terms `x`, `x*x`, `x*y` and so on."""
    strata = list(strata)

    def centred(left: str, right: str) -> Replicates:
        return total(sums.centred(f"{left}*{right}", left, right) for sums in strata)

    def spread(term: str) -> Replicates:
        # Rounding gives a constant a tiny variance, which must count as none.
        squares, noise = centred(term, term), 1e-6 * total(sums["n"] for sums in strata)
        return np.sqrt(np.where(squares > noise, squares, np.nan))

    return centred(x, y) / (spread(x) * spread(y))
