"""The tables on how closely the metrics agree with one another."""

from collections.abc import Iterator
from functools import partial

from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.layouts.scores import SPREAD_COLUMNS, density_chart
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart, MissingChart, Picture, chart
from plymill.studies.render.grids import Grid, grid_of_statistics
from plymill.studies.render.numbers import Style, level
from plymill.studies.render.sections import TableLayout


def _pair(comparison: Comparison, figure: Figure) -> str:
    labels = {m.column: m.label.removesuffix(" accuracy") for m in comparison.metrics}
    return f"{labels[figure.versus or '']} and {labels[figure.metric or '']}"


def _correlations_grids(comparison: Comparison) -> Iterator[Grid]:
    columns = {"pearson": ("Pearson", Style(3)), "spearman": ("Spearman", Style(3))}
    figures = comparison.tables["correlations"].figures
    yield grid_of_statistics("Correlation", figures, partial(_pair, comparison), columns)


def _spread_grids(comparison: Comparison) -> Iterator[Grid]:
    metric = comparison.chosen_metric
    yield grid_of_statistics(
        f"{metric.label} by ACPL",
        comparison.tables["spread"].where(metric=metric.column),
        lambda figure: f"ACPL {level(figure)}",
        SPREAD_COLUMNS,
    )


def _spread_charts(comparison: Comparison) -> Iterator[Picture | MissingChart]:
    table, metric = comparison.tables["spread"], comparison.chosen_metric
    lows, medians, highs = (
        table.where(statistic=name, metric=metric.column) for name in ("p10", "median", "p90")
    )
    yield density_chart(comparison)
    yield chart(
        f"{metric.label} at a given ACPL",
        medians,
        series=lambda _: "median",
        value_label=metric.label,
        place_label="ACPL",
        bands={
            level(low): (low, high)
            for low, median, high in zip(lows, medians, highs, strict=True)
            if not (low.note or median.note or high.note)
        },
    )


def _kind_of_game(figure: Figure) -> str:
    return f"{level(figure)} {'plies' if figure.split == 'plies' else 'decided'}"


def _disagreement_grids(comparison: Comparison) -> Iterator[Grid]:
    table, metric = comparison.tables["disagreement"], comparison.chosen_metric
    opposed = {"opposite_verdicts": ("share", numbers.PERCENT)}
    gaps = {
        "percentile_distance": ("mean distance", numbers.SCORE),
        "percentile_gap": ("mean shift", numbers.CHANGE),
    }
    overall = table.where(split=ALL)
    by_kind = [f for f in table.where(metric=metric.column, versus="acpl") if f.split != ALL]
    both = f"ACPL and {metric.label}"
    yield grid_of_statistics("Opposite verdicts", overall, partial(_pair, comparison), opposed)
    yield grid_of_statistics(f"Opposite verdicts of {both}", by_kind, _kind_of_game, opposed)
    yield grid_of_statistics(f"Percentiles between {both}", by_kind, _kind_of_game, gaps)


def _disagreement_charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    table, metric = comparison.tables["disagreement"], comparison.chosen_metric
    for split, title, place_label in (
        ("decided_share", "share of decided positions", "Positions already decided"),
        ("plies", "length of the game", "Plies"),
    ):
        yield chart(
            f"Shift from ACPL, by {title}",
            table.where(statistic="percentile_gap", metric=metric.column, split=split),
            value_label=f"Percentiles higher by\n{metric.label}",
            place_label=place_label,
            reference=(0, ""),
        )


LAYOUTS = (
    TableLayout(
        "correlations",
        "Agreement between the metrics",
        "ACPL and a loss index fall as play improves, while an accuracy rises.",
        _correlations_grids,
    ),
    TableLayout(
        "spread",
        "The spread at a given ACPL",
        "How much the score varies between player-games of about the same ACPL. If one metric "
        "could be converted to the other, it would hardly vary.",
        _spread_grids,
        _spread_charts,
    ),
    TableLayout(
        "disagreement",
        "Where they disagree",
        "Two metrics disagree when they name opposite sides as having played better. A shift "
        "is how many percentiles higher a metric places a player-game than ACPL does. A "
        "position is decided when one side's win percent is 90 or more.",
        _disagreement_grids,
        _disagreement_charts,
    ),
)
