"""The figures of `plymill estimate` under one choice of clusters: means, differences and slopes."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.schemas.studies import ESTIMATE_TABLE, MAX_LEVELS
from plymill.schemas.tables import TEXT, column
from plymill.statistics.differences import (
    NO_DIFFERENCE,
    adjusted_differences,
    difference_estimate,
    slope_difference,
    uncompared_rows,
)
from plymill.statistics.estimator import Estimator, SampleSums
from plymill.statistics.figures import FIGURES, Figure, Table, rounded
from plymill.statistics.jackknife import GROUPS, Interval, Sums, or_value_alone, pooled
from plymill.statistics.slopes import slopes_within_strata
from plymill.statistics.workspace import SumsByKey
from plymill.studies.estimate.rows import Rows
from plymill.studies.estimate.value_range import ValueRange

_CLUSTER = column(
    "cluster", TEXT, "What the interval is clustered by: `player`, `game`, or `--cluster`'s SQL."
)
ESTIMATES = FIGURES.append(_CLUSTER)
_SUMS = "stratum_sums"
# By each level's values, in order: a figure that has its name but no statistic yet.
_Levels = dict[tuple[str, ...], Figure]
_Clusters = Mapping[tuple[object, ...], str]


@dataclass(frozen=True)
class Means:
    rows: Rows
    table: Table
    clusters: _Clusters  # by the key of each figure that has an interval
    levels: dict[str, tuple[str, ...]]  # each level's value for each --by, in order
    never_varies: bool
    rows_without_value: int
    uncompared_rows: int
    groups: int  # of players or other clusters, that have rows
    busiest_share: float  # of the rows, that are from the games of the most active group
    has_subjects: bool = False  # players who have a level to themselves

    @property
    def overall(self) -> Figure:
        return self.table.figures[0]

    def with_figures(self, figures: Iterable[Figure], clusters: _Clusters) -> "Means":
        """Replace some figures by those of another clustering, which has these `clusters`."""
        new = {figure.key: figure for figure in figures}
        table = replace(self.table, figures=tuple(new.get(f.key, f) for f in self.table.figures))
        kept = {key: name for key, name in self.clusters.items() if key not in new}
        taken = {key: name for key, name in clusters.items() if key in new}
        return replace(self, table=table, clusters=kept | taken)

    def arrow_rows(self) -> pa.Table:
        clusters = [self.clusters.get(figure.key) for figure in self.table.figures]
        return self.table.rows().append_column(_CLUSTER, pa.array(clusters, TEXT))


def means_of(estimator: Estimator, rows: Rows, cluster: str) -> Means:
    """Compute the figures with the clusters that the SQL is set to. `cluster` is their name."""
    options = rows.options
    rows_without_value, bounds = _value_range(estimator, rows)
    levels, sums = _levels(estimator, rows), level_sums(estimator, rows)
    figures, uncompared = [_overall(sums, rows, bounds)], 0
    if options.by and levels:
        figures += sums.figures(partial(_level_means, levels, bounds))
    if options.slope and levels:
        slopes = list(_slopes(estimator, rows, levels, bounds))
        figures += slopes
        uncompared = figures[0].n - sum(f.n for f in slopes if f.statistic == "slope")
    elif options.adjust_for and levels:
        figures += _adjusted_differences(estimator, rows, levels, bounds, sums.by_key)
        uncompared = uncompared_rows(estimator, _SUMS, rows.level_columns, next(iter(levels)))
    elif levels:
        figures += sums.figures(partial(_differences, levels, bounds))
    whole = pooled(sums.samples.whole.values()) if levels else None
    return Means(
        rows,
        estimator.table(ESTIMATE_TABLE, figures),
        {figure.key: cluster for figure in figures if figure.low is not None},
        {figure.level: key for key, figure in levels.items()},
        not bounds.span,
        rows_without_value,
        uncompared,
        int(np.count_nonzero(whole.rows_by_group)) if whole else 0,
        _busiest_share(whole) if whole else 0.0,
    )


def level_sums(estimator: Estimator, rows: Rows) -> SampleSums:
    return estimator.merged_sums(_SUMS, rows.level_columns, terms=["total"])


def refuse_beyond_limit(levels: int) -> None:
    if levels > MAX_LEVELS:
        raise UsageError(
            f"--by gives more than {MAX_LEVELS:,} groups. Make bands, as in "
            "'rating // 200 * 200', or choose some groups with --only."
        )


def _value_range(estimator: Estimator, rows: Rows) -> tuple[int, ValueRange]:
    """Return the number of rows without a value, and the range of the others."""
    found = estimator.run("value_range")

    def finite_ends(text: str, *columns: str) -> list[float]:
        cells = (sample[name][0].as_py() for sample in found.values() for name in columns)
        ends = [end for end in cells if end is not None]
        if not all(map(math.isfinite, ends)):
            raise UsageError(
                f"`{printable(text)}` is infinite or not a number in some "
                "rows, as after a division by zero. Leave those out with --only."
            )
        return ends

    ends = finite_ends(rows.expression, "least", "most")
    if rows.options.slope:
        finite_ends(rows.options.slope, "least_x", "most_x")
    [rows_without_value] = found.whole["rows_without_value"].to_pylist()
    return rows_without_value, ValueRange.of(ends, is_condition=rows.is_share)


def _levels(estimator: Estimator, rows: Rows) -> _Levels:
    found = estimator.whole.ask("levels", is_numeric=rows.has_numeric_levels, limit=MAX_LEVELS + 1)
    refuse_beyond_limit(len(found))
    figure = Figure(rows.unit, 0, metric=rows.expression)
    figure = replace(figure, split=", ".join(rows.options.by) or figure.split)
    levels = {}
    for level in found.to_pylist():
        name, number = ", ".join(level["names"]), level["number"]
        levels[*level["names"],] = replace(figure, level=name, level_low=number, level_high=number)
    return levels


def _overall(sums: SampleSums, rows: Rows, bounds: ValueRange) -> Figure:
    def mean(by_level: SumsByKey) -> Iterator[Figure]:
        if not by_level:
            yield Figure(rows.unit, 0, statistic="mean", metric=rows.expression)
            return
        whole = pooled(by_level.values())
        yield Figure(rows.unit, whole.n).of("mean", rows.expression, _mean(whole, bounds))

    [figure] = sums.figures(mean)
    return figure


def _level_means(levels: _Levels, bounds: ValueRange, sums: SumsByKey) -> Iterator[Figure]:
    for key, rows in levels.items():
        yield replace(rows, n=sums[key].n).of("mean", rows.metric, _mean(sums[key], bounds))


def _mean(sums: Sums, bounds: ValueRange) -> Interval:
    estimate = or_value_alone(bounds.mean(sums), sums.mean("total"), sums)
    return estimate.within(bounds.least, bounds.most)


def _differences(levels: _Levels, bounds: ValueRange, sums: SumsByKey) -> Iterator[Figure]:
    first, *others = levels
    for key in others:
        pair = sums[key], sums[first]
        gap = sums[key].mean("total") - sums[first].mean("total")
        estimate = or_value_alone(difference_estimate(*pair, gap), gap, *pair)
        rows = replace(levels[key], n=sums[key].n)
        estimate = bounds.difference(estimate, *pair)
        yield rows.of("mean_difference", rows.metric, estimate, levels[first].level)


def _adjusted_differences(
    estimator: Estimator, rows: Rows, levels: _Levels, bounds: ValueRange, sums: SumsByKey
) -> Iterator[Figure]:
    first, *others = levels
    differences = adjusted_differences(estimator, _SUMS, rows.level_columns, reference=first)
    for key in others:
        found = differences.get(key, NO_DIFFERENCE)
        level = replace(levels[key], n=found.rows, uncorrected=found.uncorrected)
        estimate = bounds.difference(found.estimate, sums[key], sums[first])
        yield level.of("mean_difference", level.metric, estimate, versus=levels[first].level)


def _slopes(
    estimator: Estimator, rows: Rows, levels: _Levels, bounds: ValueRange
) -> Iterator[Figure]:
    """Give each level's slope, and then its difference from the first level's."""
    slopes = slopes_within_strata(estimator, _SUMS, rows.level_columns)
    for key, level in levels.items():
        estimate = Interval()
        if slope := slopes.get(key):
            level = replace(level, n=slope.sums.n, uncorrected=rounded(slope.uncorrected))
            estimate = slope.estimate if bounds.span else Interval(0)
        yield level.of("slope", level.metric, estimate, versus=rows.options.slope)
    first, *others = levels
    for key in others:
        level, estimate = levels[key], Interval()
        if key in slopes and first in slopes:
            found = slope_difference(slopes[key], slopes[first])
            level = replace(level, n=found.rows, uncorrected=found.uncorrected)
            estimate = found.estimate if bounds.span else Interval(0)
        yield level.of("slope_difference", level.metric, estimate, versus=levels[first].level)


def _busiest_share(sums: Sums) -> float:
    return float(1 - sums["n"][1 : 1 + GROUPS].min() / sums["n"][0])
