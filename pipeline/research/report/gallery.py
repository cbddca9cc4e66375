"""Which charts the report shows, for each table."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from plymill.pipeline.research.report.charts import Chart, Density, Histogram, Picture
from plymill.pipeline.research.report.folding import folded
from plymill.pipeline.research.report.grids import Label
from plymill.pipeline.research.report.numbers import level, size, sizes, subset
from plymill.pipeline.research.statistics.bands import ALL
from plymill.pipeline.research.statistics.calibration import Calibration
from plymill.pipeline.research.statistics.comparison import Comparison
from plymill.pipeline.research.statistics.figures import Figure
from plymill.pipeline.research.statistics.metrics import ACPL
from plymill.schemas.method import ERROR_LABELS

Placed = Iterator[tuple[str, Picture | None]]
OPENING = "answer"  # in place of a table's name, for the charts that the report opens with
_GRID = 40  # cells along each side, as in density.sql


def charts_by_table(comparison: Comparison, calibration: Calibration) -> dict[str, list[Picture]]:
    charts: dict[str, list[Picture]] = {}
    comparison = folded(comparison)
    for table, chart in (
        *_rating_charts(comparison),
        *_distribution_pictures(comparison),
        *_player_charts(comparison),
        *_agreement_charts(comparison),
        *_move_charts(comparison),
        *_calibration_charts(calibration),
    ):
        if chart:
            charts.setdefault(table, []).append(chart)
    return charts


def _chart(
    title: str,
    figures: Iterable[Figure],
    series: Label = lambda _: "",
    place: Label = level,
    **looks: Any,
) -> Chart | None:
    """None unless there is enough data at two places."""
    every = list(figures)
    known = [figure for figure in every if not figure.note]
    shown = set(map(place, known))
    in_order = sorted(every, key=lambda figure: figure.level_low or 0)
    if len(shown) < 2:
        return None
    # A sparse place between two others stays on the axis, or they would pass for neighbours.
    places = list(dict.fromkeys(map(place, in_order)))
    places = places[min(map(places.index, shown)) : max(map(places.index, shown)) + 1]
    points: dict[str, dict[str, Figure]] = {}
    for figure in sorted(known, key=lambda figure: places.index(place(figure))):
        points.setdefault(series(figure), {})[place(figure)] = figure
    gaps = " Sparse points are left out." * (len(known) < len(every))
    ordered = {name: points[name] for name in dict.fromkeys(map(series, every)) if name in points}
    return Chart(title, f"Each point is {sizes(known)}.{gaps}", ordered, places, **looks)


def _rating_charts(comparison: Comparison) -> Placed:
    for metric in sorted(comparison.metrics, key=lambda m: m not in (ACPL, comparison.rival)):
        means = comparison.tables["distributions"].where(
            statistic="mean", metric=metric.column, split="rating"
        )
        within_speeds = (figure for figure in means if figure.subset != ALL)
        looks: dict[str, Any] = {"value_label": metric.label, "place_label": "Player's rating"}
        yield (
            OPENING,
            _chart(f"Mean {metric.label} by rating", within_speeds, subset, level, **looks),
        )


def _distribution_pictures(comparison: Comparison) -> Placed:
    cells, label = comparison.density, comparison.rival.label
    mean = comparison.tables["distributions"].known(statistic="mean", split=ALL)
    if not (cells and mean):
        return
    grid, steps = np.zeros((_GRID, _GRID)), np.arange(_GRID + 1.0)
    grid[cells["x"].to_numpy(), cells["y"].to_numpy()] = cells["size"].to_numpy()
    grid *= 100 / grid.sum()
    x_step, y_low, y_step = (cells[name][0].as_py() for name in ("x_step", "y_low", "y_step"))
    caption = f"{size(mean)}. Scores beyond the axes are counted at the edge."
    caption += "" if mean.uncorrected is None else " This is the cheap search, not corrected."
    x = Histogram("Distribution of ACPL", caption, "ACPL", x_step * steps, grid.sum(axis=1))
    y = Histogram(
        f"Distribution of {label}", caption, label, y_low + y_step * steps, grid.sum(axis=0)
    )
    yield "spread", Density(f"ACPL against {label}", caption, x, y, grid)
    yield from (("distributions", histogram) for histogram in (x, y))


def _player_charts(comparison: Comparison) -> Placed:
    tables, labels = comparison.tables, {m.column: m.label for m in comparison.metrics}

    def metric(figure: Figure) -> str:
        return labels[figure.metric or ""]

    def lead(title: str, table: str, statistic: str, label: str, **where: Any) -> Chart | None:
        scale = where.pop("scale", 100)
        figures = tables[table].where(
            statistic=f"{statistic}_difference", versus="acpl", subset=ALL, **where
        )
        looks: dict[str, Any] = {
            "value_label": label,
            "scale": scale,
            "horizontal": True,
            "reference": (0, ""),
        }
        return _chart(title, figures, place=metric, **looks)

    yield (
        "tracking",
        _chart(
            "Rating explained by a single game",
            tables["tracking"].where(statistic="held_out_r2", subset=ALL, split=ALL),
            place=metric,
            value_label="Variance explained, held out (%)",
            scale=100,
            horizontal=True,
        ),
    )
    yield (
        "tracking",
        lead(
            "Each metric against ACPL, on the same games",
            "tracking",
            "held_out_r2",
            "Points more than ACPL",
            split=ALL,
        ),
    )
    explained = tables["tracking"].where(statistic="held_out_r2", subset=ALL, split="games")
    yield (
        "tracking",
        _chart(
            "Rating explained as games accumulate",
            (f for f in explained if f.metric in ("acpl", comparison.rival.column)),
            metric,
            value_label="Variance explained, held out (%)",
            place_label="Games of a player",
            scale=100,
            from_zero=True,
        ),
    )
    yield (
        "reliability",
        _chart(
            "Reliability of a mean over 10 games",
            tables["reliability"].where(statistic="reliability", subset=ALL, level="10"),
            place=metric,
            value_label="Split-half reliability",
            horizontal=True,
        ),
    )
    yield (
        "reliability",
        lead(
            "Each metric against ACPL, over 10 games",
            "reliability",
            "split_half",
            "Correlation, minus ACPL's",
            level="10",
            scale=1,
        ),
    )
    yield (
        "winners",
        _chart(
            "Decisive games won by the better score",
            tables["winners"].where(statistic="better_side_wins", subset=ALL),
            place=metric,
            value_label="Games (%)",
            scale=100,
            horizontal=True,
        ),
    )
    yield (
        "winners",
        lead(
            "Each metric against ACPL, on the same games",
            "winners",
            "better_side_wins",
            "Points more than ACPL",
        ),
    )


def _agreement_charts(comparison: Comparison) -> Placed:
    tables, rival = comparison.tables, comparison.rival
    spread = tables["spread"]
    lows, medians, highs = (
        spread.where(statistic=name, metric=rival.column) for name in ("p10", "median", "p90")
    )
    yield (
        "spread",
        _chart(
            f"{rival.label} at a given ACPL",
            medians,
            lambda _: "median",
            value_label=rival.label,
            place_label="ACPL",
            bands={
                level(low): (low, high)
                for low, median, high in zip(lows, medians, highs, strict=True)
                if not (low.note or median.note or high.note)
            },
        ),
    )
    for split, title, label in (
        ("decided_share", "share of decided positions", "Positions already decided"),
        ("plies", "length of the game", "Plies"),
    ):
        yield (
            "disagreement",
            _chart(
                f"Shift from ACPL, by {title}",
                tables["disagreement"].where(
                    statistic="percentile_gap", metric=rival.column, split=split
                ),
                value_label=f"Percentiles higher by\n{rival.label}",
                place_label=label,
                reference=(0, ""),
            ),
        )
    months = {figure.level for figure in tables["distributions"].where(split="month")}
    for split in ("speed", "month") if len(months) > 3 else ("speed",):
        for metric in (ACPL, rival):
            means = tables["distributions"].where(
                statistic="mean", metric=metric.column, split=split
            )
            looks: dict[str, Any] = {"value_label": metric.label, "horizontal": split == "speed"}
            yield "distributions", _chart(f"Mean {metric.label} by {split}", means, **looks)


def _move_charts(comparison: Comparison) -> Placed:
    tables, method = comparison.tables, comparison.move_method
    rates = [f"{label}_rate" for label in ERROR_LABELS]
    for table, title, looks in (
        ("errors_by_phase", "phase", {"bars": True}),
        ("errors_by_clock", "time left", {"place_label": "Seconds left"}),
    ):
        figures = tables[table].where(metric=comparison.labeller, subset=ALL)
        yield (
            table,
            _chart(
                f"Errors by {title}, as {comparison.labeller} labels them",
                sorted(
                    (f for f in figures if f.statistic in rates),
                    key=lambda f: -rates.index(f.statistic),
                ),
                lambda figure: figure.statistic.removesuffix("_rate"),
                value_label="Moves (%)",
                scale=100,
                from_zero=True,
                **looks,
            ),
        )
    yield (
        "equal_losses",
        _chart(
            "The same loss from different positions",
            (f for f in tables["equal_losses"].where(metric=method.name) if f.subset != "300 cp"),
            lambda figure: f"losing {figure.subset}",
            value_label=f"Mean {method.name} {method.move.measure.replace('_', ' ')}",
            place_label="Mover's eval before the move (pawns)",
        ),
    )


def _calibration_charts(calibration: Calibration) -> Placed:
    names = {"published_miss": "published curve", "held_out_miss": "fitted, held out"}
    slopes = calibration.slopes.where(statistic="slope", split="rating")
    yield (
        "slopes",
        _chart(
            "Fitted slope by rating",
            (figure for figure in slopes if figure.subset != ALL),
            subset,
            value_label="Slope per centipawn",
            place_label="Mean rating of the game",
            from_zero=True,
            reference=(calibration.method.curve.slope, "published"),
        ),
    )
    yield (
        "curve",
        _chart(
            "How far each curve is from White's real score",
            (figure for figure in calibration.curve.figures if figure.statistic in names),
            lambda figure: names[figure.statistic],
            value_label="Predicted minus real (points)",
            place_label="Eval (pawns)",
            scale=100,
            reference=(0, ""),
        ),
    )
