"""The selected games that still need a worker: never one that the lake has, and none twice."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.lake.index import GameIndex, first_of_each
from plymill.pipeline.pgn.rejects import Reason, reject_rows
from plymill.pipeline.pgn.replay import moves_hashes, replay_games
from plymill.schemas.records import LakeFile
from plymill.schemas.tables import CANDIDATES, GAMES, REJECTS

QUEUED = CANDIDATES.append(pa.field("segment", pa.int64()))
ID_CONFLICT = Reason.ID_CONFLICT.value  # a plain string, as the keys of a Tally are
_IDENTITY = pa.schema(map(GAMES.field, ["game_id", "month", "date", "text_hash", "moves_hash"]))
# The scan pauses while this much text is waiting.
MAX_BACKLOG_BYTES = 32 * 2**20
MAX_SHARD_BYTES = 16 * 2**20


@dataclass(frozen=True)
class CheckedGames:
    """Candidates by what the lake knows of their ids."""

    new: pa.Table
    known: pa.Table
    refused: pa.Table  # the id is taken by a game with other moves
    rejects: pa.Table  # a row for each refused game


def check_against_lake(
    candidates: pa.Table, index: GameIndex, files: list[LakeFile]
) -> CheckedGames:
    stored = index.stored(files, candidates, _IDENTITY)
    if not stored.num_rows:
        return CheckedGames(
            candidates, candidates.slice(0, 0), candidates.slice(0, 0), REJECTS.empty_table()
        )
    originals = stored.take(pc.index_in(candidates["game_id"], value_set=stored["game_id"]))
    taken = pc.is_valid(originals["game_id"]).to_numpy()
    # Only a copy that is written differently needs its moves replayed.
    rewritten = pc.not_equal(originals["text_hash"], candidates["text_hash"]).fill_null(False)
    to_replay = np.flatnonzero(rewritten.to_numpy())
    hashes = moves_hashes(candidates["text"].take(to_replay).to_pylist())
    expected = originals["moves_hash"].take(to_replay).to_pylist()
    conflicting = np.zeros(len(taken), bool)
    conflicting[to_replay] = [a != b for a, b in zip(hashes, expected, strict=True)]
    unreadable = np.zeros(len(taken), bool)
    unreadable[to_replay] = [each is None for each in hashes]
    # A copy that cannot be read keeps its own reason, whether or not a good copy came first.
    broken, others = candidates.filter(unreadable), candidates.filter(conflicting & ~unreadable)
    rejects = [replay_games(broken, embedded_evals=False).rejects, conflict_rows(others)]
    known = candidates
    for name in ("month", "date"):  # a copy dated otherwise belongs where the game is
        known = known.set_column(known.column_names.index(name), name, originals[name])
    return CheckedGames(
        candidates.filter(~taken),
        known.filter(taken & ~conflicting),
        pa.concat_tables([broken, others]),
        pa.concat_tables(rejects),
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
