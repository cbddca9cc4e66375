"""The options of `plymill estimate`."""

from typing import Annotated

import msgspec

from plymill.base.errors import UsageError
from plymill.schemas.option import Option
from plymill.schemas.query_options import (
    StudyOptions,
)
from plymill.studies.plan.options import PlanOptions

# The values of --cluster that are no expression.
BY_PLAYER, BY_GAME = "player", "game"


class EstimateOptions(msgspec.Struct, frozen=True):
    of: Annotated[
        str,
        Option(
            "The rows to average: player_games, moves, or a query, CSV file or Parquet file that "
            "has game_id and color. Default: player_games.",
            "ROWS",
            refuses_repeats=True,
            is_positional=True,
        ),
    ] = "player_games"
    only: Annotated[
        str | None,
        Option("Only the rows that meet this SQL condition.", "CONDITION", refuses_repeats=True),
    ] = None
    by: Annotated[
        tuple[str, ...],
        Option("Split the rows into groups, and compare each group with the first.", "EXPRESSION"),
    ] = ()
    slope: Annotated[
        str | None,
        Option("Also give the change per unit of this.", "EXPRESSION", refuses_repeats=True),
    ] = None
    adjust_for: Annotated[
        tuple[str, ...],
        Option(
            "Take differences and slopes only among rows with the same value of this.", "EXPRESSION"
        ),
    ] = ()
    cluster: Annotated[
        str | None,
        Option(
            "What the intervals treat as a sample: player, game, or an expression such as "
            "tournament. Default: player, and game for a figure with too few players.",
            "UNIT",
            refuses_repeats=True,
        ),
    ] = None
    study: StudyOptions = StudyOptions()
    plan: PlanOptions = PlanOptions()

    def __post_init__(self) -> None:
        if self.adjust_for and not (self.by or self.slope):
            raise UsageError(
                "--adjust-for changes how rows are compared, so it needs --by or --slope."
            )

    @property
    def cluster_expression(self) -> str | None:
        return None if self.cluster in (BY_PLAYER, BY_GAME) else self.cluster

    def expressions(self) -> list[str]:
        """List the SQL in these options that is about single rows."""
        given = (self.only, *self.by, self.slope, *self.adjust_for, self.cluster_expression)
        return [text for text in given if text]
