"""How often moves are errors, which two tables give."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from plymill.schemas.method import ERROR_LABELS, Method
from plymill.statistics import bands
from plymill.statistics.bands import ALL
from plymill.statistics.differences import NO_DIFFERENCE
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import Sums, pooled, ratio, total
from plymill.statistics.workspace import SumsByKey
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.excess import blunder_excesses
from plymill.studies.compare.metrics import Contenders
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart, MissingChart, chart
from plymill.studies.render.grids import Grid, Label, grid_of_statistics
from plymill.studies.render.numbers import Style

_RATE_COLUMNS = {f"{label}_rate": (label, numbers.PERCENT) for label in ERROR_LABELS}


def error_rates(
    estimator: Estimator, contenders: Contenders, split: bands.Split, stratum: str = "0"
) -> Iterator[Figure]:
    """Give each label's share of the moves that a method counts, over all speeds and within each.

    A level's excess of blunders is over the other moves of the same speed and `stratum`. Bullet,
    for one, has both short clocks and many blunders.
    """
    for method in contenders.methods:
        if method.labels.rule == "none":
            continue
        values: dict[str, Any] = {"method": method, "split": split, "stratum": stratum}
        values |= {"labels": ERROR_LABELS}
        sums = estimator.merged_sums("error_sums", ["speed", "level"], terms=ERROR_LABELS, **values)
        rates = sums.figures(partial(_rates, method, split))
        keys = ["speed", "level", "stratum"]
        by_stratum = estimator.merged_sums("error_sums", keys, terms=["blunder"], **values)
        adjusted = blunder_excesses(estimator, by_stratum)
        excesses = {(subset, split.level(key).name): gap for (subset, key), gap in adjusted.items()}
        for rate in rates:
            yield rate
            if rate.statistic == "error_rate":
                excess = excesses.get((rate.subset, rate.level), NO_DIFFERENCE)
                rows = replace(rate, uncorrected=excess.uncorrected)
                yield rows.of("blunder_rate_excess", method.name, excess.estimate.within(-1, 1))


def _rates(method: Method, split: bands.Split, by_speed_and_level: SumsByKey) -> Iterator[Figure]:
    speeds = defaultdict[str, dict[int, Sums]](dict)
    for (speed, level), sums in by_speed_and_level.items():
        speeds[bands.SPEEDS[speed]][level] = sums
    subsets = {bands.ALL: list(speeds.values())}
    subsets |= {name: [levels] for name, levels in speeds.items()}
    for subset, strata in subsets.items():
        for level in sorted({level for levels in strata for level in levels}):
            sums = pooled(levels[level] for levels in strata if level in levels)
            rows = Figure("ply", sums.n, subset).at(split, level)
            for label in ERROR_LABELS:
                yield rows.of(f"{label}_rate", method.name, sums.share(sums.mean(label)))
            errors = ratio(total(sums[label] for label in ERROR_LABELS), sums["n"])
            yield rows.of("error_rate", method.name, sums.share(errors))


def shown_rates(comparison: Comparison, table: str) -> list[Figure]:
    return comparison.tables[table].where(metric=comparison.labeller, subset=ALL)


def rates_grid(
    comparison: Comparison, table: str, row: Label, **more_columns: tuple[str, Style]
) -> Grid:
    title, rates = (
        f"Share of moves that {comparison.labeller} labels",
        shown_rates(comparison, table),
    )
    return grid_of_statistics(title, rates, row, _RATE_COLUMNS | more_columns)


def rates_chart(
    comparison: Comparison, table: str, split: str, place_label: str = "", *, bars: bool = False
) -> Chart | MissingChart:
    rates = shown_rates(comparison, table)
    worst_first = (f for name in reversed(_RATE_COLUMNS) for f in rates if f.statistic == name)
    return chart(
        f"Errors by {split}, as {comparison.labeller} labels them",
        worst_first,
        series=lambda figure: figure.statistic.removesuffix("_rate"),
        value_label="Moves (%)",
        place_label=place_label,
        scale=100,
        bars=bars,
        from_zero=True,
    )
