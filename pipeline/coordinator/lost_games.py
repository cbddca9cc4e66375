"""Taking the games that will never come back off a run's lists.

After damaged files are dropped, a run still lists their games, and its next call grades them again.
A deletion in between cannot tell whose games those were, so it leaves them on the lists, and then
keeps them out of the lake.
"""

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.index import GameIndex
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.records import Deletions
from plymill.schemas.tables import GAME_ID


def unlist_lost_games(lake: Lake, index: GameIndex, run_id: str) -> Change | None:
    """Return the change after which a complete run counts such games as deleted, if it has any."""
    state = lake.state
    run = state.runs.get(run_id)
    if not run or run.state != "complete" or state.deletions == Deletions():
        return None
    if state.listed_games(run_id) <= run.tally.graded + run.tally.already_in_lake:
        return None  # the usual case, in which nothing needs to be read
    # With `deletions`, no other run takes the shorter lists for damage.
    change, lost = Change(deletions=state.deletions, cause="some games were deleted"), 0
    games = state.files_of("games", run.analysis)
    for table in ("run_games", "run_weights"):
        for file in state.files_of(table, run.analysis, run_id):
            rows = lake.read(file)
            stored = index.stored(games, rows, pa.schema([GAME_ID]))
            kept = rows.filter(pc.is_in(rows["game_id"], stored["game_id"]))
            if len(kept) == len(rows):
                continue
            change.removed.append(file)
            if kept:
                change.add(table, kept, analysis=run.analysis, month=file.month, scope=run_id)
            if table == "run_games":
                lost += len(rows) - len(kept)
    change.runs.append(replace(run, deleted=run.deleted + lost))
    return change if change.removed else None
