"""Turning a lake into what a release before format 3 would have written."""

import functools

from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.scores import OLDER_PLAYER_GAMES
from plymill.schemas.tables import LAYER_GAMES, PLIES

OLDER_COLUMNS = {
    "plies": PLIES.names,
    "player_games": OLDER_PLAYER_GAMES.names,
    "layer_games": [name for name in LAYER_GAMES.names if name != "text_hash"],
}


def downgrade(folder):
    lake, change = Lake.open(folder), Change()
    for file in lake.state.files.values():
        if file.table in OLDER_COLUMNS:
            add = functools.partial(change.add, analysis=file.analysis, month=file.month)
            rows = lake.read(file, OLDER_COLUMNS[file.table])
            add(file.table, rows, part=file.part, scope=file.scope)
            change.removed.append(file)
    lake.commit(lambda _: change)
