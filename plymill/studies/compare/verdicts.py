"""Who played better according to each metric, and where the metrics disagree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import pyarrow as pa

from plymill.schemas.tables import GAME_ID, TEXT, column
from plymill.statistics import bands
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure, with_differences
from plymill.statistics.jackknife import pooled
from plymill.statistics.metrics import Metric
from plymill.statistics.workspace import SumsByKey

DISPUTED_PER_METRIC = 10

DISPUTED = pa.schema(
    [
        column("metric", TEXT, "The metric that is set against ACPL."),
        GAME_ID,
        column("url", TEXT, "The game's web address, where the tags give one."),
        column("color", TEXT, "The player's colour."),
        column("player", TEXT, "The player's name."),
        column("ply_count", pa.int32(), "Plies in the game."),
        column("decided_share", pa.float64(), "Share of moves made with a side at 90% or more."),
        column("acpl", pa.float64(), "The player's ACPL."),
        column("value", pa.float64(), "The player's score under the metric."),
        column("gap", pa.float64(), "Percentiles by which the metric ranks it higher than ACPL."),
    ]
)


@dataclass(frozen=True)
class DisputedGame:
    metric: str
    game_id: str
    url: str | None
    color: str
    player: str | None
    ply_count: int
    decided_share: float | None
    acpl: float
    value: float
    gap: float


def winners(estimator: Estimator) -> Iterator[Figure]:
    """Also defines `duels`."""
    estimator.run("duels")
    yield from estimator.figures(partial(_wins, estimator.metrics), "wins")


def _wins(metrics: Sequence[Metric], by_speed: SumsByKey) -> Iterator[Figure]:
    if not by_speed:
        return
    subsets = {bands.ALL: pooled(by_speed.values())}
    subsets |= {bands.SPEEDS[speed]: sums for (speed,), sums in by_speed.items()}
    for subset, sums in subsets.items():
        shares = {metric.column: sums.mean(metric.column) for metric in metrics}
        rows = Figure("game", sums.n, subset)
        yield from with_differences(rows, "better_side_wins", sums, shares, sums.share, widest=1)


def disagreement(estimator: Estimator) -> Iterator[Figure]:
    """Needs `duels` and `ranked`, and defines `gaps`."""
    pairs = list(combinations(estimator.metrics, 2))
    estimator.run("gaps")
    for split in (bands.EVERYTHING, bands.LENGTH, bands.DECIDED):
        verdicts = partial(_opposite_verdicts, split, pairs)
        yield from estimator.figures(verdicts, "opposed", split=split, pairs=pairs)
        gaps = partial(_percentile_gaps, split, estimator.metrics)
        yield from estimator.figures(gaps, "gap_terms", split=split)


def _opposite_verdicts(
    split: bands.Split, pairs: Sequence[tuple[Metric, Metric]], by_level: SumsByKey
) -> Iterator[Figure]:
    for (level,), sums in by_level.items():
        rows = Figure("game", sums.n).at(split, level)
        for a, b in pairs:
            opposed = sums.share(sums.mean(f"{a.column}/{b.column}"))
            yield rows.of("opposite_verdicts", b.column, opposed, a.column)


def _percentile_gaps(
    split: bands.Split, metrics: Sequence[Metric], by_level: SumsByKey
) -> Iterator[Figure]:
    acpl, *others = (metric.column for metric in metrics)
    bounds = {"distance": (0, 100)}
    if split is not bands.EVERYTHING:  # over all rows, the signed gaps add up to 0
        bounds["gap"] = (-100, 100)
    for (level,), sums in by_level.items():
        rows = Figure("player-game", sums.n).at(split, level)
        for other in others:
            for term, (least, most) in bounds.items():
                mean = sums.estimate(sums.mean(f"{term}({other})"), least, most)
                yield rows.of(f"percentile_{term}", other, mean, acpl)


def disputed_games(estimator: Estimator) -> tuple[DisputedGame, ...]:
    """Needs `gaps`. Single games cannot be corrected, so these are the cheap search's."""
    rows = estimator.whole.run("disputed", count=DISPUTED_PER_METRIC).to_pylist()
    return tuple(DisputedGame(**row) for row in rows)
