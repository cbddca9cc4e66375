"""A table of figures as a reader sees it, the same in the terminal and the report."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from plymill.studies.render.charts import MissingChart, Picture, drawn, notes_on_missing
from plymill.studies.render.grids import Grid

Result = TypeVar("Result")  # what a question has computed, such as a Comparison


@dataclass(frozen=True)
class Section:
    table: str
    title: str
    explanation: str
    grids: Sequence[Grid]  # those with enough data for a figure
    charts: Sequence[Picture] = ()
    notes: Sequence[str] = ()  # on why charts are missing


@dataclass(frozen=True)
class TableLayout(Generic[Result]):
    """Everything about how one table is shown. Only a page draws the charts."""

    table: str
    title: str
    explanation: str
    grids: Callable[[Result], Iterable[Grid]]
    charts: Callable[[Result], Iterable[Picture | MissingChart]] = lambda _: ()

    def section(self, result: Result, *, has_charts: bool = True) -> Section:
        grids = [grid for grid in self.grids(result) if grid.rows]
        charts = list(self.charts(result)) if has_charts else []
        notes = notes_on_missing(charts)
        return Section(self.table, self.title, self.explanation, grids, drawn(charts), notes)
