"""How often moves are errors, by the time that was left."""

from collections.abc import Iterator

from plymill.statistics import bands
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.error_rates import error_rates, rates_chart, rates_grid, shown_rates
from plymill.studies.compare.metrics import Contenders
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart, MissingChart, chart
from plymill.studies.render.grids import Grid
from plymill.studies.render.numbers import level
from plymill.studies.render.sections import TableLayout

# Time runs short late, when the game is often decided and no move can be a blunder.
WIN_PERCENT_STRATUM = "floor(win_percent_before / 5)::TINYINT"


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    yield from error_rates(estimator, contenders, bands.CLOCK, WIN_PERCENT_STRATUM)


def _grids(comparison: Comparison) -> Iterator[Grid]:
    yield rates_grid(
        comparison,
        "errors_by_clock",
        lambda figure: f"{level(figure)} s",
        blunder_rate_excess=("blunder excess", numbers.POINTS),
    )


def _charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    yield rates_chart(comparison, "errors_by_clock", "time left", place_label="Seconds left")
    yield chart(
        "Excess of blunders by time left, at the same speed and win percent",
        (
            f
            for f in shown_rates(comparison, "errors_by_clock")
            if f.statistic == "blunder_rate_excess"
        ),
        value_label="Blunder rate above other moves' (points)",
        place_label="Seconds left",
        scale=100,
        reference=(0, ""),
    )


LAYOUT = TableLayout(
    "errors_by_clock",
    "Mistakes by time left",
    "By the seconds on the mover's clock before the move. The rates pool all speeds, and "
    "are low in time trouble partly because many of those games are decided, so that no move "
    "can be a blunder. Time also runs short in hard positions, so this proves no cause. The "
    "excess is in points of blunder rate, against other moves at the same speed and win "
    "percent.",
    _grids,
    _charts,
)
