"""One player's mean beside that of players of the same speed and rating, in the same conditions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from plymill.statistics.jackknife import (
    UPPER_TAIL,
    Interval,
    Replicates,
    Sums,
    pooled,
    ratio,
    total,
)

BAND_WIDTH = 50
# Where a band has too few peers, up to this many bands on each side are added.
REACH = 2
NO_BAND = -1_000_000  # of a game without both ratings
# Counted in groups of players, as the jackknife knows them.
_ENOUGH_PEERS = 50
_FEWEST_PEERS = 10
# A condition runs from 0 to 1. Sums are rounded, so a smaller variance than this counts as none.
_NO_VARIANCE = 1e-6
_SAME_CONDITIONS = 0.02

Stratum = tuple[str, int]  # a scale of ratings, and a band of it
Strata = Mapping[Stratum, Sums]  # with the terms of sql/measure_terms.sql


@dataclass(frozen=True)
class Noise:
    """What the jackknife over the player's games does not show of a difference's error."""

    # A player who happened to make no bad blunder has both a good mean and a small error. If they
    # were like their peers, their games would vary as much as those of the peers do.
    least_variance: float
    # If a few peers have most of the games, their share of the variance is itself uncertain. This
    # is its square over its degrees of freedom, as in Satterthwaite's formula.
    of_peers: float

    def __add__(self, other: "Noise") -> "Noise":
        return Noise(self.least_variance + other.least_variance, self.of_peers + other.of_peers)

    def times(self, factor: float) -> "Noise":
        """Give the noise of a multiple of the difference."""
        return Noise(self.least_variance * factor**2, self.of_peers * factor**4)


@dataclass(frozen=True)
class Gap:
    """A difference between the player's mean and the peers'."""

    rows: Sums  # the player's
    value: Replicates
    noise: Noise

    def tested(self) -> tuple[Interval, float] | None:
        """Return the interval and the two-sided p-value, or None if there is too little data."""
        if not (error := self.rows.standard_error(self.value)):
            return None
        deviation = max(error.deviation, math.sqrt(self.noise.least_variance))
        if not deviation:  # as when nobody blundered: an interval of no width would claim certainty
            return None
        freedom = 1 / (1 / error.freedom + self.noise.of_peers / deviation**4)
        value, margin = float(self.value[0]), float(stdtrit(freedom, UPPER_TAIL)) * deviation
        p_value = 2 * float(stdtr(freedom, -abs(value) / deviation))
        return Interval(value, value - margin, value + margin), p_value


@dataclass(frozen=True)
class Contrast:
    """The player's rows that have peers, and what those peers do in the player's place."""

    player: Sums
    peers: Sums
    peer_mean: Replicates
    excess: Replicates  # the player's sum, minus the sum that the peers would have
    noise: Noise  # of `excess`

    @property
    def gap(self) -> Gap:
        return gap_of([self])


def gap_of(contrasts: Sequence[Contrast]) -> Gap:
    """Give the player's mean minus the peers', over all the rows of these contrasts."""
    rows = pooled(each.player for each in contrasts)
    noise = sum((each.noise for each in contrasts), Noise(0, 0)).times(1 / rows["n"][0])
    return Gap(rows, ratio(total(each.excess for each in contrasts), rows["n"]), noise)


def mean_of(sums: Sums, replicates: Replicates, *, most: float | None) -> Interval:
    """Give a mean its interval, which stays between 0 and `most` if the measure has that limit.

    With too few opponents for an interval, the value still describes these games.
    """
    if most is None:
        estimate = sums.interval(replicates)
    else:
        share = astuple(sums.share(replicates / most))
        estimate = Interval(*(None if end is None else end * most for end in share))
    return estimate if estimate.value is not None else Interval(float(replicates[0]))


def contrast(
    own: Strata, others: Strata, conditions: Sequence[str], limits: tuple[float, float]
) -> Contrast | None:
    """Compare the player with the peers of each stratum. Return None if there are no such peers.

    A stratum's peers count by the player's rows in it. Their mean is then moved to the player's
    `conditions`, along the slopes that those have among the peers, but not beyond the `limits`.
    """
    windows = {stratum: window for stratum in own if (window := _window(stratum, others))}
    if not windows:
        return None
    player = pooled(own[stratum] for stratum in windows)
    bands = [others[each] for each in sorted(set[Stratum]().union(*windows.values()))]
    # These arrays have a row for the value, and then one for each condition.
    terms = ["value", *conditions]
    sums = np.array([player[term] for term in terms])
    means = {s: _means([others[each] for each in window], terms) for s, window in windows.items()}
    leads = sums - total(own[s]["n"] * means[s] for s in windows)
    size = float(player["n"][0])
    if (slopes := _slopes(bands, conditions, leads[1:, 0] / size)) is None:
        return None
    excess = leads[0] - (slopes * leads[1:]).sum(axis=0)
    # The peers' own interval takes the player's games as given.
    leads = sums[:, :1] - total(own[s]["n"][0] * means[s] for s in windows)
    peer_mean = (sums[0, 0] - leads[0] + (slopes * leads[1:]).sum(axis=0)) / size
    beyond = peer_mean[0] - np.clip(peer_mean[0], *limits)
    peers = pooled(bands)
    error = peers.standard_error(peer_mean)
    noise = Noise(
        _variance(peers) * (1 / player.n + 1 / peers.n),
        error.deviation**4 / error.freedom if error else 0,
    )
    excess += beyond * player["n"]
    return Contrast(player, peers, peer_mean - beyond, excess, noise.times(size))


def _means(bands: Sequence[Sums], terms: Sequence[str]) -> Replicates:
    sums = np.sum([[band[term] for term in ("n", *terms)] for band in bands], axis=0)
    return ratio(sums[1:], sums[0])


def _slopes(
    bands: Sequence[Sums], conditions: Sequence[str], shifts: Replicates
) -> Replicates | None:
    """Fit the measure to the conditions within the bands, by least squares.

    Return None if the player differs from the peers in a condition that the peers all share.
    """
    size = total(band["n"] for band in bands)
    if not conditions:
        return np.zeros((0, len(size)))

    def covariance(left: str, right: str) -> Replicates:
        products = total(band.centred(f"{left}*{right}", left, right) for band in bands)
        return np.nan_to_num(ratio(products, size))

    spread = np.array([[covariance(x, y) for y in conditions] for x in conditions]).T
    if ((spread[0].diagonal() < _NO_VARIANCE) & (abs(shifts) > _SAME_CONDITIONS)).any():
        return None
    with_value = np.array([covariance(x, "value") for x in conditions]).T
    spread += _NO_VARIANCE * np.eye(len(conditions))
    slopes: Replicates = np.linalg.solve(spread, with_value[..., None])[..., 0].T
    return slopes


def _variance(peers: Sums) -> float:
    """Give the variance of one row, raised by as much as the moves of one game go together."""
    size, mean = peers["n"][0], peers.mean("value")[0]
    squares = peers["value*value"][0] - 2 * mean * peers["size*value"][0]
    return max(float((squares + mean**2 * peers["size*size"][0]) / size), 0)


def _window(stratum: Stratum, others: Strata) -> list[Stratum]:
    """List the fewest bands around this one that have enough peers, or none if all have too few."""
    scale, band = stratum
    for reach in range(REACH + 1):
        near = ((scale, band + step) for step in range(-reach, reach + 1))
        window = [each for each in near if each in others]
        players = _players([others[each] for each in window])
        if players >= _ENOUGH_PEERS:
            return window
    return window if players >= _FEWEST_PEERS else []


def _players(bands: Sequence[Sums]) -> int:
    """Count the players. Give 0 if one is in all of these games, since no interval then exists."""
    if not bands or total(band["rows"] for band in bands).min() <= 0:
        return 0
    return int(np.count_nonzero(total(band.rows_by_group for band in bands)))
