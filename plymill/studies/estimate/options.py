"""The options of `plymill estimate`."""

from typing import Annotated, Literal

import msgspec

from plymill.base.errors import UsageError
from plymill.schemas.option import Option
from plymill.schemas.query_options import (
    StudyOptions,
)
from plymill.studies.plan.options import PlanOptions


class EstimateOptions(msgspec.Struct, frozen=True):
    of: Annotated[
        Literal["player_games", "moves"],
        Option("The view whose rows are averaged. Default: player_games."),
    ] = "player_games"
    only: Annotated[
        str | None,
        Option("Only the rows that meet this SQL condition.", "CONDITION", refuses_repeats=True),
    ] = None
    by: Annotated[
        tuple[str, ...],
        Option("Split the rows into groups, and compare each group with the first.", "EXPRESSION"),
    ] = ()
    adjust_for: Annotated[
        tuple[str, ...],
        Option("Compare the groups only among rows with the same value of this.", "EXPRESSION"),
    ] = ()
    study: StudyOptions = StudyOptions()
    plan: PlanOptions = PlanOptions()

    def __post_init__(self) -> None:
        if self.adjust_for and not self.by:
            raise UsageError("--adjust-for changes how groups are compared, so it needs --by.")
