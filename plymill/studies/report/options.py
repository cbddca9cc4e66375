"""The options of `plymill report`."""

from typing import Annotated

import msgspec

from plymill.schemas.option import Option, Shared
from plymill.schemas.query_options import PseudonymOptions, StudyOptions, ply_games_help
from plymill.schemas.studies import (
    CALIBRATE_PLY_GAMES,
    COMPARE_PLY_GAMES,
)
from plymill.studies.compare.options import METHOD_HELP

_PLY_GAMES = ply_games_help(f"{COMPARE_PLY_GAMES:,}, and {CALIBRATE_PLY_GAMES:,} for the curve")
_HELP = {"method": METHOD_HELP, "ply_games": _PLY_GAMES}


class ReportOptions(msgspec.Struct, frozen=True):
    bundle: Annotated[
        str | None,
        Option(
            "A folder for the report, its tables and charts, and the commands that repeat it.",
            "DIR",
            is_path=True,
        ),
    ] = None
    pseudonyms: PseudonymOptions = PseudonymOptions()
    study: Annotated[StudyOptions, Shared(help=_HELP)] = StudyOptions()
