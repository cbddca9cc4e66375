"""Removing the later copies of games that an analysis has twice.

In a large lake a copy goes unnoticed if its date is wrong. Dropping its whole part would not
help, since the next run would grade it again.
"""

import functools
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.index import first_of_each
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.rewriting import MOVED, relist, rewrite_parts
from plymill.pipeline.lake.state import LakeState, Part

_CAUSE = "`plymill verify` dropped second copies of games"


def drop_later_copies(lake: Lake, analysis: str, game_ids: Sequence[str]) -> int:
    """Keep the copy in the oldest part, and count those removed. Safe to stop at any point."""
    ids = pa.array(game_ids, pa.string())
    copies = lake.consistently(lambda state: _copies(lake, state.parts(analysis), ids))
    is_first = first_of_each(copies["game_id"])
    firsts, later = copies.filter(is_first), copies.filter(~is_first)
    # Correct the runs first. If this stops, the copies are still there for `verify` to find.
    staying = firsts.take(pc.index_in(copies["game_id"], firsts["game_id"])).drop_columns("part")
    # A run may list a copy under any date, since compaction gives both copies the first one's.
    unknown = pa.nulls(len(copies), pa.date32())
    moved = pa.table([copies["game_id"], unknown, *staying.columns], schema=MOVED)
    lake.commit(functools.partial(_relisted, lake, analysis, moved))
    for part in pc.unique(later["part"]).to_pylist():
        here = pc.field("part") == part
        doubled, staying = later.filter(here)["game_id"], firsts.filter(here)["game_id"]
        lake.commit(functools.partial(_rewritten, lake, part, doubled, staying))
    return int(later.num_rows)


def _copies(lake: Lake, parts: Sequence[Part], ids: pa.Array) -> pa.Table:
    tables = []
    for part in parts:
        games = lake.read(part.games, ["game_id", "month", "date", "text_hash"])
        games = games.filter(pc.is_in(games["game_id"], ids))
        tables.append(games.append_column("part", pa.repeat(part.id, games.num_rows)))
    return pa.concat_tables(tables)


def _without(rows: pa.Table, ids: pa.ChunkedArray) -> pa.Table:
    return rows.filter(pc.invert(pc.is_in(rows["game_id"], ids)))


def _relisted(lake: Lake, analysis: str, moved: pa.Table, _state: LakeState) -> Change:
    relist(lake, change := Change(), analysis, moved)
    change.cause = _CAUSE if change.removed else ""
    return change


def _rewritten(
    lake: Lake, part_id: str, doubled: pa.ChunkedArray, staying: pa.ChunkedArray, state: LakeState
) -> Change | None:
    """`staying` are the doubled games whose first copy is in this part too."""
    part = next((part for part in state.parts() if part.id == part_id), None)
    if part is None:  # a compaction has merged it; the next `verify` finds its copies again
        return None
    others = _without(lake.read(part.games, ["game_id"]), doubled)["game_id"]
    keep = pc.unique(pa.chunked_array([*others.chunks, *staying.chunks], pa.string()))
    change = Change(cause=_CAUSE)
    rewrite_parts(lake, change, [part], pa.chunked_array([keep]))
    return change
