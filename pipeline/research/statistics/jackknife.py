"""95% intervals from sums, when any two rows that share a player may be dependent.

Players are hashed into groups. A statistic is computed on all rows, then without each group's
games. A game has two players, so it is left out twice; a second jackknife, over pairings of
groups, measures what was counted twice. docs/reference/statistics.md gives the formula.
"""

import functools
import math
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

# A value for all rows, then one without each group of players, then one without each pairing.
Replicates = NDArray[np.float64]

# Enough that the variance is itself known to about a tenth; few enough to hold for every cell.
GROUPS = 250
# Below this many groups, simulated intervals cover far less often than they claim.
MIN_PLAYERS = 20
_UPPER_TAIL = 0.975


@dataclass(frozen=True)
class Estimate:
    """A value with its interval. All three are None when there is too little data."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Cell:
    """The sums of some rows. `cell["x"] / cell["n"]` gives the replicates of a mean.

    The sums are weighted. `n` is the sum of the weights, and `rows` the plain count.
    """

    sums: Mapping[str, Replicates]
    own_rows: NDArray[np.float64]  # by the group of the player whom a row describes

    def __getitem__(self, term: str) -> Replicates:
        return self.sums[term]

    def __add__(self, other: "Cell") -> "Cell":
        sums = {term: values + other[term] for term, values in self.sums.items()}
        return Cell(sums, self.own_rows + other.own_rows)

    @property
    def n(self) -> int:
        return int(self["rows"][0])

    @property
    def parts(self) -> list[tuple[int, "Cell"]]:
        """The cells whose statistics, with these signs, add up to this one's."""
        return [(1, self)]

    @property
    def sizes(self) -> Replicates:
        """Of the rows whose number limits the precision."""
        return self["n"]

    @functools.cached_property
    def is_enough(self) -> bool:
        players, pairings = self._present
        pairings = pairings or GROUPS  # rows about a player alone have none
        return min(int(np.count_nonzero(self.own_rows)), players, pairings) >= MIN_PLAYERS

    def mean(self, term: str) -> Replicates:
        return ratio(self[term], self["n"])

    def centred(self, product: str, left: str, right: str) -> Replicates:
        """The sum of a product about the two means; 0 where no row is left."""
        return self[product] - np.nan_to_num(ratio(self[left] * self[right], self["n"]))

    def estimate(self, replicates: Replicates) -> Estimate:
        if not (error := self._error(replicates)):
            return Estimate()
        value, margin = float(replicates[0]), math.prod(error)
        return Estimate(value, value - margin, value + margin)

    def skewed(
        self, replicates: Replicates, least: float = -math.inf, most: float = math.inf
    ) -> Estimate:
        """For a statistic made of squares, with the interval lengthened where it would miss.

        A sample that lacks extreme players has both a low value and a small error, so a centred
        interval misses on one side. Shifting it would only move the misses to the other.
        """
        if not (error := self._error(replicates)):
            return Estimate()
        value, (deviation, t) = float(replicates[0]), error
        by_player, by_pairing = (replicates[1:] - value).reshape(2, -1)
        bias = by_player.sum() - by_pairing.sum()
        pulls = -by_player[self.sizes[1 : 1 + GROUPS] < self.sizes[0]]
        pulls -= pulls.mean()
        skewness = (pulls**3).sum() / ((pulls**2).sum() ** 1.5 or 1)
        # The first term of the studentised statistic's Cornish-Fisher expansion.
        lean, margin = float(skewness * (2 * t * t + 1) / 6 * deviation - bias), t * deviation
        lean = min(max(lean, -margin), margin)
        low, high = value - margin + min(lean, 0), value + margin + max(lean, 0)
        return Estimate(value, max(low, least), min(high, most))

    def correlation(self, replicates: Replicates) -> Estimate:
        """On Fisher's scale, which keeps the interval between -1 and 1."""
        z = self.skewed(np.arctanh(np.clip(replicates, -1 + 1e-12, 1 - 1e-12)))
        return Estimate(*(x if x is None else math.tanh(x) for x in (z.value, z.low, z.high)))

    def share(self, replicates: Replicates) -> Estimate:
        """Wilson's interval at the effective sample size, so that 0 of n is not a certainty."""
        if not (error := self._error(replicates)):
            return Estimate()
        p, (deviation, t) = (
            min(max(float(replicates[0]), 0), 1),
            error,
        )  # a correction can overshoot
        varies = deviation > 0 and 0 < p < 1
        size = p * (1 - p) / deviation**2 if varies else int(np.count_nonzero(self.own_rows))
        centre = (p + t * t / (2 * size)) / (1 + t * t / size)
        margin = t * math.sqrt(p * (1 - p) / size + (t / (2 * size)) ** 2) / (1 + t * t / size)
        return Estimate(p, centre - margin if p > 0 else 0.0, centre + margin if p < 1 else 1.0)

    @functools.cached_property
    def _present(self) -> tuple[int, int]:
        """How many groups of players, and how many pairings, have rows."""
        players, pairings = np.count_nonzero(
            (self.sizes[1:] < self.sizes[0]).reshape(2, -1), axis=1
        )
        return int(players), int(pairings)

    def _error(self, replicates: Replicates) -> tuple[float, float] | None:
        """The standard error, and the multiple of it that makes the interval."""
        if not self.is_enough or not np.isfinite(replicates).all():
            return None
        players, pairings = self._present
        by_player, by_pairing = ((replicates[1:] - replicates[0]) ** 2).reshape(2, -1)
        twice = by_pairing.sum() * (1 - 1 / (pairings or 1))
        variance = max(by_player.sum() * (1 - 1 / players) - twice, twice)
        # A group's part in the variance grows with the square of its size, so a few very active
        # players leave few degrees of freedom. Judging that from the data covers too rarely.
        parts = (self.sizes[0] - self.sizes[1 : 1 + GROUPS]) ** 2
        freedom = min(parts.sum() ** 2 / (parts**2).sum(), players - 1, (pairings or players) - 1)
        return math.sqrt(variance), float(stdtrit(freedom, _UPPER_TAIL))


@dataclass(frozen=True)
class CorrectedCell(Cell):
    """The sums that a deep search would give on all rows, from a cheap one and a random part.

    Each is the cheap search's sum, plus the part's deep sum minus its cheap sum, scaled up to all
    rows. Every replicate leaves a group out of all three, so intervals include that term's error.
    """

    whole: Cell
    deep: Cell
    cheap: Cell

    @classmethod
    def of(cls, whole: Cell, deep: Cell | None, cheap: Cell | None) -> "CorrectedCell":
        nothing = Cell({term: 0 * sums for term, sums in whole.sums.items()}, 0 * whole.own_rows)
        deep, cheap = deep or nothing, cheap or nothing
        scale = np.nan_to_num(ratio(whole["n"], np.where(cheap["rows"] > 0, cheap["n"], 0)))
        sums = {term: whole[term] + scale * (deep[term] - cheap[term]) for term in whole.sums}
        own_rows = min(deep.own_rows, cheap.own_rows, key=np.count_nonzero)
        return cls(sums | {"rows": whole["rows"]}, own_rows, whole, deep, cheap)

    def __add__(self, other: Cell) -> "CorrectedCell":
        pairs = zip(self.parts, other.parts, strict=True)
        return self.of(*(mine + theirs for (_, mine), (_, theirs) in pairs))

    @property
    def parts(self) -> list[tuple[int, Cell]]:
        return [(1, self.whole), (1, self.deep), (-1, self.cheap)]

    @property
    def sizes(self) -> Replicates:
        return self.deep["n"]


def pooled(cells: Iterable[Cell]) -> Cell:
    return functools.reduce(operator.add, cells)


def total(replicates: Iterable[Replicates]) -> Replicates:
    return functools.reduce(operator.add, replicates)


def ratio(numerator: Replicates, denominator: Replicates) -> Replicates:
    """NaN where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def correlation_within(strata: Iterable[Cell], x: str, y: str) -> Replicates:
    """Pearson's r about each stratum's own means, from the terms `x`, `x*x`, `x*y` and so on."""
    strata = list(strata)

    def centred(left: str, right: str) -> Replicates:
        return total(cell.centred(f"{left}*{right}", left, right) for cell in strata)

    def spread(term: str) -> Replicates:
        # What rounding leaves of a constant's variance is not a variance.
        squares, noise = centred(term, term), 1e-6 * total(cell["n"] for cell in strata)
        return np.sqrt(np.where(squares > noise, squares, np.nan))

    return centred(x, y) / (spread(x) * spread(y))
