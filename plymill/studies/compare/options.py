"""The options of `plymill compare`."""

from typing import Annotated

import msgspec

from plymill.schemas.option import Shared
from plymill.schemas.query_options import StudyOptions, ply_games_help
from plymill.schemas.studies import (
    COMPARE_PLY_GAMES,
)
from plymill.studies.plan.options import PlanOptions


class CompareOptions(msgspec.Struct, frozen=True):
    study: Annotated[
        StudyOptions, Shared(help={"ply_games": ply_games_help(f"{COMPARE_PLY_GAMES:,}")})
    ] = StudyOptions()
    plan: PlanOptions = PlanOptions()
