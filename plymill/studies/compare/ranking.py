"""The table that ranks all metrics on each test. It is made from the figures of other tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from plymill.base.plaintext import printable
from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure, Table
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.contests import games_to_quote, lead_in_own_share
from plymill.studies.compare.metrics import Metric
from plymill.studies.compare.options import RANKING
from plymill.studies.compare.tables.reliability import SET_SIZES
from plymill.studies.compare.tables.whose_play import RATING_GAP
from plymill.studies.render.grids import Grid, Row
from plymill.studies.render.numbers import CORRELATION, PERCENT, Style, direction, sizes
from plymill.studies.render.sections import Section

SOURCES = ("tracking", "reliability", "whose_play", "winners")

_EXPLANATION = (
    "Each cell has a metric's place on a test, and its figure. A range of places is a tie: the "
    "intervals of the paired differences do not separate those metrics."
)


@dataclass(frozen=True)
class _Test:
    title: str
    meaning: str
    table: str
    statistic: str
    style: Style
    level: str = ALL


def _tests(comparison: Comparison) -> list[_Test]:
    games, halves = games_to_quote(comparison), str(SET_SIZES[0])
    return [
        _Test(
            "Rating, 1 game",
            "the variance in rating that one game's score explains",
            *("tracking", "held_out_r2", PERCENT),
        ),
        _Test(
            f"Rating, {games} games",
            "the same for a player's mean",
            *("tracking", "held_out_r2", PERCENT, games),
        ),
        _Test(
            f"Steady, {halves} games",
            "the correlation of two halves of a player's games",
            *("reliability", "split_half", CORRELATION, halves),
        ),
        _Test(
            "Picks stronger",
            f"how often a player who is rated {RATING_GAP} higher has the better score",
            *("whose_play", "picks_stronger", PERCENT),
        ),
        _Test(
            "Own share",
            "1 is best, and means that a score follows only the player's own rating",
            *("whose_play", "own_share", CORRELATION),
        ),
        _Test(
            "Picks winner",
            "how often the winner has the better score, which is not always a merit",
            *("winners", "better_side_wins", PERCENT),
        ),
    ]


def ranking(comparison: Comparison) -> Table:
    """Give each metric's place on each test, with the best and the worst place that it may have."""
    places = (place for test in _tests(comparison) for place in _places(comparison, test))
    return Table(RANKING, tuple(places), "")


def _figures(comparison: Comparison, test: _Test, suffix: str = "") -> list[Figure]:
    table = comparison.tables[test.table]
    return table.where(statistic=test.statistic + suffix, subset=ALL, level=test.level)


def _places(comparison: Comparison, test: _Test) -> Iterator[Figure]:
    figures = _figures(comparison, test)
    gaps = {(gap.metric, gap.versus): gap for gap in _figures(comparison, test, "_difference")}
    known = [figure for figure in figures if not figure.note]

    def lead(one: Figure, other: Figure) -> tuple[float, int]:
        """Return how far `one` is ahead, and 1 or -1 if it is clearly ahead or behind."""
        if (one.metric, other.metric) not in gaps and (other.metric, one.metric) in gaps:
            behind, clearly = lead(other, one)
            return -behind, -clearly
        gap = gaps.get((one.metric, other.metric), one.withheld(""))
        value, other_value = one.value or 0, other.value or 0
        if test.statistic == "own_share":
            nearer = abs(other_value - 1) - abs(value - 1)
            return nearer, direction(lead_in_own_share(other, one, gap))
        return value - other_value if gap.value is None else gap.value, direction(gap)

    for figure in figures:
        place = replace(figure, statistic=f"{test.statistic}_place", uncorrected=None)
        if not figure.note:
            leads = [lead(figure, other) for other in known if other is not figure]
            best = 1 + sum(clearly < 0 for _, clearly in leads)
            worst = len(known) - sum(clearly > 0 for _, clearly in leads)
            likeliest = min(max(1 + sum(ahead < 0 for ahead, _ in leads), best), worst)
            place = replace(place, value=likeliest, low=best, high=worst)
        yield place


def ranking_section(comparison: Comparison) -> Section:
    """Lay out the ranking, best first on the first test that the games allow."""
    all_tests, table = _tests(comparison), comparison.tables[RANKING]
    places = {
        test: table.where(statistic=f"{test.statistic}_place", level=test.level)
        for test in all_tests
    }
    tests = [test for test in all_tests if any(not place.note for place in places[test])]

    def of(metric: Metric, figures: list[Figure]) -> Figure | None:
        return next((f for f in figures if f.metric == metric.column and not f.note), None)

    def cell(metric: Metric, test: _Test) -> tuple[str, str]:
        place, figure = of(metric, places[test]), of(metric, _figures(comparison, test))
        if not (place and figure):
            return "", "–"
        shown = f"{place.low:g}" if place.low == place.high else f"{place.low:g}–{place.high:g}"
        return shown, test.style.value(figure)

    def order(metric: Metric) -> list[float]:
        found = (of(metric, places[test]) for test in tests)
        return [(place and place.value) or len(comparison.metrics) + 1 for place in found]

    rows = [
        Row(
            metric.label,
            f"{comparison.sides.player_games - metric.missing:,}",
            [cell(metric, test) for test in tests],
            _definition(metric),
        )
        for metric in sorted(comparison.metrics, key=order)
    ]
    notes = [f"{test.title}: {test.meaning} ({sizes(places[test])})." for test in tests]
    notes.append("n: the player-games that have a value.")
    if any(metric.missing for metric in comparison.metrics):
        notes.append(
            "Two metrics are compared on the games that have both, whatever their figures."
        )
    notes += (_why_missing(test, places[test]) for test in all_tests if test not in tests)
    grids = [Grid("", [test.title for test in tests], rows, " ".join(notes))] if tests else []
    return Section(RANKING, "The metrics, ranked", _EXPLANATION, grids)


def _definition(metric: Metric) -> str:
    return f"{printable(metric.definition)} {'Higher' if metric.sign > 0 else 'Lower'} is better."


def _why_missing(test: _Test, places: list[Figure]) -> str:
    reason = places[0].why_withheld if places else "too little data"
    return f"“{test.title}” is left out: {reason}."
