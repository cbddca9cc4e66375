"""Adding the columns of format 3 to older parts. It needs no search, no dump and no scoring.

`upgraded` is the one upgrader: `compact` stores its rows in the lake, and `export` publishes them.
"""

import functools
import logging
import time
from collections.abc import Collection, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.grading.labels import ADDED_COLUMNS, with_derived
from plymill.pipeline.grading.scores import game_facts
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.parts import in_batches
from plymill.pipeline.lake.rewriting import PartRows
from plymill.pipeline.lake.state import LakeState, Part
from plymill.schemas.scores import PLAYER_GAMES
from plymill.schemas.tables import PLIES, STORED_PLIES, conform, with_columns

COMPACTED = "it was compacted"
_PROGRESS_SECONDS = 5

_log = logging.getLogger(__name__)


def upgraded(rows: PartRows) -> PartRows:
    """Return the rows of some parts with every column that is stored today."""
    if rows.plies.column_names == STORED_PLIES.names:
        return rows
    games, plies, layers = rows.games, rows.plies.select(PLIES.names), dict(rows.layers)
    # There are scores for each book that has been used.
    if scored := [key for key in layers if key[0] == "player_games"]:
        facts = game_facts(games, plies)
        layers |= {key: _with_facts(layers[key], facts, games) for key in scored}
    plies = conform(with_derived(games, plies, ADDED_COLUMNS), STORED_PLIES)
    return PartRows(games, plies, layers)


def upgrade_parts(lake: Lake, analysis: str | None = None) -> int:
    """Upgrade the lake's older parts, and return their number.

    Each keeps its id, its `games` file and its layers.
    """
    total, done, logged_at = len(_outdated(lake.state, analysis)), 0, time.monotonic()
    if total:
        _log.info("Upgrading %s parts that an earlier release wrote.", f"{total:,}")
    # A run that replaces a game rewrites its part under a new id, so look again until none is left.
    while parts := _outdated(lake.state, analysis):
        for batch in in_batches(parts):
            change = lake.commit(functools.partial(_replacement, lake, {part.id for part in batch}))
            done += sum(file.table == "plies" for file in change.removed)
            if time.monotonic() - logged_at >= _PROGRESS_SECONDS:
                _log.info("Upgraded %s of %s parts.", f"{done:,}", f"{total:,}")
                logged_at = time.monotonic()
    return done


def _outdated(state: LakeState, analysis: str | None) -> list[Part]:
    return [part for part in state.parts(analysis) if part.is_outdated]


def _replacement(lake: Lake, ids: Collection[str], state: LakeState) -> Change | None:
    """Prepare the commit that replaces the outdated files of these parts."""
    parts = [part for part in _outdated(state, None) if part.id in ids]
    if not parts:  # another writer was quicker
        return None
    rows = upgraded(_outdated_rows(lake, parts))
    change, first_ply = Change(cause=COMPACTED), 0
    for part in parts:
        add = functools.partial(
            change.add, analysis=part.games.analysis, month=part.games.month, part=part.id
        )
        change.removed.append(part.plies)
        add("plies", rows.plies.slice(first_ply, part.plies.rows))
        first_ply += part.plies.rows
        for file in part.layers:
            if (scores := rows.layers.get((file.table, file.path))) is not None:
                change.removed.append(file)
                add(file.table, scores, scope=file.scope)
    return change


def _outdated_rows(lake: Lake, parts: Sequence[Part]) -> PartRows:
    """Read the parts as one. Scores are keyed by their file, so each part gets its own back."""
    files = (file for part in parts for file in part.layers if file.table == "player_games")
    scores = {(file.table, file.path): lake.read(file) for file in files}
    return PartRows(
        pa.concat_tables(lake.read(part.games) for part in parts),
        pa.concat_tables(lake.read(part.plies, PLIES.names) for part in parts),
        {key: rows for key, rows in scores.items() if rows.column_names != PLAYER_GAMES.names},
    )


def _with_facts(scores: pa.Table, facts: pa.Table, games: pa.Table) -> pa.Table:
    """Add the games' facts to their scores.

    `facts` has two rows for each of `games`: White's, then Black's.
    """
    game_rows = pc.index_in(scores["game_id"], games["game_id"]).to_numpy()
    own = facts.take(2 * game_rows + pc.equal(scores["color"], "black").to_numpy())
    return conform(
        with_columns(scores, {name: own[name] for name in own.column_names}), PLAYER_GAMES
    )
