"""Removing the later copies of games that an analysis has twice.

In a large lake a copy goes unnoticed if its date is wrong, and earlier releases stored a game again
if its players were spelled otherwise. Dropping its whole part would not help, since the next run
would grade it again.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.coordinator.other_spellings import RECORDS, Originals, stored_records
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.index import first_of_each
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.rewriting import MOVED, relist, rewrite_parts
from plymill.pipeline.lake.roster import games_with_people
from plymill.pipeline.lake.state import LakeState, Part
from plymill.pipeline.pgn.same_game import GameRecord
from plymill.schemas.players import FIDE
from plymill.schemas.tables import conform, mapped

_CAUSE = "`plymill verify` dropped second copies of games"


def copies_spelled_otherwise(lake: Lake, analysis: str) -> dict[str, str]:
    """Return the id of each such copy, with the id of the game that should stay."""

    def repeated_games(state: LakeState) -> pa.Table:
        def with_people(*columns: str) -> Iterator[pa.Table]:
            return games_with_people(lake, state, columns, analysis)

        hashes = [games["moves_hash"].to_numpy() for games in with_people("moves_hash")]
        values, counts = np.unique(np.concatenate([[0], *hashes]), return_counts=True)
        is_repeated = pc.field("moves_hash").isin(values[counts > 1])
        found = (games.filter(is_repeated) for games in with_people(*RECORDS.names))
        return pa.concat_tables([RECORDS.empty_table(), *(conform(g, RECORDS) for g in found)])

    originals, copies = Originals(), {}
    records = stored_records(lake.consistently(repeated_games))
    for moves_hash, record in sorted(records, key=lambda each: _preference(each[1])):
        if original := originals.original_of(moves_hash, record):
            copies[record.game_id] = original
        else:
            originals.add(moves_hash, record)
    return copies


def _preference(record: GameRecord) -> tuple[int, int, str]:
    """Sort first the copy that says most. Every analysis then keeps the same one."""
    fide_ids = sum((side.player or "").startswith(FIDE) for side in record.sides)
    return -len(record.date), -fide_ids, record.game_id


def drop_later_copies(lake: Lake, analysis: str, originals: Mapping[str, str]) -> int:
    """Keep the original of each id, in its oldest part, and count the copies that are removed.

    It is safe to stop at any point.
    """
    ids = pa.array({*originals, *originals.values()}, pa.string())
    copies = lake.consistently(lambda state: _copies(lake, state.parts(analysis), ids))
    kept_ids = mapped(copies["game_id"], lambda game_id: originals.get(game_id, game_id))
    is_first = first_of_each(copies["game_id"]) & pc.equal(copies["game_id"], kept_ids).to_numpy()
    firsts, later = copies.filter(is_first), copies.filter(~is_first)
    # Correct the runs first. If this stops, the copies are still there for `verify` to find.
    staying = firsts.take(pc.index_in(kept_ids, firsts["game_id"])).drop_columns("part")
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
    """Return the change that takes the later copies of games out of a part.

    `staying` are the doubled games whose first copy is in this part too.
    """
    part = next((part for part in state.parts() if part.id == part_id), None)
    if part is None:  # a compaction has merged it; the next `verify` finds its copies again
        return None
    others = _without(lake.read(part.games, ["game_id"]), doubled)["game_id"]
    keep = pc.unique(pa.chunked_array([*others.chunks, *staying.chunks], pa.string()))
    change = Change(cause=_CAUSE)
    rewrite_parts(lake, change, [part], pa.chunked_array([keep]))
    return change
