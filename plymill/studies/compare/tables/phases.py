"""The metrics in each phase of a game."""

from collections.abc import Iterator

from plymill.pipeline.pgn.phases import PHASES
from plymill.statistics.bands import PHASE
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.describe import describe
from plymill.studies.compare.metrics import Contenders
from plymill.studies.render import numbers
from plymill.studies.render.grids import Grid, grid_of_metrics
from plymill.studies.render.sections import TableLayout


def figures(estimator: Estimator, contenders: Contenders) -> Iterator[Figure]:
    """Describe each metric on its own rows, since a method may skip a whole phase."""
    found: list[Figure] = []
    for metric in (metric for metric in contenders.metrics if not (metric.is_fitted or metric.own)):
        found += describe(estimator, "phase_sides", PHASE, [metric], metric=metric)
    yield from sorted(found, key=lambda figure: PHASES.index(figure.level))


def _grids(comparison: Comparison) -> Iterator[Grid]:
    means = comparison.tables["phases"].where(statistic="mean")
    yield grid_of_metrics("Mean", means, comparison.label_of, numbers.SCORE)


LAYOUT = TableLayout(
    "phases",
    "Scores by phase",
    "Each phase of Lichess's division is scored as a game of its own. A method that counts "
    "none of a phase's moves gives it no score, so n may differ between the metrics.",
    _grids,
)
