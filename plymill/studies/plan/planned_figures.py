"""Which figures a plan projects, and which of them it is made for."""

from collections.abc import Mapping

from plymill.base.checking import did_you_mean
from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure, Table
from plymill.studies.compare.comparison import Comparison
from plymill.studies.estimate.means import Means


def of_comparison(pilot: Comparison, plan_for: str | None) -> list[Figure]:
    tables, chosen = pilot.tables, pilot.chosen_metric.column
    overall = {"subset": ALL, "split": ALL}
    pair = {"metric": chosen, "versus": "acpl", **overall}
    usual = [
        *tables["distributions"].where(statistic="mean", metric=chosen, **overall),
        *tables["distributions"].where(statistic="mean", metric="acpl", **overall),
        *tables["correlations"].where(statistic="spearman", **pair),
        *tables["tracking"].where(statistic="held_out_r2_difference", **pair),
        *tables["errors_by_phase"].where(
            statistic="blunder_rate", metric=pilot.labeller, subset=ALL, level="middlegame"
        ),
    ]
    if not plan_for:
        return usual
    return _with_first(_named(plan_for, tables, {chosen, pilot.labeller}), usual)


def of_means(pilot: Means, plan_for: str | None) -> list[Figure]:
    """Unless a figure is named, the plan is for the first difference, or else for the mean."""
    table = pilot.table
    if plan_for:
        first = _named(plan_for, {table.name: table}, set())
    else:
        first = table.known(statistic="mean_difference", note=None) or pilot.overall
    return _with_first(first, list(table.figures))


def _with_first(first: Figure, figures: list[Figure]) -> list[Figure]:
    return [first, *(figure for figure in figures if figure.key != first.key)]


def _named(name: str, tables: Mapping[str, Table], usual_metrics: set[str]) -> Figure:
    """`name` is a statistic, and then any of its table, metric, subset and level, after colons."""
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
