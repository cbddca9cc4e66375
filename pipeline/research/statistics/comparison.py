"""Every table of `plymill compare`, in the order in which they build on one another."""

from dataclasses import dataclass
from itertools import chain

import pyarrow as pa

from plymill.pipeline.grading.catalog import built_in_methods
from plymill.pipeline.research.statistics import bands, moves, verdicts
from plymill.pipeline.research.statistics.correlations import correlations
from plymill.pipeline.research.statistics.distributions import describe, describe_phases
from plymill.pipeline.research.statistics.figures import Table
from plymill.pipeline.research.statistics.metrics import Metric
from plymill.pipeline.research.statistics.reliability import reliability
from plymill.pipeline.research.statistics.sample import Sides
from plymill.pipeline.research.statistics.sites import site_accuracy
from plymill.pipeline.research.statistics.tracking import tracking
from plymill.pipeline.research.statistics.verdicts import DisputedGame
from plymill.pipeline.research.statistics.workspace import Workspace
from plymill.schemas.method import Method

_SPLITS = (bands.EVERYTHING, bands.SPEED, bands.MONTH, bands.RATING)


@dataclass(frozen=True)
class Comparison:
    sides: Sides
    metrics: tuple[Metric, ...]
    method: Method  # the one that findings set against ACPL
    tables: dict[str, Table]
    disputed: tuple[DisputedGame, ...]
    disputed_sql: str
    sample_sql: str
    density: pa.Table | None = None  # player-games by ACPL and the method's score

    @property
    def rival(self) -> Metric:
        return next(m for m in self.metrics if m.column == self.method.score_column)

    @property
    def labeller(self) -> str:
        """The method whose labels are shown."""
        return "lichess" if self.method.labels.rule == "none" else self.move_method.name

    @property
    def move_method(self) -> Method:
        """The method whose scores of single moves are shown."""
        return built_in_methods()[0] if self.method.strength else self.method


def compare(workspace: Workspace, sides: Sides, method: Method) -> Comparison:
    """Needs `sides` and `ply_sample`."""
    metrics, table, sample_sql = workspace.metrics, workspace.table, workspace.take_sql()
    described = chain(
        *(describe(workspace, "sides", s, metrics) for s in _SPLITS),
        describe(workspace, "sides", bands.RATING, metrics, within=bands.SPEED),
    )
    tables = [
        table("distributions", described),
        table("correlations", correlations(workspace)),
        table("spread", describe(workspace, "sides", bands.ACPL_BAND, metrics[1:])),
    ]
    workspace.run("histories")
    tables += [
        table("tracking", tracking(workspace)),
        table("reliability", reliability(workspace)),
        table("winners", verdicts.winners(workspace)),
        table("disagreement", verdicts.disagreement(workspace)),
        table("site_accuracy", site_accuracy(workspace)),
    ]
    disputed, disputed_sql = verdicts.disputed_games(workspace), workspace.take_sql()
    workspace.run("graded")
    tables += [
        table("phases", describe_phases(workspace)),
        table("equal_losses", moves.equal_losses(workspace)),
        table("errors_by_clock", moves.error_rates(workspace, bands.CLOCK)),
        table("errors_by_phase", moves.error_rates(workspace, bands.PHASE)),
    ]
    density = workspace.ask("density", column=method.score_column)
    named = {each.name: each for each in tables}
    return Comparison(sides, metrics, method, named, disputed, disputed_sql, sample_sql, density)
