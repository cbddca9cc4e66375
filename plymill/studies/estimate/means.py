"""The mean of any SQL expression, for all rows and for each level: `plymill estimate`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.base.sqltext import quoted
from plymill.schemas.studies import ESTIMATE_TABLE, MAX_LEVELS
from plymill.statistics import bands
from plymill.statistics.differences import (
    NO_DIFFERENCE,
    adjusted_differences,
    difference_estimate,
)
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure, Table, Unit
from plymill.statistics.jackknife import (
    GROUPS,
    MIN_PLAYERS,
    Sums,
    pooled,
)
from plymill.statistics.workspace import SumsByKey
from plymill.studies.estimate.expressions import Expression, MeanQuestion, checked
from plymill.studies.estimate.null_columns import evals_tested, with_good_moves
from plymill.studies.estimate.value_range import ValueRange

_FIRST_ROWS = 20_000  # whose levels are counted before all rows are read
# Every row is summed three times. Where this many moves of a side share their level and stratum,
# it is faster to sum those first.
_ROWS_ALIKE_TO_MERGE = 4
_UNITS: dict[str, Unit] = {"player_games": "player-game", "moves": "ply"}
_PLAYER_COLUMNS = {"player_games": "player", "moves": "mover"}
# By each level's values, in order: a figure that has its name but no statistic yet.
_Levels = dict[tuple[str, ...], Figure]


@dataclass(frozen=True)
class Means:
    question: MeanQuestion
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


class MeanQuery:
    """A question whose rows are defined on every sample of a study."""

    def __init__(
        self,
        estimator: Estimator,
        question: MeanQuestion,
        method: str,
        games: str = "selected",
        months: Sequence[str] | None = None,
    ) -> None:
        """`games` names the games to read. `months` are theirs, if filters left out others."""
        source = question.of
        if source == "moves" and method != "lichess":
            source = f"method_moves({quoted(method)}) AS moves"
        connection = estimator.whole.connection

        def read(text: str, role: str) -> Expression:
            expression = checked(connection, source, text, role)
            return with_good_moves(connection, expression) if question.of == "moves" else expression

        value = read(question.expression, "The expression")
        if not (value.is_number or value.is_condition):
            raise UsageError(
                f"`{printable(question.expression)}` is {value.type}, which has no mean. Give a "
                "number, or a condition for the share of rows that meet it."
            )
        only = read(question.only or "true", "--only")
        if not only.is_condition:
            raise UsageError(f"--only takes a condition, such as 'rating > 2000', not {only.type}.")
        levels = [read(text, "--by") for text in question.by]
        strata = [read(text, "--adjust-for") for text in question.adjust_for]
        level_sql = [level.sql for level in levels] or [quoted(bands.ALL)]
        estimator.run(
            "estimate_rows",
            source=source,
            player=_PLAYER_COLUMNS[question.of],
            value=value.sql,
            condition=only.sql,
            levels=level_sql,
            strata=[stratum.sql for stratum in strata],
            games=games,
            months=months,
        )
        if question.of == "moves":
            for column, other in evals_tested(connection, value).items():
                dropped = estimator.whole.ask(
                    "estimate_other_evals",
                    source=source,
                    value=value.sql,
                    condition=only.sql,
                    column=column,
                    other=other,
                )
                if len(dropped):
                    raise _drops_evals(question.expression, column)
        self._question, self._is_share = question, value.is_condition
        self._is_filtered = months is not None
        self._keys = [f"level_{number}" for number in range(1, len(level_sql) + 1)]
        self._level_sums = {"source": "stratum_sums", "keys": self._keys, "terms": ["total"]}
        self._is_numeric = len(levels) == 1 and levels[0].is_number
        self._rows = Figure(_UNITS[question.of], 0, metric=question.expression)

    def means(self, estimator: Estimator) -> Means:
        """`estimator` has some or all of the samples that the query was made with."""
        [first] = estimator.whole.ask(
            "estimate_first_rows", keys=self._keys, is_filtered=self._is_filtered, rows=_FIRST_ROWS
        ).to_pylist()
        _refuse_beyond_limit(first["levels"])
        sum_rows = partial(self._sum, estimator, first["rows_alike"] >= _ROWS_ALIKE_TO_MERGE)
        # Players who are named are not a sample, however many they are.
        named = (
            estimator.whole.ask("estimate_named")["player"].to_pylist()
            if estimator.whole.named_players
            else []
        )
        rows_without_value, bounds = sum_rows(subjects=named)
        levels = self._levels(estimator)
        sums = estimator.whole.sums("merged_sums", **self._level_sums)
        overall, subjects = self._overall(estimator, bounds), []
        if not named and (candidates := [key for key in sums if _may_be_one_player(sums[key])]):
            found = estimator.whole.ask("estimate_subjects", keys=self._keys, levels=candidates)
            subjects = found["player"].to_pylist()
        if subjects:
            sum_rows(subjects)
            if _may_be_one_player(pooled(sums.values())):
                overall = self._overall(estimator, bounds)
        figures, uncompared_rows = [overall], 0
        if self._question.by and levels:
            means = partial(_level_means, levels, bounds)
            figures += estimator.figures(means, "merged_sums", **self._level_sums)
            if self._question.adjust_for:
                figures += self._adjusted_differences(estimator, levels, bounds)
                [uncompared_rows] = estimator.whole.ask("uncompared")["rows"].to_pylist()
            else:
                differences = partial(_differences, levels, bounds)
                figures += estimator.figures(differences, "merged_sums", **self._level_sums)
        return Means(
            self._question,
            estimator.table(ESTIMATE_TABLE, figures),
            {rows.level: key for key, rows in levels.items()},
            self._is_share,
            rows_without_value,
            uncompared_rows,
            bool(named),
            len(subjects),
            int(np.count_nonzero(pooled(sums.values()).rows_by_group)) if sums else 0,
            _busiest_share(pooled(sums.values())) if sums and not subjects else 0.0,
        )

    def _sum(
        self, estimator: Estimator, merges_first: bool, subjects: list[int]
    ) -> tuple[int, ValueRange]:
        """Define `stratum_sums`, in one pass. Give the number of NULL rows, and the range."""
        estimator.store_sums(
            "estimate_sums",
            "estimate_sums",
            keys=[*self._keys, "stratum", "has_value"],
            subjects=subjects,
            merges_first=merges_first,
        )
        found = estimator.run("estimate_strata", unknown=bands.UNKNOWN)
        ends = [
            end
            for sample in found.values()
            for end in (*sample["least"].to_pylist(), *sample["most"].to_pylist())
            if end is not None
        ]
        if not all(map(math.isfinite, ends)):
            raise UsageError(
                f"`{printable(self._question.expression)}` is infinite or not a number in some "
                "rows, as after a division by zero. Leave those out with --only."
            )
        [rows_without_value] = found.whole["rows_without_value"].to_pylist()
        return rows_without_value, ValueRange.of(ends, is_condition=self._is_share)

    def _levels(self, estimator: Estimator) -> _Levels:
        found = estimator.whole.ask(
            "estimate_levels", keys=self._keys, is_numeric=self._is_numeric, limit=MAX_LEVELS + 1
        )
        _refuse_beyond_limit(len(found))
        rows = replace(self._rows, split=", ".join(self._question.by))
        levels = {}
        for level in found.to_pylist():
            name, number = ", ".join(level["names"]), level["number"]
            levels[*level["names"],] = replace(
                rows, level=name, level_low=number, level_high=number
            )
        return levels

    def _overall(self, estimator: Estimator, bounds: ValueRange) -> Figure:
        def mean(by_level: SumsByKey) -> Iterator[Figure]:
            if not by_level:
                yield replace(self._rows, statistic="mean")
                return
            sums = pooled(by_level.values())
            yield replace(self._rows, n=sums.n).of("mean", self._rows.metric, bounds.mean(sums))

        [figure] = estimator.figures(mean, "merged_sums", **self._level_sums)
        return figure

    def _adjusted_differences(
        self, estimator: Estimator, levels: _Levels, bounds: ValueRange
    ) -> Iterator[Figure]:
        first, *others = levels
        differences = adjusted_differences(estimator, self._keys, reference=first)
        sums = estimator.sums("merged_sums", **self._level_sums)
        for key in others:
            found = differences.get(key, NO_DIFFERENCE)
            rows = replace(levels[key], n=found.rows, uncorrected=found.uncorrected)
            estimate = bounds.difference(found.estimate, sums[key], sums[first])
            yield rows.of("mean_difference", rows.metric, estimate, versus=levels[first].level)


def _drops_evals(expression: str, column: str) -> UsageError:
    text = printable(expression)
    return UsageError(
        f"An eval is either centipawns or a mate, so `{text}` is NULL for moves with the other "
        f"kind, and its share would leave them out. Write `({text}) IS TRUE` to count them as "
        f'false, or leave them out with --only "{column} IS NOT NULL". win_percent_before and '
        "win_percent_after cover both kinds."
    )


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
