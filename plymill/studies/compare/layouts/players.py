"""The tables on how well each metric measures a player."""

from collections.abc import Iterable, Iterator

from plymill.statistics.bands import ALL
from plymill.statistics.figures import UNTYPICAL_RESULTS, Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.reliability import TARGET
from plymill.studies.compare.whose_play import RATING_GAP
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart, MissingChart, chart
from plymill.studies.render.grids import Grid, grid_of_metrics, grid_of_statistics
from plymill.studies.render.numbers import Style
from plymill.studies.render.sections import TableLayout

_OWN_SHARE_CHART = "Whose rating each metric follows"
_PICKS = "Uneven games in which the stronger scores better"


def _grid(comparison: Comparison, title: str, figures: Iterable[Figure], style: Style) -> Grid:
    # Figures by number of games are shown for all speeds together.
    shown = (figure for figure in figures if figure.subset == ALL or figure.split != "games")
    return grid_of_metrics(title, shown, comparison.label_of, style)


def _against_acpl(comparison: Comparison, table: str, statistic: str, **where: str) -> list[Figure]:
    """Each metric's statistic minus ACPL's."""
    difference = f"{statistic}_difference"
    return comparison.tables[table].where(statistic=difference, versus="acpl", **where)


def _difference_grid(comparison: Comparison, table: str, statistic: str, style: Style) -> Grid:
    figures = _against_acpl(comparison, table, statistic)
    return _grid(comparison, "The same, minus ACPL's (paired)", figures, style)


def _points_chart(comparison: Comparison, differences: Iterable[Figure]) -> Chart | MissingChart:
    return chart(
        "Each metric against ACPL, on the same games",
        differences,
        place=comparison.label_of,
        value_label="Points more than ACPL",
        scale=100,
        horizontal=True,
        reference=(0, ""),
    )


def _tracking_grids(comparison: Comparison) -> Iterator[Grid]:
    table = comparison.tables["tracking"]
    explained, ranks = table.where(statistic="held_out_r2"), table.where(statistic="spearman")
    yield _grid(comparison, "Variance in rating explained", explained, numbers.PERCENT)
    yield _difference_grid(comparison, "tracking", "held_out_r2", numbers.POINTS)
    yield _grid(comparison, "Rank correlation with rating", ranks, numbers.CORRELATION)


def _tracking_charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    table = comparison.tables["tracking"]
    yield chart(
        "Rating explained by a single game",
        table.where(statistic="held_out_r2", subset=ALL, split=ALL),
        place=comparison.label_of,
        value_label="Variance explained, held out (%)",
        scale=100,
        horizontal=True,
    )
    differences = _against_acpl(comparison, "tracking", "held_out_r2", subset=ALL, split=ALL)
    yield _points_chart(comparison, differences)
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


def _whose_play_grids(comparison: Comparison) -> Iterator[Grid]:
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
        yield _grid(comparison, title, table.where(statistic=statistic), style)


def _whose_play_charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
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


def _reliability_grids(comparison: Comparison) -> Iterator[Grid]:
    table = comparison.tables["reliability"]
    halves, needed = table.where(statistic="split_half"), table.where(statistic="games_needed")
    yield _grid(comparison, "Correlation of the halves", halves, numbers.CORRELATION)
    yield _difference_grid(comparison, "reliability", "split_half", numbers.CORRELATION_CHANGE)
    yield _grid(comparison, f"Games needed to reach {TARGET}", needed, numbers.COUNT)


def _reliability_charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    yield chart(
        "How closely the halves of 10 games agree",
        comparison.tables["reliability"].where(statistic="split_half", subset=ALL, level="10"),
        place=comparison.label_of,
        value_label="Correlation of the halves",
        horizontal=True,
    )
    yield chart(
        "Each metric against ACPL, over 10 games",
        _against_acpl(comparison, "reliability", "split_half", subset=ALL, level="10"),
        place=comparison.label_of,
        value_label="Correlation, minus ACPL's",
        horizontal=True,
        reference=(0, ""),
    )


def _winners_grids(comparison: Comparison) -> Iterator[Grid]:
    wins = comparison.tables["winners"].where(statistic="better_side_wins")
    yield _grid(comparison, "Decisive games won by the better score", wins, numbers.PERCENT)
    yield _difference_grid(comparison, "winners", "better_side_wins", numbers.POINTS)


def _winners_charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    yield chart(
        "Decisive games won by the better score",
        comparison.tables["winners"].where(statistic="better_side_wins", subset=ALL),
        place=comparison.label_of,
        value_label="Games (%)",
        scale=100,
        horizontal=True,
    )
    differences = _against_acpl(comparison, "winners", "better_side_wins", subset=ALL)
    yield _points_chart(comparison, differences)


LAYOUTS = (
    TableLayout(
        "tracking",
        "Tracking rating",
        "Within a speed, a line from a metric's rank to rating is fitted on four fifths of the "
        "players and tested on the rest, five times over. This is done for single games, then "
        "for each player's mean over several, where a player counts once at each speed. "
        "Correlations are signed so that more is better.",
        _tracking_grids,
        _tracking_charts,
    ),
    TableLayout(
        "whose_play",
        "Whose play it measures",
        "Opponents have nearly equal ratings, so a metric can track rating by describing the game "
        "and neither player. The own share is 1 if a score follows only the player's rating, and "
        f"0.5 if it follows the opponent's as much. In an uneven game the ratings are {RATING_GAP} "
        "or more apart, and the higher-rated side is the favourite. Upsets count against a metric "
        "that sides with the winner. So the own share and the uneven games are withheld where the "
        "favourites' score is far from what their ratings predict.",
        _whose_play_grids,
        _whose_play_charts,
    ),
    TableLayout(
        "reliability",
        "Reliability",
        "A player's games at one speed are cut into two random halves. The more closely the "
        "halves' means agree across players, the fewer games a trustworthy score needs.",
        _reliability_grids,
        _reliability_charts,
    ),
    TableLayout(
        "winners",
        "Siding with the winner",
        "How often the winner has the better score. Every metric comes from the moves that "
        "decided the game, so a high share does not show that a metric is right. The last eval "
        "alone names nearly every winner.",
        _winners_grids,
        _winners_charts,
    ),
)
