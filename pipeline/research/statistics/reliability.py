"""How many games it takes for a metric to say the same of a player twice."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from plymill.pipeline.research.statistics.bands import ALL, GAMES, SPEEDS
from plymill.pipeline.research.statistics.figures import Figure, with_differences
from plymill.pipeline.research.statistics.jackknife import (
    Cell,
    Estimate,
    correlation_within,
    pooled,
)
from plymill.pipeline.research.statistics.metrics import Metric
from plymill.pipeline.research.statistics.workspace import Workspace

SET_SIZES = (10, 20, 50)
TARGET = 0.8


def reliability(workspace: Workspace) -> Iterator[Figure]:
    """Needs `histories`."""
    for games in SET_SIZES:
        cells = workspace.cells("halves", games=games)
        subsets = {ALL: [*cells.values()]} if cells else {}
        subsets |= {SPEEDS[speed]: [cell] for (speed,), cell in cells.items()}
        for subset, strata in subsets.items():
            rows = Figure("player", 0, subset).at(GAMES, games)
            yield from _figures(rows, strata, games, workspace.metrics)


def _figures(
    rows: Figure, strata: Sequence[Cell], games: int, metrics: Sequence[Metric]
) -> Iterator[Figure]:
    cell = pooled(strata)
    rows = replace(rows, n=cell.n)
    halves = {
        m.column: correlation_within(strata, f"a({m.column})", f"b({m.column})") for m in metrics
    }
    yield from with_differences(rows, "split_half", cell, halves, cell.correlation)
    for column, replicates in halves.items():
        r = cell.correlation(replicates)
        ends = (r.value, r.low, r.high)
        yield rows.of("reliability", column, Estimate(*map(_doubled, ends)))
        value, high, low = (_games_needed(end, games // 2) for end in ends)
        yield rows.of("games_needed", column, Estimate(value, low, high) if value else Estimate())


def _doubled(r: float | None) -> float | None:
    """Spearman and Brown's reliability of both halves together, which cannot be negative."""
    return None if r is None else 2 * max(r, 0) / (1 + max(r, 0))


def _games_needed(r: float | None, half: int) -> float | None:
    """By the same formula. Without a positive correlation, no number of games is enough."""
    return None if r is None or r <= 0 else half * TARGET * (1 - r) / ((1 - TARGET) * r)
