"""How many games a metric needs to give a player a repeatable score."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from plymill.statistics.bands import GAMES, SPEEDS
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure, with_differences
from plymill.statistics.jackknife import (
    Estimate,
    Sums,
    correlation_within,
    pooled,
)
from plymill.statistics.metrics import Metric
from plymill.statistics.workspace import SumsByKey

SET_SIZES = (10, 20, 50)
TARGET = 0.8


def reliability(estimator: Estimator) -> Iterator[Figure]:
    """Needs `histories`."""
    for games in SET_SIZES:
        compute = partial(_by_speed, games, estimator.metrics)
        yield from estimator.figures(compute, "halves", games=games)


def _by_speed(games: int, metrics: Sequence[Metric], by_speed: SumsByKey) -> Iterator[Figure]:
    rows = Figure("player", 0).at(GAMES, games)
    if by_speed:
        yield from _figures(rows, list(by_speed.values()), games, metrics)
    for (speed,), sums in by_speed.items():
        yield from _figures(replace(rows, subset=SPEEDS[speed]), [sums], games, metrics)


def _figures(
    rows: Figure, strata: Sequence[Sums], games: int, metrics: Sequence[Metric]
) -> Iterator[Figure]:
    sums = pooled(strata)
    rows = replace(rows, n=sums.n)
    halves = {
        m.column: correlation_within(strata, f"a({m.column})", f"b({m.column})") for m in metrics
    }
    yield from with_differences(rows, "split_half", sums, halves, sums.correlation, widest=2)
    for column, replicates in halves.items():
        r = sums.correlation(replicates)
        ends = (r.value, r.low, r.high)
        yield rows.of("reliability", column, Estimate(*map(_spearman_brown, ends)))
        value, high, low = (_games_needed(end, games // 2) for end in ends)
        yield rows.of("games_needed", column, Estimate(value, low, high) if value else Estimate())


def _spearman_brown(r: float | None) -> float | None:
    """Spearman and Brown's reliability of both halves together, which cannot be negative."""
    return None if r is None else 2 * max(r, 0) / (1 + max(r, 0))


def _games_needed(r: float | None, half: int) -> float | None:
    """By the same formula. Without a positive correlation, no number of games is enough."""
    return None if r is None or r <= 0 else half * TARGET * (1 - r) / ((1 - TARGET) * r)
