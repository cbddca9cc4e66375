"""The computed tables of `plymill compare`, from which its findings and text are made."""

from dataclasses import dataclass

import pyarrow as pa

from plymill.pipeline.grading.catalog import built_in_methods
from plymill.schemas.method import Method
from plymill.schemas.studies import DISPUTED_GAMES
from plymill.statistics.figures import Figure, Table, arrow_rows
from plymill.studies.compare.disputed import DISPUTED, DisputedGame
from plymill.studies.compare.metrics import Metric
from plymill.studies.render.numbers import SCORE, Style


@dataclass(frozen=True)
class Sides:
    """The counts of the table `sides`."""

    player_games: int  # that every method scores
    players: int
    sampled_players: int
    busiest_games: int  # of the player who has the most
    # With a fitted method: the share of players that it never learns from, and the largest share
    # of their player-games that is in one player's games.
    held_out_percent: int | None = None
    busiest_held_out_share: float | None = None


@dataclass(frozen=True)
class Comparison:
    sides: Sides
    metrics: tuple[Metric, ...]
    method: Method  # whose labels and scores of single moves are shown, if it has any
    chosen_metric: Metric  # the one that findings set against ACPL
    tables: dict[str, Table]
    disputed: tuple[DisputedGame, ...] = ()
    disputed_sql: str = ""
    sample_sql: str = ""  # to be run before that of any table
    layer_caveats: tuple[str, ...] = ()  # on layers that a metric reads, and that some games lack
    density: pa.Table | None = None  # player-games by ACPL and the chosen metric

    def rows(self) -> dict[str, pa.Table]:
        """Return the rows of each table by its name."""
        tables = {name: table.rows() for name, table in self.tables.items()}
        return tables | {DISPUTED_GAMES: arrow_rows(self.disputed, DISPUTED)}

    def metric_of(self, figure: Figure) -> Metric:
        return next(metric for metric in self.metrics if metric.column == figure.metric)

    def label_of(self, figure: Figure) -> str:
        return self.metric_of(figure).label

    def style_of(self, figure: Figure) -> Style:
        """Return the style of a figure that has its metric's unit."""
        return self.metric_of(figure).style(SCORE)

    @property
    def labeller(self) -> str:
        """The method whose labels are shown."""
        return "lichess" if self.method.labels.rule == "none" else self.move_method.name

    @property
    def move_method(self) -> Method:
        """The method whose scores of single moves are shown."""
        return built_in_methods()[0] if self.method.fit else self.method
