"""The options of `plymill calibrate`."""

from typing import Annotated

import msgspec

from plymill.schemas.option import Option, Shared
from plymill.schemas.query_options import StudyOptions, ply_games_help
from plymill.schemas.studies import (
    CALIBRATE_PLY_GAMES,
)


class CalibrateOptions(msgspec.Struct, frozen=True):
    study: Annotated[
        StudyOptions,
        Shared(
            without=("metrics",), help={"ply_games": ply_games_help(f"{CALIBRATE_PLY_GAMES:,}")}
        ),
    ] = StudyOptions()
    write_method: Annotated[
        str | None,
        Option(
            "Write --method, with the slope that fits all selected games, as a method file.",
            "FILE",
            is_path=True,
        ),
    ] = None
