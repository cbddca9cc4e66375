"""Reading a lake's games again from their dumps, with today's reader and no new search."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.copies import (
    Copy,
    GamesWithPlies,
    compare_copies,
    differs,
    stored_rows,
    update_games,
)
from plymill.pipeline.coordinator.known_games import find_stored_copies
from plymill.pipeline.ingest.dumps import Dump
from plymill.pipeline.ingest.scan import scan_dump
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.deleted_names import game_hash, salted, with_players_games
from plymill.pipeline.lake.deletions import deleted_players_in, is_deleted
from plymill.pipeline.lake.index import GameIndex, first_of_each
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.maintenance.deleted_rows import DeletedRows, totals
from plymill.pipeline.maintenance.row_removal import Removal, deleting, remove_rows
from plymill.pipeline.pgn.replay import replay_games
from plymill.schemas.analysis import Analysis
from plymill.schemas.records import Deletions
from plymill.schemas.selection import Bookmark, Selection
from plymill.schemas.summaries import RefreshSummary


def refresh_games(lake: Lake, dumps: Sequence[Dump], selection: Selection) -> RefreshSummary:
    """Bring the stored games of every analysis up to date with the dumps.

    Each commit is whole, so it is safe to stop at any point.
    """
    index, counts, problems = GameIndex(lake), Counter[str](), list[str]()
    for candidates in _scanned(dumps, selection, counts, problems):
        counts["changed"] += _remove_kept_out(lake, index, candidates)
        for analysis in list(lake.state.analyses.values()):
            latest = Counter[str]()
            lake.commit(functools.partial(_refreshed, lake, index, analysis, candidates, latest))
            counts += latest
    return RefreshSummary(
        counts["seen"], counts["changed"], counts["unchanged"], counts["different"], tuple(problems)
    )


def _scanned(
    dumps: Sequence[Dump], selection: Selection, counts: Counter[str], problems: list[str]
) -> Iterator[pa.Table]:
    for dump in dumps:
        try:
            for segment in scan_dump(dump, selection, Bookmark(), None):
                counts["seen"] += segment.tally.seen
                yield segment.candidates
        except PlymillError as error:
            problems.append(str(error))


def _remove_kept_out(lake: Lake, index: GameIndex, candidates: pa.Table) -> int:
    """Remove the stored games that turn out to be deleted ones, and return their number.

    They escaped `delete` because their names, ids or dates had been misread.
    """

    def copies(state: LakeState) -> list[tuple[pa.Table, pa.Table]]:
        kept_out = candidates.filter(is_deleted(state.deletions, candidates))
        found = (find_stored_copies(lake, index, name, kept_out) for name in state.analyses)
        return [
            (kept_out.filter(is_stored), keys.filter(is_stored))
            for each in (found if kept_out else ())
            for keys in (each.under_id, each.under_former_id)
            if pc.any(is_stored := keys["game_id"].is_valid()).as_py()
        ]

    def plan(state: LakeState) -> Removal:
        own, deletions = salted(Deletions()), state.deletions
        for games, keys in copies(state):
            ids = keys["game_id"].to_pylist()
            own = replace(own, games=own.games | {game_hash(own, game_id) for game_id in ids})
            players = deleted_players_in(deletions, games)
            deletions = with_players_games(deletions, ((p.side, ids[p.row]) for p in players))
        rows = DeletedRows(lake, own)
        return Removal(rows.find(state), rows.remaining, deleting(deletions, state))

    if not lake.consistently(copies):
        return 0
    return sum(totals(remove_rows(lake, plan), "games", by="analysis").values())


def _refreshed(
    lake: Lake,
    index: GameIndex,
    analysis: Analysis,
    candidates: pa.Table,
    counts: Counter[str],
    state: LakeState,
) -> Change | None:
    """Sets `counts`, since a commit that loses a race is prepared again."""
    counts.clear()
    candidates = candidates.filter(~is_deleted(state.deletions, candidates))
    keys = find_stored_copies(lake, index, analysis.name, candidates).keys(prefer_former=True)
    places = np.flatnonzero(keys["game_id"].is_valid().to_numpy())
    if not len(places):
        return None
    replayed = replay_games(candidates.take(places), embedded_evals=not analysis.engine)
    new = GamesWithPlies(replayed.games, replayed.plies)
    stored = stored_rows(lake, index, analysis.name, keys.take(np.delete(places, replayed.refused)))
    has_same_moves = pc.equal(new.games["moves_hash"], stored.games["moves_hash"]).to_numpy()
    # A different copy of the game must not overwrite one that has more details.
    is_same_text = pc.equal(new.games["text_hash"], stored.games["text_hash"]).to_numpy()
    is_as_full = is_same_text | (compare_copies(analysis, stored, new) == Copy.NO_FULLER)
    changes = has_same_moves & is_as_full & differs(analysis, new, stored)
    changes[changes] = first_of_each(stored.games["game_id"].filter(changes))
    counts.update(
        changed=int(changes.sum()),
        unchanged=int((has_same_moves & ~changes).sum()),
        different=len(places) - int(has_same_moves.sum()),
    )
    return (
        update_games(lake, analysis, new.where(changes), stored.where(changes))
        if changes.any()
        else None
    )
