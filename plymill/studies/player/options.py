"""The options of `plymill player`."""

from typing import Annotated

import msgspec

from plymill.base.errors import UsageError
from plymill.schemas.option import Shared
from plymill.schemas.query_options import StudyOptions
from plymill.schemas.studies import PLAYER_LISTS
from plymill.studies.player.tables import TABLES

TABLE_NAMES = (*(table.name for table in TABLES), *PLAYER_LISTS)


class PlayerOptions(msgspec.Struct, frozen=True):
    study: Annotated[
        StudyOptions,
        Shared(
            only=("scope", "filters", "where", "weighted", "seed", "resources"),
            without=("method_files", "book", "metrics"),
            help={"seed": "Seed of the sample of peers. Default: 0."},
        ),
    ] = StudyOptions()

    def __post_init__(self) -> None:
        if self.study.filters.players:
            raise UsageError("`players` would leave out the peers. Give only the one name.")
