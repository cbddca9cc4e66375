"""Finding the figure that a plan is made for."""

from collections.abc import Mapping

from plymill.base.checking import did_you_mean
from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure, Table


def with_first(first: Figure, figures: list[Figure]) -> list[Figure]:
    return [first, *(figure for figure in figures if figure.key != first.key)]


def named_figure(name: str, tables: Mapping[str, Table], usual_metrics: set[str]) -> Figure:
    """Find the figure that --plan-for names.

    `name` is a statistic, and then any of its table, metric, subset and level, after colons.
    """
    statistic, *wanted = name.split(":")
    statistics = {figure.statistic for table in tables.values() for figure in table.figures}
    if statistic not in statistics:
        raise UsageError(
            f"--plan-for: there is no statistic `{printable(statistic)}`."
            f"{did_you_mean(statistic, statistics)} The column `statistic` of the CSV has them."
        )
    matching = [
        figure
        for table in tables.values()
        for figure in table.where(statistic=statistic)
        if {table.name, figure.metric, figure.versus, figure.subset, figure.level} >= set(wanted)
    ]
    if not matching:
        raise UsageError(
            f"--plan-for: no `{statistic}` has all of {printable(', '.join(wanted))} as its table, "
            "metric, subset or level."
        )

    def distance_from_usual(figure: Figure) -> tuple[bool, ...]:
        return (
            figure.subset != ALL,
            figure.split != ALL,
            figure.level not in (ALL, *wanted),
            figure.metric not in wanted,
            figure.metric not in usual_metrics,
        )

    return min(matching, key=distance_from_usual)
