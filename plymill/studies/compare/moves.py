"""Figures about single moves. They need `sample_steps`, from `graded.sql`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from plymill.schemas.method import ERROR_LABELS, Method
from plymill.statistics import bands
from plymill.statistics.differences import NO_DIFFERENCE, adjusted_differences
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import Sums, pooled, ratio, total
from plymill.statistics.metrics import BOUNDS
from plymill.statistics.workspace import SumsByKey

LOSSES_CP = (50, 100, 200, 300)
LOSS_TOLERANCE_PERCENT = 20
# Time runs short late, when the game is often decided and no move can be a blunder.
WIN_PERCENT_STRATUM = "floor(win_percent_before / 5)::TINYINT"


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


def error_rates(estimator: Estimator, split: bands.Split, stratum: str = "0") -> Iterator[Figure]:
    """Each label's share of the moves that a method counts, over all speeds and within each.

    A level's excess of blunders is over the other moves of the same speed and `stratum`. Bullet,
    for one, has both short clocks and many blunders.
    """
    for method in estimator.methods:
        if method.labels.rule == "none":
            continue
        estimator.store_sums(
            "error_sums",
            "error_rates",
            method=method,
            split=split,
            stratum=stratum,
            labels=ERROR_LABELS,
        )
        estimator.run("blunder_strata", all_speeds=bands.ALL)
        rates = estimator.figures(
            partial(_rates, method, split),
            "merged_sums",
            source="error_sums",
            keys=["speed", "level"],
            terms=ERROR_LABELS,
        )
        excesses = {
            (subset, split.level(level).name): excess
            for (subset, level), excess in adjusted_differences(
                estimator, ["subset", "level"]
            ).items()
        }
        for rate in rates:
            yield rate
            if rate.statistic == "error_rate":
                excess = excesses.get((rate.subset, rate.level), NO_DIFFERENCE)
                rows = replace(rate, uncorrected=excess.uncorrected)
                yield rows.of("blunder_rate_excess", method.name, excess.estimate.within(-1, 1))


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
