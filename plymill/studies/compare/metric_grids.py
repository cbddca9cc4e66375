"""The grids and charts with a column or a point for each metric."""

from collections.abc import Iterable

from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.render.charts import Chart, MissingChart, chart
from plymill.studies.render.grids import Grid, grid_of_metrics
from plymill.studies.render.numbers import Style


def metric_grid(
    comparison: Comparison, title: str, figures: Iterable[Figure], style: Style
) -> Grid:
    # Figures by number of games are shown for all speeds together.
    shown = (figure for figure in figures if figure.subset == ALL or figure.split != "games")
    return grid_of_metrics(title, shown, comparison.label_of, style)


def against_acpl(comparison: Comparison, table: str, statistic: str, **where: str) -> list[Figure]:
    """Each metric's statistic minus ACPL's."""
    difference = f"{statistic}_difference"
    return comparison.tables[table].where(statistic=difference, versus="acpl", **where)


def difference_grid(comparison: Comparison, table: str, statistic: str, style: Style) -> Grid:
    figures = against_acpl(comparison, table, statistic)
    return metric_grid(comparison, "The same, minus ACPL's (paired)", figures, style)


def points_chart(comparison: Comparison, differences: Iterable[Figure]) -> Chart | MissingChart:
    return chart(
        "Each metric against ACPL, on the same games",
        differences,
        place=comparison.label_of,
        value_label="Points more than ACPL",
        scale=100,
        horizontal=True,
        reference=(0, ""),
    )


def pair_label(comparison: Comparison, figure: Figure) -> str:
    labels = {m.column: m.label.removesuffix(" accuracy") for m in comparison.metrics}
    return f"{labels[figure.versus or '']} and {labels[figure.metric or '']}"
