"""Whether a metric measures the player's own play, or the game that both sides made.

Opponents have nearly equal ratings, so a metric can track rating by describing the game alone.

Two of the tests ask whether a metric sides with the higher rating. Metrics side with the winner to
different degrees, so games that were chosen for their results can reverse the metrics' order. Those
tests are withheld where the favourites' score shows such a choice.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from plymill.statistics.bands import ALL, SPEEDS
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import UNTYPICAL_RESULTS, Figure, with_differences
from plymill.statistics.jackknife import Replicates, Sums, pooled, ratio, total
from plymill.statistics.workspace import SumsByKey
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.metric_grids import metric_grid
from plymill.studies.compare.metrics import Contenders, Metric
from plymill.studies.compare.own_metrics import paired_figures
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart, MissingChart, chart
from plymill.studies.render.grids import Grid, grid_of_statistics
from plymill.studies.render.sections import TableLayout

RATING_GAP = 200  # at which one side counts as the stronger
# In Lichess's unselected dumps, favourites score 3 to 10 points less than Elo's formula predicts.
_USUAL_MISS = 0.10
_FAR_MISS = 0.15
_OWN_SHARE_CHART = "Whose rating each metric follows"
_PICKS = "Uneven games in which the stronger scores better"


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    kinds = ["speed", "is_rated", "is_uneven", "has_result", "scored"]
    sums = estimator.sums("whose_play", kinds, gap=RATING_GAP)
    found = list(paired_figures(sums, contenders.metrics, _figures))
    untypical = {figure.subset for figure in found if _is_far_from_prediction(figure)}
    for figure in found:
        needs_usual_results = figure.statistic.startswith(("own_share", "picks_stronger"))
        is_withheld = needs_usual_results and untypical & {ALL, figure.subset}
        yield figure.withheld(UNTYPICAL_RESULTS) if is_withheld else figure


def _figures(metrics: Sequence[Metric], by_kind: SumsByKey) -> Iterator[Figure]:
    games, rated, uneven, finished = (defaultdict[str, list[Sums]](list) for _ in range(4))
    for (speed, is_rated, is_uneven, has_result), sums in by_kind.items():
        games[SPEEDS[speed]].append(sums)
        if is_rated:
            rated[SPEEDS[speed]].append(sums)
        if is_uneven:
            uneven[SPEEDS[speed]].append(sums)
        if is_uneven and has_result:
            finished[SPEEDS[speed]].append(sums.uncorrected)
    for rows, speeds in _subsets(finished):
        yield from _favourites(rows, speeds)
    for compute, by_speed in ((_own_shares, rated), (_picks, uneven), (_correlations, games)):
        for rows, speeds in _subsets(by_speed):
            yield from compute(rows, speeds, metrics)


def _subsets(by_speed: Mapping[str, Sequence[Sums]]) -> Iterator[tuple[Figure, list[Sums]]]:
    """Give the games of all speeds and then of each, with their sums by speed."""
    speeds = {name: pooled(sums) for name, sums in by_speed.items()}
    subsets = {ALL: list(speeds.values())} if speeds else {}
    subsets |= {name: [sums] for name, sums in speeds.items()}
    for subset, strata in subsets.items():
        yield Figure("game", pooled(strata).n, subset), strata


def _favourites(rows: Figure, speeds: Sequence[Sums]) -> Iterator[Figure]:
    """Set the score of the higher-rated sides of uneven games against Elo's prediction."""
    sums = pooled(speeds)
    score, predicted = sums.mean("favourite_score"), sums.mean("predicted_score")
    yield rows.of("favourite_score", None, sums.share(score))
    yield rows.of("favourite_prediction", None, sums.interval(predicted, 0, 1))
    yield rows.of("favourite_excess", None, sums.interval(score - predicted, -1, 1))


def _is_far_from_prediction(figure: Figure) -> bool:
    if figure.statistic != "favourite_excess":
        return False
    if figure.value is None or figure.low is None or figure.high is None:
        return False
    is_clear = figure.high < -_USUAL_MISS or figure.low > _USUAL_MISS
    return is_clear and abs(figure.value) > _FAR_MISS


def _own_shares(
    rows: Figure, speeds: Sequence[Sums], metrics: Sequence[Metric]
) -> Iterator[Figure]:
    """Regress a score on both ratings, and give the player's slope over the sum of the two.

    Every game has a row for each side. So the slope of the scores' level on the ratings' level is
    the sum of the two slopes, and the slope of lead on lead is their difference.
    """
    sums, shares = pooled(speeds), {}
    for metric in metrics:
        level, lead = f"level({metric.column})", f"lead({metric.column})"
        slope_sum = ratio(_centred(speeds, level, "level"), _centred(speeds, "level", "level"))
        slope_difference = ratio(_total(speeds, f"{lead}*lead"), _total(speeds, "lead*lead"))
        found = sums.interval(slope_sum)
        # A share of a sum that may be 0 could be anything.
        if found.low is None or found.high is None or found.low <= 0 <= found.high:
            slope_sum = np.full_like(slope_sum, np.nan)
        shares[metric.column] = (slope_sum + slope_difference) / (2 * slope_sum)
    yield from with_differences(rows, "own_share", sums, shares, sums.skewed)


def _picks(rows: Figure, speeds: Sequence[Sums], metrics: Sequence[Metric]) -> Iterator[Figure]:
    sums = pooled(speeds)
    shares = {metric.column: sums.mean(f"picks({metric.column})") for metric in metrics}
    yield from with_differences(rows, "picks_stronger", sums, shares, sums.share, widest=1)


def _correlations(
    rows: Figure, speeds: Sequence[Sums], metrics: Sequence[Metric]
) -> Iterator[Figure]:
    """Correlate a side's score with its opponent's, over both sides of every game."""
    sums, correlations = pooled(speeds), {}
    for metric in metrics:
        level, lead = f"level({metric.column})", f"lead({metric.column})"
        between, within = _centred(speeds, level, level), _total(speeds, f"{lead}*{lead}")
        correlations[metric.column] = ratio(between - within, between + within)
    yield from with_differences(
        rows, "sides_correlation", sums, correlations, sums.correlation, widest=2
    )


def _centred(speeds: Sequence[Sums], x: str, y: str) -> Replicates:
    return total(sums.centred(f"{x}*{y}", x, y) for sums in speeds)


def _total(speeds: Sequence[Sums], term: str) -> Replicates:
    return total(sums[term] for sums in speeds)


def _grids(comparison: Comparison) -> Iterator[Grid]:
    table = comparison.tables["whose_play"]
    columns = {
        "favourite_score": ("favourites' score", numbers.PERCENT),
        "favourite_prediction": ("predicted by the ratings", numbers.PERCENT),
        "favourite_excess": ("difference in points", numbers.POINTS),
    }
    yield grid_of_statistics("Results of uneven games", table.figures, numbers.place, columns)
    for statistic, title, style in (
        ("own_share", "Own share", numbers.CORRELATION),
        ("picks_stronger", _PICKS, numbers.PERCENT),
        ("sides_correlation", "Correlation of the two sides' scores", numbers.CORRELATION),
    ):
        yield metric_grid(comparison, title, table.where(statistic=statistic), style)


def _charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    table = comparison.tables["whose_play"]
    if table.where(subset=ALL, note=UNTYPICAL_RESULTS):
        reason = "The favourites' score is far from what their ratings predict."
        yield from (MissingChart(title, reason) for title in (_OWN_SHARE_CHART, _PICKS))
        return
    yield chart(
        _OWN_SHARE_CHART,
        table.where(statistic="own_share", subset=ALL),
        place=comparison.label_of,
        value_label="Own share",
        horizontal=True,
        reference=(0.5, "both players' alike"),
    )
    yield chart(
        _PICKS,
        table.where(statistic="picks_stronger", subset=ALL),
        place=comparison.label_of,
        value_label="Games (%)",
        scale=100,
        horizontal=True,
        reference=(50, "chance"),
    )


LAYOUT = TableLayout(
    "whose_play",
    "Whose play it measures",
    "Opponents have nearly equal ratings, so a metric can track rating by describing the game "
    "and neither player. The own share is 1 if a score follows only the player's rating, and "
    f"0.5 if it follows the opponent's as much. In an uneven game the ratings are {RATING_GAP} "
    "or more apart, and the higher-rated side is the favourite. Upsets count against a metric "
    "that sides with the winner. So the own share and the uneven games are withheld where the "
    "favourites' score is far from what their ratings predict.",
    _grids,
    _charts,
)
