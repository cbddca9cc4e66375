"""The tables of `plymill player`, as a reader sees them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

from plymill.base.plaintext import counted, printable
from plymill.schemas.skill import TYPICAL_MOVES
from plymill.statistics.bands import ALL
from plymill.statistics.figures import TOO_LITTLE, Figure
from plymill.studies.player.measures import MEASURES, WINNING_PERCENT
from plymill.studies.player.tables import Profile
from plymill.studies.render import numbers
from plymill.studies.render.charts import MissingChart, Picture, chart
from plymill.studies.render.grids import Grid, Row
from plymill.studies.render.numbers import Style
from plymill.studies.render.sections import Section, TableLayout

_STYLES = {
    "rating": Style(0, has_separators=False),
    "skill": Style(0, signed=True),
    "accuracy": numbers.SCORE,
}
_COLUMNS = {"mean": "player", "peer_mean": "peers", "mean_difference": "difference"}
_LONGEST_LABEL = 30


def style_of(figure: Figure) -> Style:
    style = _STYLES.get(figure.metric or "", numbers.PERCENT)
    if figure.statistic == "mean_difference":
        return Style(style.decimals, style.scale, signed=True)
    return style


def size_of(figure: Figure) -> str:
    """In the player's own words: their moves and their games."""
    return counted(figure.n, "move" if figure.unit == "ply" else "game")


def _place(figure: Figure) -> str:
    level = numbers.level(figure)
    if figure.split == "opening":
        return f"{level} as {figure.subset.capitalize()}"
    if figure.split == "color":
        return level.capitalize()
    return "" if level == ALL else level


def _cell(figure: Figure | None) -> tuple[str, str]:
    if not figure or figure.value is None:
        return "", "–"
    style = style_of(figure)
    return (
        style.cell(figure) if figure.low is not None else (style.value(figure), f"({TOO_LITTLE})")
    )


def _grid(title: str, figures: list[Figure], label_by_place: bool) -> Grid:
    columns = [name for name in _COLUMNS if any(f.statistic == name for f in figures)]
    rows = []
    for _, of_row in groupby(figures, lambda figure: (figure.metric, figure.subset, figure.level)):
        cells = {figure.statistic: figure for figure in of_row}
        own = cells["mean"]
        label = _place(own) if label_by_place else MEASURES[own.metric or ""].label
        rows.append(Row(printable(label), size_of(own), [_cell(cells.get(c)) for c in columns]))
    return Grid(title, [_COLUMNS[name] for name in columns], rows, "")


def _measures_grids(table: str, profile: Profile) -> Iterator[Grid]:
    yield _grid("", list(profile.tables[table].figures), label_by_place=False)


def _split_grids(table: str, profile: Profile) -> Iterator[Grid]:
    figures = profile.tables[table]
    for name in dict.fromkeys(figure.metric for figure in figures.figures):
        yield _grid(MEASURES[name or ""].label, figures.where(metric=name), label_by_place=True)


def _trend_grids(profile: Profile) -> Iterator[Grid]:
    trend = profile.tables["trend"]
    for speed in dict.fromkeys(figure.subset for figure in trend.figures):
        if figures := trend.where(metric="skill", subset=speed):
            yield _grid(f"skill in {numbers.subset(figures[0])} games", figures, True)


def _chart_label(figure: Figure) -> str:
    label = printable(_place(figure)) or MEASURES[figure.metric or ""].label
    if len(label) <= _LONGEST_LABEL:
        return label
    return f"{label[: _LONGEST_LABEL - 12]}…{label[-11:]}"  # the end names the colour


def _beside_peers(title: str, figures: list[Figure], unit: str) -> Iterator[Picture]:
    # A point without an interval would look surer than those with one, so it is left out.
    sure = [f for f in figures if f.statistic != "mean_difference" and f.low is not None]
    places = {_chart_label(figure) for figure in sure if figure.statistic == "mean"}
    means = [figure for figure in sure if _chart_label(figure) in places]
    drawn = chart(
        title,
        means,
        series=lambda figure: _COLUMNS[figure.statistic],
        place=_chart_label,
        value_label=unit,
        scale=style_of(means[0]).scale if means else 1,
        horizontal=True,
    )
    if not isinstance(drawn, MissingChart):  # the table beside it has the one row
        yield drawn


def _split_charts(table: str, profile: Profile) -> Iterator[Picture]:
    figures = profile.tables[table]
    yield from _beside_peers("Skill", figures.where(metric="skill"), "Skill")
    yield from _beside_peers("Blunders", figures.where(metric="blunders"), "Blunders (% of moves)")


def _shares_charts(table: str, title: str, profile: Profile) -> Iterator[Picture]:
    yield from _beside_peers(title, list(profile.tables[table].figures), "%")


def _trend_charts(profile: Profile) -> Iterator[Picture]:
    trend = profile.tables["trend"]
    for name in ("skill", "accuracy", "rating"):
        means = sorted(trend.where(statistic="mean", metric=name), key=lambda f: f.level)
        # A period with too few games keeps its place on the axis, but gets no point.
        means = [replace(mean, value=None) if mean.low is None else mean for mean in means]
        drawn = chart(name.capitalize(), means, numbers.subset, value_label=name.capitalize())
        if not isinstance(drawn, MissingChart):
            yield drawn


def _split(table: str, title: str, explanation: str) -> TableLayout[Profile]:
    grids, charts = partial(_split_grids, table), partial(_split_charts, table)
    return TableLayout(table, title, explanation, grids, charts)


def _shares(table: str, title: str, explanation: str) -> TableLayout[Profile]:
    grids, charts = partial(_measures_grids, table), partial(_shares_charts, table, title)
    return TableLayout(table, title, explanation, grids, charts)


_LAYOUTS = (
    TableLayout(
        "overall",
        "Overall",
        "Skill is earned by losing less than people usually lose in the same situation, and rises "
        "by about 1 for each point of rating. Accuracy and blunders are by Lichess's rules.",
        partial(_measures_grids, "overall"),
    ),
    TableLayout(
        "trend",
        "Trend",
        "The peers of a period are those of the rating that the player had then.",
        _trend_grids,
        _trend_charts,
    ),
    _split("by_speed", "By speed", "Each speed has its own ratings, and so its own peers."),
    _split("by_color", "By colour", "The peers have the same colour."),
    _split(
        "by_phase",
        "By phase",
        f"The phases are Lichess's. Skill is that of {TYPICAL_MOVES} such moves, as in a game.",
    ),
    _split(
        "by_opening",
        "By opening",
        "Whole games, in the player's most frequent openings. The peers have the same opening and "
        "colour.",
    ),
    _shares(
        "chances",
        "Chances",
        f"A won position has a win percent of {WINNING_PERCENT} or more, and is converted if the "
        f"game is won. A lost one has {100 - WINNING_PERCENT} or less, and is saved by a draw or a "
        "win. A mistake is punished if the reply is not even an inaccuracy.",
    ),
    _shares(
        "clock",
        "The clock",
        "Time trouble is under a tenth of the time that a game of 40 moves allows. Blunders are "
        "counted here only in undecided positions, at a win percent of 10 to 90.",
    ),
)


def profile_sections(profile: Profile) -> list[Section]:
    shown = (layout for layout in _LAYOUTS if not profile.coverage.repeats_overall(layout.table))
    return [layout.section(profile) for layout in shown]
