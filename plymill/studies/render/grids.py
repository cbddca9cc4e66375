"""Figures arranged as a small table for a reader, the same in the terminal and the report."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import starmap

from plymill.statistics.figures import Figure
from plymill.studies.render.numbers import Style, place, sizes

Label = Callable[[Figure], str]

_MOST_NAMED = 4


@dataclass(frozen=True)
class Row:
    label: str
    size: str  # such as "412 plies"
    cells: list[tuple[str, str]]  # values and intervals
    definition: str = ""  # of the label


@dataclass(frozen=True)
class Grid:
    title: str
    columns: list[str]
    rows: list[Row]
    omission: str  # names the rows that are withheld, and says why


def grid(
    title: str,
    figures: Iterable[Figure],
    row: Label,
    column: Label,
    style: Callable[[Figure], Style],
    optional: Collection[str] = (),
) -> Grid:
    """Arrange figures in rows and columns.

    `row` only names a row: figures at different levels never share one.

    The `optional` columns do not apply to every row.
    """
    placed: dict[tuple[str, ...], dict[str, Figure]] = {}
    for figure in figures:
        key = (row(figure), figure.subset, figure.split, figure.level)
        placed.setdefault(key, {})[column(figure)] = figure
    names = list(dict.fromkeys(name for cells in placed.values() for name in cells))
    rows, omitted = [], defaultdict[str, list[str]](list)
    for (label, *_), cells in placed.items():
        n = sizes([*cells.values()])
        if all(figure.note for figure in cells.values()):
            omitted[next(iter(cells.values())).why_withheld].append(f"{label} ({n})")
            continue
        texts = {name: ("", "–" if name in optional else "no score") for name in names}
        texts |= {name: style(figure).cell(figure) for name, figure in cells.items()}
        rows.append(Row(label, n, list(texts.values())))
    return Grid(title, names, rows, " ".join(starmap(_omission, omitted.items())))


def _omission(reason: str, names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return f"{reason.capitalize()}: {', '.join(names[:_MOST_NAMED])}{more}."


def grid_of_metrics(title: str, figures: Iterable[Figure], metric: Label, style: Style) -> Grid:
    """A row for each subset and level, and a column for each metric."""
    return grid(title, figures, place, metric, lambda _: style)


def grid_of_statistics(
    title: str, figures: Iterable[Figure], row: Label, columns: Mapping[str, tuple[str, Style]]
) -> Grid:
    """A column for each of some statistics, given with its heading and style."""
    chosen = (figure for figure in figures if figure.statistic in columns)
    return grid(
        title,
        chosen,
        row,
        lambda f: columns[f.statistic][0],
        lambda f: columns[f.statistic][1],
        [name for name, _ in columns.values()],
    )
