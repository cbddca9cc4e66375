"""The tables on single moves and on the phases of a game."""

import itertools
from collections.abc import Iterator

from plymill.schemas.method import ERROR_LABELS
from plymill.statistics.bands import ALL
from plymill.statistics.figures import Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.moves import LOSS_TOLERANCE_PERCENT
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart, MissingChart, chart
from plymill.studies.render.grids import Grid, grid, grid_of_metrics, grid_of_statistics
from plymill.studies.render.numbers import level
from plymill.studies.render.sections import TableLayout

_RATE_COLUMNS = {f"{label}_rate": (label, numbers.PERCENT) for label in ERROR_LABELS}


def _phases_grids(comparison: Comparison) -> Iterator[Grid]:
    means = comparison.tables["phases"].where(statistic="mean")
    yield grid_of_metrics("Mean", means, comparison.label_of, numbers.SCORE)


def _rates(comparison: Comparison, table: str) -> list[Figure]:
    return comparison.tables[table].where(metric=comparison.labeller, subset=ALL)


def _rates_title(comparison: Comparison) -> str:
    return f"Share of moves that {comparison.labeller} labels"


def _rates_chart(
    comparison: Comparison, table: str, split: str, place_label: str = "", *, bars: bool = False
) -> Chart | MissingChart:
    rates = _rates(comparison, table)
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


def _errors_by_phase_grids(comparison: Comparison) -> Iterator[Grid]:
    rates = _rates(comparison, "errors_by_phase")
    yield grid_of_statistics(_rates_title(comparison), rates, level, _RATE_COLUMNS)


def _errors_by_phase_charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    yield _rates_chart(comparison, "errors_by_phase", "phase", bars=True)


def _errors_by_clock_grids(comparison: Comparison) -> Iterator[Grid]:
    yield grid_of_statistics(
        _rates_title(comparison),
        _rates(comparison, "errors_by_clock"),
        lambda figure: f"{level(figure)} s",
        _RATE_COLUMNS | {"blunder_rate_excess": ("blunder excess", numbers.POINTS)},
    )


def _errors_by_clock_charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    yield _rates_chart(comparison, "errors_by_clock", "time left", place_label="Seconds left")
    yield chart(
        "Excess of blunders by time left, at the same speed and win percent",
        (f for f in _rates(comparison, "errors_by_clock") if f.statistic == "blunder_rate_excess"),
        value_label="Blunder rate above other moves' (points)",
        place_label="Seconds left",
        scale=100,
        reference=(0, ""),
    )


def _mean_score_label(comparison: Comparison) -> str:
    method = comparison.move_method
    return f"Mean {method.name} {method.move.measure.replace('_', ' ')}"


def _loss(figure: Figure) -> str:
    return f"losing {figure.subset}"


def _equal_losses(comparison: Comparison) -> list[Figure]:
    figures = comparison.tables["equal_losses"].where(metric=comparison.move_method.name)
    return [figure for figure in figures if figure.subset != "300 cp"]


def _equal_losses_grids(comparison: Comparison) -> Iterator[Grid]:
    for _, figures in itertools.groupby(_equal_losses(comparison), _loss):
        yield grid(_mean_score_label(comparison), figures, level, _loss, lambda _: numbers.SCORE)


def _equal_losses_charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    yield chart(
        "The same loss from different positions",
        _equal_losses(comparison),
        series=_loss,
        value_label=_mean_score_label(comparison),
        place_label="Mover's eval before the move (pawns)",
    )


LAYOUTS = (
    TableLayout(
        "phases",
        "Scores by phase",
        "Each phase of Lichess's division is scored as a game of its own. A method that counts "
        "none of a phase's moves gives it no score, so n may differ between the metrics.",
        _phases_grids,
    ),
    TableLayout(
        "errors_by_phase",
        "Mistakes by phase",
        "Labels rest on win percent, so few moves in a decided position can earn one.",
        _errors_by_phase_grids,
        _errors_by_phase_charts,
    ),
    TableLayout(
        "errors_by_clock",
        "Mistakes by time left",
        "By the seconds on the mover's clock before the move. The rates pool all speeds, and "
        "are low in time trouble partly because many of those games are decided, so that no move "
        "can be a blunder. Time also runs short in hard positions, so this proves no cause. The "
        "excess is in points of blunder rate, against other moves at the same speed and win "
        "percent.",
        _errors_by_clock_grids,
        _errors_by_clock_charts,
    ),
    TableLayout(
        "equal_losses",
        "Equal losses, unequal scores",
        f"Moves that lost the same centipawns, to within {LOSS_TOLERANCE_PERCENT}%, by the "
        "mover's eval in pawns before the move. ACPL counts them alike.",
        _equal_losses_grids,
        _equal_losses_charts,
    ),
)
