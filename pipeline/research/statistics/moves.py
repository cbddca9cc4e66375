"""Figures about single moves. They need `sample_steps`, from `graded.sql`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from plymill.pipeline.research.statistics import bands
from plymill.pipeline.research.statistics.estimator import Estimator
from plymill.pipeline.research.statistics.figures import Figure
from plymill.pipeline.research.statistics.jackknife import Estimate, Sums, pooled, ratio, total
from plymill.pipeline.research.statistics.metrics import BOUNDS
from plymill.pipeline.research.statistics.workspace import SumsByKey
from plymill.schemas.method import ERROR_LABELS, Method

LOSSES_CP = (50, 100, 200, 300)
LOSS_TOLERANCE_PERCENT = 20


def equal_losses(estimator: Estimator) -> Iterator[Figure]:
    yield from estimator.figures(
        partial(_mean_scores, estimator.methods),
        "equal_losses",
        split=bands.EVAL,
        sizes=LOSSES_CP,
        tolerance=LOSS_TOLERANCE_PERCENT,
    )


def _mean_scores(methods: Sequence[Method], by_loss_and_eval: SumsByKey) -> Iterator[Figure]:
    for (loss_cp, level), sums in by_loss_and_eval.items():
        rows = Figure("ply", sums.n, f"{loss_cp} cp").at(bands.EVAL, level)
        for method in methods:
            mean = sums.estimate(sums.mean(f"score({method.name})"), *BOUNDS[method.move.measure])
            yield rows.of(f"move_{method.move.measure}", method.name, mean)


def error_rates(estimator: Estimator, split: bands.Split) -> Iterator[Figure]:
    """Each label's share of the moves that a method counts, over all speeds and within each."""
    for method in estimator.methods:
        if method.labels.rule != "none":
            yield from estimator.figures(
                partial(_rates, method, split),
                "error_rates",
                method=method,
                split=split,
                labels=ERROR_LABELS,
            )


def _rates(method: Method, split: bands.Split, by_speed_and_level: SumsByKey) -> Iterator[Figure]:
    speeds = defaultdict[str, dict[int, Sums]](dict)
    for (speed, level), sums in by_speed_and_level.items():
        speeds[bands.SPEEDS[speed]][level] = sums
    subsets = {bands.ALL: list(speeds.values())}
    subsets |= {name: [levels] for name, levels in speeds.items()}
    for subset, strata in subsets.items():
        for level in sorted({level for levels in strata for level in levels}):
            sums = pooled(levels[level] for levels in strata if level in levels)
            rows = Figure("ply", sums.n, subset).at(split, level)
            for label in ERROR_LABELS:
                yield rows.of(f"{label}_rate", method.name, sums.share(sums.mean(label)))
            errors = ratio(total(sums[label] for label in ERROR_LABELS), sums["n"])
            yield rows.of("error_rate", method.name, sums.share(errors))
            yield rows.of("blunder_rate_excess", method.name, _excess(strata, level))


def _excess(speeds: Sequence[Mapping[int, Sums]], level: int) -> Estimate:
    """A level's blunder rate minus that of the other moves at the same speed.

    Bullet has both short clocks and many blunders, so the speeds are compared apart and averaged
    with Mantel and Haenszel's weights.
    """
    pairs = [
        (levels[level], pooled(sums for other, sums in levels.items() if other != level))
        for levels in speeds
        if level in levels and len(levels) > 1
    ]
    if not pairs:
        return Estimate()
    here, elsewhere = map(pooled, zip(*pairs, strict=True))
    if not here.is_enough or not elsewhere.is_enough:
        return Estimate()
    weights = [np.nan_to_num(ratio(a["n"] * b["n"], a["n"] + b["n"])) for a, b in pairs]
    gaps = [np.nan_to_num(a.mean("blunder") - b.mean("blunder")) for a, b in pairs]
    weighted = total(weight * gap for weight, gap in zip(weights, gaps, strict=True))
    return (here + elsewhere).estimate(ratio(weighted, total(weights)), -1, 1)
