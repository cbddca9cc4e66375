"""Intervals for ratios of sums, from games that arrive in batches and are never held together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RESAMPLES = 2000
# With fewer games, resampling gives intervals that are far too narrow to print.
MIN_GAMES = 10


@dataclass(frozen=True)
class Ratio:
    """A ratio of sums with its 95% interval. What cannot be known is None."""

    value: float | None
    low: float | None = None
    high: float | None = None


class Bootstrap:
    """The Poisson bootstrap: in each resample, each game counts a Poisson(1) number of times.

    Two of them with one seed, fed the same games in the same order, resample alike, so their
    difference is paired.
    """

    def __init__(self, measures: int, seed: int) -> None:
        self.games = 0
        self._random = np.random.default_rng(seed)
        self._sums = np.zeros((1 + RESAMPLES, measures, 2))  # first the sample itself

    def add(self, pairs: Floats, games: int | None = None) -> None:
        """Add some games to every resample.

        `pairs[game, measure]` is a numerator and a denominator.

        `games` says how many count, if the others are all zeros and only keep the pairing.
        """
        counts = np.ones((len(pairs), 1 + RESAMPLES))
        counts[:, 1:] = self._random.poisson(size=(len(pairs), RESAMPLES))
        self._sums += np.tensordot(counts, pairs, axes=(0, 0))
        self.games += len(pairs) if games is None else games

    def ratios(self, minus: "Bootstrap | None" = None) -> list[Ratio]:
        """Estimate each measure, or its difference from that of another bootstrap."""
        ratios = self._draws() - (minus._draws() if minus else 0)
        return [self._ratio(draws) for draws in ratios.T]

    def _draws(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return self._sums[..., 0] / self._sums[..., 1]

    def _ratio(self, draws: Floats) -> Ratio:
        if np.isnan(draws[0]):
            return Ratio(None)
        if self.games < MIN_GAMES:
            return Ratio(_rounded(draws[0]))
        low, high = np.nanpercentile(draws[1:], [2.5, 97.5])
        return Ratio(_rounded(draws[0]), _rounded(low), _rounded(high))


def _rounded(value: float) -> float:
    """Drop the last digits, which depend on the order in which a CPU adds."""
    return round(float(value), 6) + 0.0
