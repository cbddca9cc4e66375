"""The tables of `plymill player`, as a reader sees them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

from plymill.base.plaintext import counted, printable
from plymill.statistics.bands import ALL
from plymill.statistics.figures import TOO_LITTLE, Figure
from plymill.studies.player.figures import PlayerFigures
from plymill.studies.player.measures import LOSS, LOSSES, OPENING_LOSS
from plymill.studies.player.tables import BY_ERROR, MEASURES, TABLES, TREND, PlayerTable
from plymill.studies.render import numbers
from plymill.studies.render.charts import MissingChart, Picture, chart
from plymill.studies.render.grids import Grid, Row
from plymill.studies.render.numbers import Style
from plymill.studies.render.sections import Section, TableLayout

_STYLES = {
    "rating": Style(0, has_separators=False),
    "skill": Style(0, signed=True),
    "skill_until_lost": Style(0, signed=True),
    "accuracy": numbers.SCORE,
    **{measure.name: Style(2) for measure in LOSSES},
}
_COLUMNS = {"mean": "player", "peer_mean": "peers", "mean_difference": "difference"}
_LONGEST_LABEL = 30
_LOSS_UNIT = "Points of win percent"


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


def _measures_grids(table: str, player: PlayerFigures) -> Iterator[Grid]:
    yield _grid("", list(player.tables[table].figures), label_by_place=False)


def _split_grids(table: str, player: PlayerFigures) -> Iterator[Grid]:
    figures = player.tables[table]
    for name in dict.fromkeys(figure.metric for figure in figures.figures):
        yield _grid(MEASURES[name or ""].label, figures.where(metric=name), label_by_place=True)


def _trend_grids(player: PlayerFigures) -> Iterator[Grid]:
    trend = player.tables["trend"]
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


def _split_charts(table: str, player: PlayerFigures) -> Iterator[Picture]:
    figures = player.tables[table]
    for loss in (LOSS, OPENING_LOSS):
        yield from _beside_peers(loss.label, figures.where(metric=loss.name), _LOSS_UNIT)
    yield from _beside_peers("Skill", figures.where(metric="skill"), "Skill")
    if not figures.where(metric="skill"):  # two charts fill a row
        blunders = figures.where(metric="blunders")
        yield from _beside_peers("Blunders", blunders, "Blunders (% of moves)")


def _measures_charts(table: PlayerTable, unit: str, player: PlayerFigures) -> Iterator[Picture]:
    yield from _beside_peers(table.title, list(player.tables[table.name].figures), unit)


def _trend_charts(player: PlayerFigures) -> Iterator[Picture]:
    trend = player.tables["trend"]
    for name in ("skill", "accuracy", "rating"):
        statistic, title = "mean", name.capitalize()
        if player.has_changing_evals and name != "rating":
            statistic, title = "mean_difference", f"{title} above the peers of that year"
        means = sorted(trend.where(statistic=statistic, metric=name), key=lambda f: f.level)
        # A period with too few games keeps its place on the axis, but gets no point.
        means = [replace(mean, value=None) if mean.low is None else mean for mean in means]
        drawn = chart(title, means, numbers.subset, value_label=name.capitalize())
        if not isinstance(drawn, MissingChart):
            yield drawn


def _layout(table: PlayerTable) -> TableLayout[PlayerFigures]:
    """Give a table with a split a grid for each measure, and any other a row for each."""
    name, heading = table.name, (table.name, table.title, table.explanation)
    if table is TREND:
        return TableLayout(*heading, _trend_grids, _trend_charts)
    if table.split != ALL:
        return TableLayout(*heading, partial(_split_grids, name), partial(_split_charts, name))
    grids = partial(_measures_grids, name)
    if all(measure.most == 1 for measure in table.measures):  # shares fit on one axis
        return TableLayout(*heading, grids, partial(_measures_charts, table, "%"))
    if table is BY_ERROR:
        return TableLayout(*heading, grids, partial(_measures_charts, table, _LOSS_UNIT))
    return TableLayout(*heading, grids)


def player_sections(player: PlayerFigures) -> list[Section]:
    shown = (table for table in TABLES if not player.coverage.repeats_overall(table.name))
    return [_layout(table).section(player) for table in shown]
