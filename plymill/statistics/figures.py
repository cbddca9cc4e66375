"""Results: every figure has the same columns, whatever its table."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import pyarrow as pa

from plymill.schemas.tables import TEXT, column
from plymill.statistics.bands import ALL, RATING, Split
from plymill.statistics.jackknife import Interval, Replicates, Sums

Unit = Literal["ply", "player-game", "game", "player", "row"]
TOO_LITTLE = "too little data"
UNTYPICAL_RESULTS = "results far from the ratings"

FIGURES = pa.schema(
    [
        column(
            "statistic", TEXT, "What is measured. `X_difference` is `metric`'s X minus `versus`'s."
        ),
        column(
            "metric",
            TEXT,
            "A column of `player_games`, a method for single moves, or an estimate's expression.",
        ),
        column(
            "versus",
            TEXT,
            "The second metric of a correlation or a difference. In `estimate`, the first level, "
            "or what a `slope` is on.",
        ),
        column("subset", TEXT, "The speed or size of loss that the rows are held to, or `all`."),
        column("split", TEXT, "What the rows are split by, or `all`."),
        column("level", TEXT, "Which group of that split, such as `[1400,1600)`, or `all`."),
        column("level_low", pa.float64(), "The least value that a numeric level holds."),
        column("level_high", pa.float64(), "Where it ends; NULL if it does not."),
        column(
            "unit",
            TEXT,
            "What `n` counts: `ply`, `player-game` (one side of a game), `game` or `player`. In "
            "`estimate`, it may be a `row` of a query.",
        ),
        column("n", pa.int64(), "Rows behind the figure."),
        column("value", pa.float64(), "The estimate. Shares run from 0 to 1."),
        column("low", pa.float64(), "Lower end of the 95% interval."),
        column("high", pa.float64(), "Upper end; NULL beside a value when there is none."),
        column("note", TEXT, f"Why the value is NULL: `{TOO_LITTLE}` or `{UNTYPICAL_RESULTS}`."),
        column("uncorrected", pa.float64(), "With `--correct-with`: the cheap search's value."),
    ]
)


@dataclass(frozen=True)
class Figure:
    unit: Unit
    n: int
    subset: str = ALL
    split: str = ALL
    level: str = ALL
    level_low: float | None = None
    level_high: float | None = None
    statistic: str = ""
    metric: str | None = None
    versus: str | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    uncorrected: float | None = None
    why_withheld: str = TOO_LITTLE  # if it has no value

    @property
    def key(self) -> tuple[object, ...]:
        """What distinguishes it from the other figures of its table."""
        return self.statistic, self.metric, self.versus, self.subset, self.split, self.level

    @property
    def pools_rating_scales(self) -> bool:
        """Whether it is a rating band over all speeds, although each speed has its own scale."""
        return self.split == RATING.name and self.subset == ALL

    def at(self, split: Split, key: object) -> "Figure":
        """The same, at the level that the split's SQL calls `key`."""
        level = split.level(key)
        return replace(
            self, split=split.name, level=level.name, level_low=level.low, level_high=level.high
        )

    def of(
        self, statistic: str, metric: str | None, estimate: Interval, versus: str | None = None
    ) -> "Figure":
        """A figure about the same rows as this one."""
        value, low, high = map(rounded, (estimate.value, estimate.low, estimate.high))
        return replace(
            self, statistic=statistic, metric=metric, versus=versus, value=value, low=low, high=high
        )

    def withheld(self, reason: str) -> "Figure":
        return replace(self, value=None, low=None, high=None, uncorrected=None, why_withheld=reason)

    @property
    def note(self) -> str | None:
        return self.why_withheld if self.value is None else None


def rounded(value: float | None) -> float | None:
    """Drop the last digits, in which two processors' logarithms may differ."""
    return None if value is None else float(f"{round(value, 10):.8g}") + 0.0


def with_uncorrected(figures: Iterable[Figure], uncorrected: Iterable[Figure]) -> list[Figure]:
    """Each figure, with the value that it has without the correction."""
    values = {figure.key: figure.value for figure in uncorrected}
    return [replace(figure, uncorrected=values.get(figure.key)) for figure in figures]


def with_differences(
    rows: Figure,
    statistic: str,
    sums: Sums,
    replicates: Mapping[str, Replicates],
    estimate: Callable[[Replicates], Interval],
    widest: float = math.inf,
) -> Iterator[Figure]:
    """Each metric's figure, then the paired difference of every later metric from every earlier.

    `widest` is the largest difference that is possible.
    """
    for metric, values in replicates.items():
        yield rows.of(statistic, metric, estimate(values))
    for earlier, later in combinations(replicates, 2):
        difference = sums.skewed(replicates[later] - replicates[earlier], -widest, widest)
        yield rows.of(f"{statistic}_difference", later, difference, versus=earlier)


@dataclass(frozen=True)
class Table:
    name: str
    figures: tuple[Figure, ...]
    sql: str

    def where(self, **wanted: object) -> list[Figure]:
        """Return the figures whose fields have these values."""
        figures = list(self.figures)
        for name, value in wanted.items():
            figures = [figure for figure in figures if getattr(figure, name) == value]
        return figures

    def known(self, **wanted: object) -> Figure | None:
        """The first such figure, if there is enough data for it."""
        return next((figure for figure in self.where(**wanted)[:1] if not figure.note), None)

    def rows(self) -> pa.Table:
        return arrow_rows(self.figures, FIGURES)


def arrow_rows(records: Sequence[Any], schema: pa.Schema) -> pa.Table:
    columns = {name: [getattr(record, name) for record in records] for name in schema.names}
    return pa.table(columns, schema)
