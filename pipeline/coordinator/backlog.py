"""The selected games that still need a worker: never one that the lake has, and none twice."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.coordinator.copies import Copy, Rows, compare_copies, stored_rows
from plymill.pipeline.lake.index import GameIndex, first_of_each
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.pgn.rejects import Reason, reject_rows
from plymill.pipeline.pgn.replay import replay_games
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import CANDIDATES, GAMES, REJECTS, conform, with_columns

QUEUED = CANDIDATES.append(pa.field("segment", pa.int64()))
ID_CONFLICT = Reason.ID_CONFLICT.value  # a plain string, as the keys of a Tally are
_IDENTITY = pa.schema(map(GAMES.field, ["game_id", "month", "date", "text_hash"]))
# The scan pauses while this much text is waiting.
MAX_BACKLOG_BYTES = 32 * 2**20
MAX_SHARD_BYTES = 16 * 2**20


@dataclass(frozen=True)
class CheckedGames:
    """Candidates by what the lake knows of their ids."""

    new: pa.Table  # the lake lacks them, or has them with less play
    known: pa.Table
    refused: pa.Table  # the id is taken by a game with other moves
    rejects: pa.Table  # a row for each refused game
    details: tuple[Rows, Rows] | None = None  # known games with more details, and the stored ones


def stored_identities(
    lake: Lake, index: GameIndex, analysis: str, candidates: pa.Table
) -> list[pa.Table]:
    """For each candidate the lake's row under its id, and that under its former id, or NULLs."""
    files, found = lake.state.files_of("games", analysis), []
    for names in (["game_id", "date"], ["former_id", "former_date"]):
        keys = conform(candidates, pa.schema(map(CANDIDATES.field, names)))
        keys = keys.rename_columns(["game_id", "date"])
        stored = index.stored(files, keys.filter(keys["game_id"].is_valid()), _IDENTITY)
        found.append(stored.take(pc.index_in(keys["game_id"], value_set=stored["game_id"])))
    return found


def check_against_lake(
    lake: Lake, index: GameIndex, analysis: Analysis, candidates: pa.Table
) -> CheckedGames:
    present, former = stored_identities(lake, index, analysis.name, candidates)
    is_present = present["game_id"].is_valid().to_numpy()
    is_known = is_present | former["game_id"].is_valid().to_numpy()
    if not is_known.any():
        nothing = candidates.slice(0, 0)
        return CheckedGames(candidates, nothing, nothing, REJECTS.empty_table())
    # Only a copy that is written differently needs its moves replayed.
    is_rewritten = pc.not_equal(present["text_hash"], candidates["text_hash"]).fill_null(False)
    verdicts = np.where(is_known, Copy.NO_FULLER, Copy.MORE_PLAY)
    rejects, unreadable, details = REJECTS.empty_table(), np.zeros(len(candidates), bool), None
    if len(rewritten := np.flatnonzero(is_rewritten.to_numpy())):
        replayed = replay_games(candidates.take(rewritten), embedded_evals=not analysis.engine)
        # A copy that cannot be read keeps its own reason, whether or not a good copy came first.
        rejects, unreadable[rewritten[replayed.refused]] = replayed.rejects, True
        readable = rewritten[~unreadable[rewritten]]
        new, stored = (
            Rows(replayed.games, replayed.plies),
            stored_rows(lake, index, analysis.name, present.take(readable)),
        )
        verdicts[readable] = found = compare_copies(analysis, new, stored)
        has_more = np.flatnonzero(found == Copy.MORE_DETAILS)
        has_more = has_more[first_of_each(new.games["game_id"].take(has_more))]
        details = (new.take(has_more), stored.take(has_more)) if len(has_more) else None
    # A copy that is dated or named otherwise belongs where the game is.
    places = {
        name: pc.if_else(is_present, present[name], former[name])
        for name in ("game_id", "month", "date")
    }
    others = candidates.filter(verdicts == Copy.OTHER_GAME)
    is_listed = np.isin(verdicts, [Copy.NO_FULLER, Copy.MORE_DETAILS]) & ~unreadable
    return CheckedGames(
        candidates.filter(verdicts == Copy.MORE_PLAY),
        with_columns(candidates, places).filter(is_listed),
        pa.concat_tables([candidates.filter(unreadable), others]),
        pa.concat_tables([rejects, conflict_rows(others)]),
        details,
    )


def conflict_rows(candidates: pa.Table) -> pa.Table:
    detail = "The lake has a game with this id and other moves."
    return reject_rows(candidates, Reason.ID_CONFLICT, [detail] * candidates.num_rows)


def _joined(tables: list[pa.Table]) -> pa.Table:
    """Candidates may have further columns."""
    return pa.concat_tables([rows for rows in tables if rows] or [QUEUED.empty_table()])


class Backlog:
    """A game's id is reserved from its arrival until it is committed, as graded or as rejected.

    Further copies are held back meanwhile. They are duplicates only if the first copy is graded.
    """

    def __init__(self) -> None:
        self._ready = QUEUED.empty_table()
        self._held: list[pa.Table] = []
        self._reserved: set[str] = set()

    def __len__(self) -> int:
        return int(self._ready.num_rows)

    @property
    def holds_copies(self) -> bool:
        return bool(self._held)

    def is_short_of(self, wanted_games: int) -> bool:
        """Whether it has fewer games than that, and memory for more."""
        if len(self) >= wanted_games:
            return False
        return bool(
            self._ready.nbytes + sum(rows.nbytes for rows in self._held) < MAX_BACKLOG_BYTES
        )

    def add(self, candidates: pa.Table) -> None:
        ids = candidates["game_id"].to_pylist()
        free = np.array([game_id not in self._reserved for game_id in ids], bool)
        free &= first_of_each(candidates["game_id"])
        self._reserved.update(ids)
        if not free.all():
            self._held.append(candidates.filter(~free))
            candidates = candidates.filter(free)
        if candidates.num_rows:
            self._ready = _joined([self._ready, candidates])

    def cut(self, games: int) -> pa.Table:
        """The next shard: that many games, or fewer if their text would strain a worker."""
        sizes = np.cumsum(pc.binary_length(self._ready["text"].slice(0, games)).to_numpy())
        games = max(1, int(np.searchsorted(sizes, MAX_SHARD_BYTES)))
        shard, self._ready = self._ready.slice(0, games), self._ready.slice(games)
        return shard

    def take_identical(self, games: pa.Table) -> pa.Table:
        """Take out the held copies that have the very text of one of `games`."""
        held = _joined(self._held)
        firsts = pc.index_in(held["game_id"], value_set=games["game_id"])
        identical = pc.equal(held["text_hash"], games["text_hash"].take(firsts)).fill_null(False)
        copies = held.filter(identical)
        if copies.num_rows:
            others = held.filter(pc.invert(identical))
            self._held = [others] if others.num_rows else []
        return copies

    def release(self, ids: list[str]) -> pa.Table:
        """End the reservation of `ids`, and return the held copies to be checked again."""
        self._reserved.difference_update(ids)
        held, self._held = self._held, []
        return _joined(held)
