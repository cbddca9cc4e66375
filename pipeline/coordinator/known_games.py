"""Deciding whether the lake has a game, and whether a new copy of it adds anything."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.coordinator.copies import Copy, GamesWithPlies, compare_copies, stored_rows
from plymill.pipeline.coordinator.other_spellings import OtherSpellings
from plymill.pipeline.coordinator.sinks.sink import CheckedGames
from plymill.pipeline.lake.deletions import is_deleted
from plymill.pipeline.lake.index import GameIndex, first_of_each
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.pgn.lines import Mask
from plymill.pipeline.pgn.rejects import Reason, reject_rows
from plymill.pipeline.sampling.candidates import read_candidates
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import CANDIDATES, GAMES, REJECTS, conform, with_columns

ID_CONFLICT = Reason.ID_CONFLICT.value  # a plain string, as the keys of a Tally are
_IDENTITY = pa.schema(map(GAMES.field, ["game_id", "month", "date", "text_hash"]))

# Copies that have the same moves as the stored ones and more details or a better id, and those
# stored ones. The games must be checked again once these are stored.
Details = tuple[GamesWithPlies, GamesWithPlies]


@dataclass(frozen=True)
class StoredCopies:
    """The lake's `game_id`, `month`, `date` and `text_hash` for each of some games.

    They are NULL for a game that the lake lacks.
    """

    under_id: pa.Table
    under_former_id: pa.Table  # the id that an earlier release or encoding would have given it

    @property
    def is_found(self) -> Mask:
        return _has_row(self.under_id) | _has_row(self.under_former_id)

    def keys(self, *, prefer_former: bool = False) -> pa.Table:
        """One copy for each game. The lake may have both, if it was read in two ways."""
        first, second = self.under_id, self.under_former_id
        if prefer_former:
            first, second = second, first
        has_first = _has_row(first)
        return pa.table({n: pc.if_else(has_first, first[n], second[n]) for n in _IDENTITY.names})


def find_stored_copies(
    lake: Lake, index: GameIndex, analysis: str, games: pa.Table
) -> StoredCopies:
    """The one function that decides whether the lake has a game.

    `games` need a `game_id` and a `date`, and may have a `former_id` and a `former_date`.
    """
    files, found = lake.state.files_of("games", analysis), []
    for names in (["game_id", "date"], ["former_id", "former_date"]):
        keys = conform(games, pa.schema(map(CANDIDATES.field, names)))
        keys = keys.rename_columns(["game_id", "date"])
        stored = index.stored(files, keys.filter(keys["game_id"].is_valid()), _IDENTITY)
        found.append(stored.take(pc.index_in(keys["game_id"], value_set=stored["game_id"])))
    return StoredCopies(*found)


def check_against_lake(
    lake: Lake,
    index: GameIndex,
    spellings: OtherSpellings,
    analysis: Analysis,
    candidates: pa.Table,
) -> tuple[CheckedGames, Details | None]:
    """A candidate is new if the lake lacks it, or has it with fewer moves or no result."""
    deleted = None
    if (is_kept_out := is_deleted(lake.state.deletions, candidates)).any():
        deleted, candidates = candidates.filter(is_kept_out), candidates.filter(~is_kept_out)
    copies = find_stored_copies(lake, index, analysis.name, candidates)
    if with_stored_ids := spellings.renamed(candidates, copies.is_found):
        candidates = with_stored_ids
        copies = find_stored_copies(lake, index, analysis.name, candidates)
    if not copies.is_found.any():
        nothing = candidates.slice(0, 0)
        return CheckedGames(candidates, nothing, nothing, deleted=deleted), None
    if renamed := _shorter_copies_renamed(lake, index, analysis, candidates, copies):
        nothing = candidates.slice(0, 0)
        return CheckedGames(nothing, nothing, nothing), renamed
    verdicts = np.where(copies.is_found, Copy.NO_FULLER, Copy.MORE_PLAY)
    rejects, is_unreadable, details = REJECTS.empty_table(), np.zeros(len(candidates), bool), None
    # Only a copy that is written differently needs its moves read.
    has_other_text = pc.not_equal(copies.under_id["text_hash"], candidates["text_hash"])
    if len(rewritten := np.flatnonzero(has_other_text.fill_null(False).to_numpy())):
        read = read_candidates(candidates.take(rewritten), embedded_evals=not analysis.engine)
        # A copy that cannot be read keeps its own reason, whether or not a good copy came first.
        rejects, is_unreadable[rewritten[read.refused]] = read.rejects, True
        readable = rewritten[~is_unreadable[rewritten]]
        new = GamesWithPlies(read.games, read.plies)
        stored = stored_rows(lake, index, analysis.name, copies.under_id.take(readable))
        verdicts[readable] = compare_copies(analysis, new, stored)
        has_more = np.flatnonzero(verdicts[readable] == Copy.MORE_DETAILS)
        has_more = has_more[first_of_each(new.games["game_id"].take(has_more))]
        details = (new.take(has_more), stored.take(has_more)) if len(has_more) else None
    # A copy that is dated or named otherwise is listed where the game is.
    keys = copies.keys()
    located = with_columns(candidates, {name: keys[name] for name in ("game_id", "month", "date")})
    others = candidates.filter(verdicts == Copy.OTHER_GAME)
    checked = CheckedGames(
        new=candidates.filter(verdicts == Copy.MORE_PLAY),
        found=located.filter(
            np.isin(verdicts, [Copy.NO_FULLER, Copy.MORE_DETAILS]) & ~is_unreadable
        ),
        refused=pa.concat_tables([candidates.filter(is_unreadable), others]),
        rejects=pa.concat_tables([rejects, conflict_rows(others)]),
        deleted=deleted,
    )
    return checked, details


def _shorter_copies_renamed(
    lake: Lake, index: GameIndex, analysis: Analysis, candidates: pa.Table, copies: StoredCopies
) -> Details | None:
    """Finds the games of which an earlier release read only the start, and so gave another id.

    Under its right id, such a copy is replaced like any game that was stored unfinished.
    """
    former = copies.under_former_id
    has_other_id = pc.not_equal(former["game_id"], candidates["game_id"]).fill_null(False)
    if not len(places := np.flatnonzero(has_other_id.to_numpy())):
        return None
    read = read_candidates(candidates.take(places), embedded_evals=not analysis.engine)
    stored = stored_rows(lake, index, analysis.name, former.take(np.delete(places, read.refused)))
    is_shorter = pc.less(stored.games["ply_count"], read.games["ply_count"]).to_numpy()
    if not len(shorter := np.flatnonzero(is_shorter)):
        return None
    shorter = shorter[first_of_each(stored.games["game_id"].take(shorter))]
    stored, keys = stored.take(shorter), read.games.take(shorter)
    games = with_columns(stored.games, {name: keys[name] for name in ("game_id", "month", "date")})
    owners = np.repeat(np.arange(len(games)), games["ply_count"].to_numpy())
    plies = with_columns(stored.plies, {n: games[n].take(owners) for n in ("game_id", "month")})
    return GamesWithPlies(games, plies), stored


def conflict_rows(candidates: pa.Table) -> pa.Table:
    detail = "The lake has a game with this id and other moves."
    return reject_rows(candidates, Reason.ID_CONFLICT, [detail] * candidates.num_rows)


def _has_row(keys: pa.Table) -> Mask:
    return np.asarray(keys["game_id"].is_valid().to_numpy(), bool)
