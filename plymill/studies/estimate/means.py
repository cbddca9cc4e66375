"""The mean of any SQL expression, for all rows and for each level: `plymill estimate`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.schemas.studies import ESTIMATE_TABLE, MAX_LEVELS
from plymill.statistics.differences import (
    NO_DIFFERENCE,
    adjusted_differences,
    difference_estimate,
    uncompared_rows,
)
from plymill.statistics.estimator import Estimator, SampleSums
from plymill.statistics.figures import Figure, Table
from plymill.statistics.jackknife import (
    GROUPS,
    MIN_PLAYERS,
    Sums,
    pooled,
)
from plymill.statistics.workspace import SumsByKey
from plymill.studies.estimate.options import EstimateOptions
from plymill.studies.estimate.rows import SQL, Rows
from plymill.studies.estimate.value_range import ValueRange

_SUMS = "stratum_sums"
_FIRST_ROWS = 20_000  # whose levels are counted before all rows are read
# Every row is summed three times. Where this many moves of a side share their level and stratum,
# it is faster to sum those first.
_ROWS_ALIKE_TO_MERGE = 4
# By each level's values, in order: a figure that has its name but no statistic yet.
_Levels = dict[tuple[str, ...], Figure]


@dataclass(frozen=True)
class Means:
    expression: str
    options: EstimateOptions
    table: Table
    levels: dict[str, tuple[str, ...]]  # each level's value for each --by, in order
    is_share: bool  # the expression is a condition
    rows_without_value: int
    uncompared_rows: int
    has_named_players: bool  # so that their opponents are the sample
    subjects: int  # players who have a level to themselves
    player_groups: int  # that have rows
    busiest_share: float  # of the rows, that are from the games of the most active group

    @property
    def overall(self) -> Figure:
        return self.table.figures[0]


def means_of(estimator: Estimator, rows: Rows) -> Means:
    """Compute the figures. `estimator` has some or all of the samples that `rows` was made with."""
    whole, options = estimator.whole, rows.options
    [first] = whole.ask("first_rows", rows=_FIRST_ROWS).to_pylist()
    _refuse_beyond_limit(first["levels"])
    is_alike = first["rows_alike"] >= _ROWS_ALIKE_TO_MERGE
    # Players who are named are not a sample, however many they are.
    named = (
        whole.ask("named_players")["player"].to_pylist() if options.study.filters.players else []
    )
    estimator.use(SQL, summed_rows="merged_rows" if is_alike else "single_rows", subjects=named)
    rows_without_value, bounds = _value_range(estimator, rows)
    levels, sums = _levels(estimator, rows), _level_sums(estimator, rows)
    plain, overall = sums.samples.whole, _overall(sums, rows, bounds)
    subjects = []
    if not named and (candidates := [key for key in plain if _may_be_one_player(plain[key])]):
        subjects = whole.ask("subjects", candidates=candidates)["player"].to_pylist()
    if subjects:
        estimator.use(SQL, subjects=subjects)
        sums = _level_sums(estimator, rows)
        if _may_be_one_player(pooled(plain.values())):
            overall = _overall(sums, rows, bounds)
    figures, uncompared = [overall], 0
    if options.by and levels:
        figures += sums.figures(partial(_level_means, levels, bounds))
        if options.adjust_for:
            figures += _adjusted_differences(estimator, rows, levels, bounds, sums.by_key)
            uncompared = uncompared_rows(estimator, _SUMS, rows.level_columns, next(iter(levels)))
        else:
            figures += sums.figures(partial(_differences, levels, bounds))
    return Means(
        rows.expression,
        options,
        estimator.table(ESTIMATE_TABLE, figures),
        {figure.level: key for key, figure in levels.items()},
        rows.is_share,
        rows_without_value,
        uncompared,
        bool(named),
        len(subjects),
        int(np.count_nonzero(pooled(plain.values()).rows_by_group)) if plain else 0,
        _busiest_share(pooled(plain.values())) if plain and not subjects else 0.0,
    )


def _level_sums(estimator: Estimator, rows: Rows) -> SampleSums:
    return estimator.merged_sums(_SUMS, rows.level_columns, terms=["total"])


def _value_range(estimator: Estimator, rows: Rows) -> tuple[int, ValueRange]:
    """Return the number of rows without a value, and the range of the others."""
    found = estimator.run("value_range")
    ends = [
        end
        for sample in found.values()
        for end in (*sample["least"].to_pylist(), *sample["most"].to_pylist())
        if end is not None
    ]
    if not all(map(math.isfinite, ends)):
        raise UsageError(
            f"`{printable(rows.expression)}` is infinite or not a number in some "
            "rows, as after a division by zero. Leave those out with --only."
        )
    [rows_without_value] = found.whole["rows_without_value"].to_pylist()
    return rows_without_value, ValueRange.of(ends, is_condition=rows.is_share)


def _levels(estimator: Estimator, rows: Rows) -> _Levels:
    found = estimator.whole.ask("levels", is_numeric=rows.has_numeric_levels, limit=MAX_LEVELS + 1)
    _refuse_beyond_limit(len(found))
    figure = Figure(rows.unit, 0, split=", ".join(rows.options.by), metric=rows.expression)
    levels = {}
    for level in found.to_pylist():
        name, number = ", ".join(level["names"]), level["number"]
        levels[*level["names"],] = replace(figure, level=name, level_low=number, level_high=number)
    return levels


def _overall(level_sums: SampleSums, rows: Rows, bounds: ValueRange) -> Figure:
    def mean(by_level: SumsByKey) -> Iterator[Figure]:
        if not by_level:
            yield Figure(rows.unit, 0, statistic="mean", metric=rows.expression)
            return
        sums = pooled(by_level.values())
        yield Figure(rows.unit, sums.n).of("mean", rows.expression, bounds.mean(sums))

    [figure] = level_sums.figures(mean)
    return figure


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


def _refuse_beyond_limit(levels: int) -> None:
    if levels > MAX_LEVELS:
        raise UsageError(
            f"--by gives more than {MAX_LEVELS:,} groups. Make bands, as in "
            "'rating // 200 * 200', or choose some groups with --only."
        )


def _level_means(levels: _Levels, bounds: ValueRange, sums: SumsByKey) -> Iterator[Figure]:
    for key, rows in levels.items():
        yield replace(rows, n=sums[key].n).of("mean", rows.metric, bounds.mean(sums[key]))


def _differences(levels: _Levels, bounds: ValueRange, sums: SumsByKey) -> Iterator[Figure]:
    first, *others = levels
    for key in others:
        gap = sums[key].mean("total") - sums[first].mean("total")
        estimate = difference_estimate(sums[key], sums[first], gap)
        estimate = bounds.difference(estimate, sums[key], sums[first])
        rows = replace(levels[key], n=sums[key].n)
        yield rows.of("mean_difference", rows.metric, estimate, levels[first].level)


def _may_be_one_player(sums: Sums) -> bool:
    """Whether the rows are those of one group of players, with enough opponents for an interval."""
    groups_in_games = np.count_nonzero(sums["rows"][1 : 1 + GROUPS] < sums.n)
    return bool(np.count_nonzero(sums.rows_by_group) == 1 and groups_in_games >= MIN_PLAYERS)


def _busiest_share(sums: Sums) -> float:
    return float(1 - sums["n"][1 : 1 + GROUPS].min() / sums["n"][0])
