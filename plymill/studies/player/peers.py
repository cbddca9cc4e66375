"""One player's mean beside that of players of the same speed and rating."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from plymill.statistics.jackknife import (
    UPPER_TAIL,
    Estimate,
    Replicates,
    Sums,
    pooled,
    ratio,
    total,
)

BAND_WIDTH = 50
# Where a band has too few peers, up to this many bands on each side are added.
REACH = 2
NO_BAND = -1_000_000  # of a game without a rating
# Counted in groups of players, as the jackknife knows them.
_ENOUGH_PEERS = 50
_FEWEST_PEERS = 10

Stratum = tuple[str, int]  # a scale of ratings, and a band of it
Strata = Mapping[Stratum, Sums]  # with the terms `value` and `square`


@dataclass(frozen=True)
class Contrast:
    """The player's rows that have peers, and what those peers did in the same strata."""

    rows: int
    peer_rows: int
    peer_mean: Estimate
    difference: Estimate
    p_value: float | None = None  # two-sided


def mean_of(sums: Sums, replicates: Replicates, *, most: float | None) -> Estimate:
    """A mean with its interval, which stays between 0 and `most` if the measure has that limit.

    With too few opponents for an interval, the value still describes these games.
    """
    if most is None:
        estimate = sums.estimate(replicates)
    else:
        share = astuple(sums.share(replicates / most))
        estimate = Estimate(*(None if end is None else end * most for end in share))
    return estimate if estimate.value is not None else Estimate(float(replicates[0]))


def contrast(own: Strata, others: Strata, *, most: float | None) -> Contrast | None:
    """Each stratum's peers count by the player's rows in it. None if no stratum has peers."""
    windows = {stratum: window for stratum in own if (window := _window(stratum, others))}
    if not windows:
        return None
    means = {stratum: _pooled(others, window).mean("value") for stratum, window in windows.items()}
    player = pooled(own[stratum] for stratum in windows)
    peers = _pooled(others, sorted({each for window in windows.values() for each in window}))
    peer_mean = total(own[s]["n"][0] * means[s] for s in windows) / player["n"][0]
    gap = ratio(player["value"] - total(own[s]["n"] * means[s] for s in windows), player["n"])
    shown_mean = mean_of(peers, peer_mean, most=most)
    error = player.standard_error(gap)
    if not (error and peers.is_enough):
        return Contrast(player.n, peers.n, shown_mean, Estimate())
    # A player who happened to make no bad blunder has both a good mean and a small error. If
    # they were like their peers, their rows would vary as much as those of the peers do.
    variance = max(peers.mean("square")[0] - peers.mean("value")[0] ** 2, 0)
    deviation = max(error.deviation, math.sqrt(variance * (1 / player.n + 1 / peers.n)))
    if not deviation:  # as when nobody blundered: an interval of no width would claim certainty
        return Contrast(player.n, peers.n, shown_mean, Estimate())
    value, margin = float(gap[0]), float(stdtrit(error.freedom, UPPER_TAIL)) * deviation
    p_value = 2 * float(stdtr(error.freedom, -abs(value) / deviation))
    difference = Estimate(value, value - margin, value + margin)
    if most is not None:
        difference = difference.within(-most, most)
    return Contrast(player.n, peers.n, shown_mean, difference, p_value)


def _window(stratum: Stratum, others: Strata) -> list[Stratum]:
    """The fewest bands around this one that have enough peers. Empty if the most have too few."""
    scale, band = stratum
    for reach in range(REACH + 1):
        near = ((scale, band + step) for step in range(-reach, reach + 1))
        window = [each for each in near if each in others]
        if window and _players(_pooled(others, window)) >= _ENOUGH_PEERS:
            return window
    return window if window and _players(_pooled(others, window)) >= _FEWEST_PEERS else []


def _pooled(strata: Strata, window: list[Stratum]) -> Sums:
    return pooled(strata[each] for each in window)


def _players(sums: Sums) -> int:
    """0 if one player is in all of these games, since no interval could then be computed."""
    return int(np.count_nonzero(sums.rows_by_group)) if sums["rows"].min() > 0 else 0
