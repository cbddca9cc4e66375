"""How each method scores the same loss in different positions."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

from plymill.schemas.method import Method
from plymill.statistics import bands
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.statistics.workspace import SumsByKey
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.metrics import BOUNDS, Contenders
from plymill.studies.render import numbers
from plymill.studies.render.charts import Chart, MissingChart, chart
from plymill.studies.render.grids import Grid, grid
from plymill.studies.render.numbers import level
from plymill.studies.render.sections import TableLayout

LOSSES_CP = (50, 100, 200, 300)
LOSS_TOLERANCE_PERCENT = 20


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    sums = estimator.sums(
        "equal_losses",
        ["size", "level"],
        split=bands.EVAL,
        sizes=LOSSES_CP,
        tolerance=LOSS_TOLERANCE_PERCENT,
    )
    yield from sums.figures(partial(_mean_scores, contenders.methods))


def _mean_scores(methods: Sequence[Method], by_loss_and_eval: SumsByKey) -> Iterator[Figure]:
    for (loss_cp, key), sums in by_loss_and_eval.items():
        rows = Figure("ply", sums.n, f"{loss_cp} cp").at(bands.EVAL, key)
        for method in methods:
            mean = sums.interval(sums.mean(f"score({method.name})"), *BOUNDS[method.move.measure])
            yield rows.of(f"move_{method.move.measure}", method.name, mean)


def _mean_score_label(comparison: Comparison) -> str:
    method = comparison.move_method
    return f"Mean {method.name} {method.move.measure.replace('_', ' ')}"


def _loss(figure: Figure) -> str:
    return f"losing {figure.subset}"


def _equal_losses(comparison: Comparison) -> list[Figure]:
    figures = comparison.tables["equal_losses"].where(metric=comparison.move_method.name)
    return [figure for figure in figures if figure.subset != "300 cp"]


def _grids(comparison: Comparison) -> Iterator[Grid]:
    for _, figures in itertools.groupby(_equal_losses(comparison), _loss):
        yield grid(_mean_score_label(comparison), figures, level, _loss, lambda _: numbers.SCORE)


def _charts(comparison: Comparison) -> Iterator[Chart | MissingChart]:
    yield chart(
        "The same loss from different positions",
        _equal_losses(comparison),
        series=_loss,
        value_label=_mean_score_label(comparison),
        place_label="Mover's eval before the move (pawns)",
    )


LAYOUT = TableLayout(
    "equal_losses",
    "Equal losses, unequal scores",
    f"Moves that lost the same centipawns, to within {LOSS_TOLERANCE_PERCENT}%, by the "
    "mover's eval in pawns before the move. ACPL counts them alike.",
    _grids,
    _charts,
)
