"""The options of `plymill game` and `plymill drills`."""

from typing import Annotated

import msgspec

from plymill.schemas.option import Option, Shared
from plymill.schemas.query_options import MethodName, Resources, ScopeOptions
from plymill.schemas.selection import Filters

DRILLS_IN_A_TABLE = 50


class GameOptions(msgspec.Struct, frozen=True):
    scope: Annotated[ScopeOptions, Shared(without=("run", "openings", "metrics"))] = ScopeOptions()
    method: MethodName = None


class DrillOptions(msgspec.Struct, frozen=True):
    scope: Annotated[
        ScopeOptions, Shared(without=("method_files", "book", "openings", "metrics"))
    ] = ScopeOptions()
    filters: Annotated[
        Filters,
        Shared(
            only=("players", "speeds", "since", "until"), help={"players": "This player's errors."}
        ),
    ] = Filters()
    limit: Annotated[
        int | None,
        Option(f"Only the first N. Default: {DRILLS_IN_A_TABLE} in a table, else all.", minimum=1),
    ] = None
    resources: Resources = Resources()
