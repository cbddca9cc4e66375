"""How well each metric tracks rating within a speed, for one game and as games accumulate."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from plymill.statistics.bands import ALL, GAMES, SPEEDS
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure, with_differences
from plymill.statistics.jackknife import Replicates, Sums, correlation_within, pooled, ratio, total
from plymill.statistics.workspace import FOLDS, SumsByKey
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.metric_grids import (
    against_acpl,
    difference_grid,
    metric_grid,
    points_chart,
)
from plymill.studies.compare.metrics import Contenders, Metric, rank_term
from plymill.studies.compare.own_metrics import paired_figures
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart, MissingChart, chart
from plymill.studies.render.grids import Grid
from plymill.studies.render.sections import TableLayout

GAME_COUNTS = (1, 5, 20, 50)

_RATING = "rating"
Folds = Mapping[int, Sums]  # of one speed
Splits = list[tuple[Sums, Sums | None]]  # for one fold: each speed's rows to train on and to test


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    columns = [*(metric.column for metric in contenders.metrics), _RATING]
    ranks = list(map(rank_term, columns))
    products = [(x, x) for x in columns + ranks]
    products += [(x, _RATING) for x in columns[:-1] + ranks[:-1]]
    products += [(x, ranks[-1]) for x in ranks[:-1]]
    for games in (None, *GAME_COUNTS):
        sums = estimator.sums(
            "products",
            ["speed", "fold", "scored"],
            source="ranked_rated",
            rated="rated_players" if games else "rated_games",
            games=games,
            columns=columns,
            terms=columns + ranks,
            products=products,
        )
        rows = Figure("player", 0).at(GAMES, games) if games else Figure("player-game", 0)
        yield from paired_figures(sums, contenders.metrics, partial(_by_speed, rows))


def _by_speed(
    rows: Figure, metrics: Sequence[Metric], by_speed_and_fold: SumsByKey
) -> Iterator[Figure]:
    by_speed = defaultdict[str, dict[int, Sums]](dict)
    for (speed, fold), sums in by_speed_and_fold.items():
        by_speed[SPEEDS[speed]][fold] = sums
    if by_speed:
        yield from _figures(replace(rows, subset=ALL), list(by_speed.values()), metrics)
    for name, folds in by_speed.items():
        yield from _figures(replace(rows, subset=name), [folds], metrics)


def _figures(rows: Figure, speeds: Sequence[Folds], metrics: Sequence[Metric]) -> Iterator[Figure]:
    strata = [pooled(folds.values()) for folds in speeds]
    sums = pooled(strata)
    rows = replace(rows, n=sums.n)
    # Signed so that more is better for every metric, which gives differences a meaning.
    pearson = {m.column: m.sign * correlation_within(strata, m.column, _RATING) for m in metrics}
    spearman = {
        m.column: m.sign * correlation_within(strata, rank_term(m.column), rank_term(_RATING))
        for m in metrics
    }
    explained, missed = {}, {}
    splits = [_splits(speeds, fold) for fold in range(FOLDS)]
    for metric in metrics:
        errors, baseline_errors, tested = _held_out_errors(splits, rank_term(metric.column), sums)
        explained[metric.column] = 1 - ratio(errors, baseline_errors)
        missed[metric.column] = np.sqrt(np.maximum(ratio(errors, tested), 0))
    yield from with_differences(rows, "held_out_r2", sums, explained, partial(sums.skewed, most=1))
    yield from with_differences(rows, "held_out_rmse", sums, missed, partial(sums.skewed, least=0))
    yield from with_differences(rows, "pearson", sums, pearson, sums.correlation, widest=2)
    yield from with_differences(rows, "spearman", sums, spearman, sums.correlation, widest=2)


def _splits(speeds: Sequence[Folds], fold: int) -> Splits:
    return [
        (pooled(others), folds.get(fold))
        for folds in speeds
        if (others := [sums for number, sums in folds.items() if number != fold])
    ]


def _held_out_errors(
    by_fold: Sequence[Splits], x: str, all_rows: Sums
) -> tuple[Replicates, Replicates, Replicates]:
    """Return the squared errors in each fold's ratings from a line through the other folds, the
    same from their mean alone, and how many rows were predicted. Each speed has its own intercept.
    """
    nothing = np.zeros_like(all_rows["n"])
    errors, baseline_errors, tested = nothing, nothing, nothing
    for splits in filter(None, by_fold):
        slope = ratio(
            total(train.centred(f"{x}*{_RATING}", x, _RATING) for train, _ in splits),
            total(train.centred(f"{x}*{x}", x, x) for train, _ in splits),
        )
        for train, test in splits:
            if test:
                trained = train["n"] > 0
                errors = errors + np.where(trained, _squared_errors(train, test, x, slope), 0)
                flat = _squared_errors(train, test, x, nothing)
                baseline_errors = baseline_errors + np.where(trained, flat, 0)
                tested = tested + trained * test["n"]
    return errors, baseline_errors, tested


def _squared_errors(train: Sums, test: Sums, x: str, slope: Replicates) -> Replicates:
    y = _RATING
    intercept = train.mean(y) - slope * train.mean(x)
    predicted_squares = (
        intercept**2 * test["n"] + 2 * intercept * slope * test[x] + slope**2 * test[f"{x}*{x}"]
    )
    products = intercept * test[y] + slope * test[f"{x}*{y}"]
    return test[f"{y}*{y}"] - 2 * products + predicted_squares


def _grids(comparison: Comparison) -> Iterator[Grid]:
    table = comparison.tables["tracking"]
    explained, ranks = table.where(statistic="held_out_r2"), table.where(statistic="spearman")
    yield metric_grid(comparison, "Variance in rating explained", explained, numbers.PERCENT)
    yield difference_grid(comparison, "tracking", "held_out_r2", numbers.POINTS)
    yield metric_grid(comparison, "Rank correlation with rating", ranks, numbers.CORRELATION)


def _charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    table = comparison.tables["tracking"]
    yield chart(
        "Rating explained by a single game",
        table.where(statistic="held_out_r2", subset=ALL, split=ALL),
        place=comparison.label_of,
        value_label="Variance explained, held out (%)",
        scale=100,
        horizontal=True,
    )
    differences = against_acpl(comparison, "tracking", "held_out_r2", subset=ALL, split=ALL)
    yield points_chart(comparison, differences)
    by_games = table.where(statistic="held_out_r2", subset=ALL, split="games")
    yield chart(
        "Rating explained as games accumulate",
        (f for f in by_games if f.metric in ("acpl", comparison.chosen_metric.column)),
        series=comparison.label_of,
        value_label="Variance explained, held out (%)",
        place_label="Games of a player",
        scale=100,
        from_zero=True,
    )


LAYOUT = TableLayout(
    "tracking",
    "Tracking rating",
    "Within a speed, a line from a metric's rank to rating is fitted on four fifths of the "
    "players and tested on the rest, five times over. This is done for single games, then "
    "for each player's mean over several, where a player counts once at each speed. "
    "Correlations are signed so that more is better.",
    _grids,
    _charts,
)
