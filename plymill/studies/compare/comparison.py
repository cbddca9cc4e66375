"""Every table of `plymill compare`, in the order in which they build on one another."""

from dataclasses import dataclass
from itertools import chain

import pyarrow as pa

from plymill.pipeline.grading.catalog import built_in_methods
from plymill.schemas.method import Method
from plymill.statistics import bands
from plymill.statistics.estimator import Estimator
from plymill.statistics.figures import Figure, Table
from plymill.statistics.metrics import Metric
from plymill.studies.compare import moves, verdicts
from plymill.studies.compare.correlations import correlations
from plymill.studies.compare.distributions import describe, describe_phases
from plymill.studies.compare.reliability import reliability
from plymill.studies.compare.sites import site_accuracy
from plymill.studies.compare.tracking import tracking
from plymill.studies.compare.verdicts import DisputedGame
from plymill.studies.compare.whose_play import whose_play
from plymill.studies.selection.sample import Sides

_SPLITS = (bands.EVERYTHING, bands.SPEED, bands.MONTH, bands.RATING)


@dataclass(frozen=True)
class Comparison:
    sides: Sides
    metrics: tuple[Metric, ...]
    method: Method  # whose labels and scores of single moves are shown, if it has any
    chosen_metric: Metric  # the one that findings set against ACPL
    tables: dict[str, Table]
    disputed: tuple[DisputedGame, ...]
    disputed_sql: str
    sample_sql: str
    density: pa.Table | None = None  # player-games by ACPL and the chosen metric

    def label_of(self, figure: Figure) -> str:
        """The label of the figure's metric."""
        return next(metric.label for metric in self.metrics if metric.column == figure.metric)

    @property
    def labeller(self) -> str:
        """The method whose labels are shown."""
        return "lichess" if self.method.labels.rule == "none" else self.move_method.name

    @property
    def move_method(self) -> Method:
        """The method whose scores of single moves are shown."""
        return built_in_methods()[0] if self.method.fit else self.method


def compare(estimator: Estimator, sides: Sides, method: Method, column: str | None) -> Comparison:
    """Needs `sides` and `ply_sample`. `column` names the metric to set against ACPL."""
    metrics, table = estimator.metrics, estimator.table
    sample_sql = estimator.whole.take_sql()
    described = chain(
        *(describe(estimator, "described_sides", s, metrics) for s in _SPLITS),
        describe(estimator, "described_sides", bands.RATING, metrics, within=bands.SPEED),
    )
    tables = [
        table("distributions", described),
        table("correlations", correlations(estimator)),
        table("spread", describe(estimator, "sides", bands.ACPL_BAND, metrics[1:])),
    ]
    estimator.run("histories")
    tables += [
        table("tracking", tracking(estimator)),
        table("whose_play", whose_play(estimator)),
        table("reliability", reliability(estimator)),
        table("winners", verdicts.winners(estimator)),
        table("disagreement", verdicts.disagreement(estimator)),
        table("site_accuracy", site_accuracy(estimator)),
    ]
    disputed = verdicts.disputed_games(estimator)
    disputed_sql = estimator.whole.take_sql()
    estimator.run("graded")
    tables += [
        table("phases", describe_phases(estimator)),
        table("equal_losses", moves.equal_losses(estimator)),
        table(
            "errors_by_clock", moves.error_rates(estimator, bands.CLOCK, moves.WIN_PERCENT_STRATUM)
        ),
        table("errors_by_phase", moves.error_rates(estimator, bands.PHASE)),
    ]
    # A subsample has too few games in each bin to correct it.
    density = estimator.whole.ask("density", column=column)
    named = {each.name: each for each in tables}
    chosen = next(metric for metric in metrics if metric.column == column)
    return Comparison(
        sides, metrics, method, chosen, named, disputed, disputed_sql, sample_sql, density
    )
