"""Finding each table's module, and the order in which a reader sees the tables."""

import importlib
from collections.abc import Iterable
from typing import Protocol, cast

from plymill.statistics.bands import ALL
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.metrics import Contenders
from plymill.studies.compare.options import FIGURE_TABLES
from plymill.studies.render.numbers import SCORE
from plymill.studies.render.sections import Section, TableLayout
from plymill.studies.render.text import heading

# A table that is not named here is shown after these.
_SHOWN_FIRST = (
    *("tracking", "whose_play", "reliability", "winners"),
    *("correlations", "spread", "disagreement", "distributions", "site_accuracy"),
    *("phases", "errors_by_phase", "errors_by_clock"),
)


class TableModule(Protocol):
    """What each module in `tables/` has."""

    LAYOUT: TableLayout[Comparison]

    def figures(self, estimator: Estimator, contenders: Contenders) -> Iterable[Figure]: ...


def table_module(name: str) -> TableModule:
    return cast(TableModule, importlib.import_module(f"plymill.studies.compare.tables.{name}"))


def comparison_sections(comparison: Comparison, *, has_charts: bool) -> list[Section]:
    """Lay out the tables that were computed. Charts need all tables, and the density."""
    names = dict.fromkeys((*_SHOWN_FIRST, *FIGURE_TABLES))
    layouts = (table_module(name).LAYOUT for name in names if name in comparison.tables)
    return [layout.section(comparison, has_charts=has_charts) for layout in layouts]


def disputed_lines(comparison: Comparison) -> list[str]:
    chosen = comparison.chosen_metric
    rows = [
        (
            f"{g.gap:+.0f}",
            f"{g.acpl:.1f}",
            chosen.style(SCORE).number(g.value),
            str(g.ply_count),
            g.color,
            g.url or g.game_id,
        )
        for g in comparison.disputed
        if g.metric == chosen.column
    ]
    disagreement = comparison.tables.get("disagreement")
    if not rows or (disagreement and not disagreement.known(split=ALL)):
        return []
    title = f"Where ACPL and {chosen.label} are furthest apart (--table disputed_games)"
    header = ("shift", "ACPL", "score", "plies", "side", "game")
    layout = "{:>5}  {:>6}  {:>6}  {:>5}  {:5}  {}"
    return [*heading(title), *(layout.format(*row) for row in (header, *rows))]
