"""The games that wait for a worker. No game is sent to two workers at once."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.lake.index import first_of_each

# The source pauses while this much is waiting.
MAX_BACKLOG_BYTES = 32 * 2**20
MAX_SHARD_TEXT_BYTES = 16 * 2**20


class Backlog:
    """A game's id is reserved from its arrival until it is committed, as stored or as rejected.

    Further copies are held back meanwhile. They are duplicates only if the first copy is stored.
    """

    def __init__(self) -> None:
        self._ready = pa.table({})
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
        return bool(sum(rows.nbytes for rows in (self._ready, *self._held)) < MAX_BACKLOG_BYTES)

    def add(self, games: pa.Table) -> None:
        ids = games["game_id"].to_pylist()
        is_free = np.array([game_id not in self._reserved for game_id in ids], bool)
        is_free &= first_of_each(games["game_id"])
        self._reserved.update(ids)
        if not is_free.all():
            self._held.append(games.filter(~is_free))
            games = games.filter(is_free)
        if games:
            self._ready = pa.concat_tables([self._ready, games]) if self._ready else games

    def cut(self, games: int) -> pa.Table:
        """The next shard: that many games, or fewer if their text is too large for a worker."""
        if "text" in self._ready.column_names:
            sizes = np.cumsum(pc.binary_length(self._ready["text"].slice(0, games)).to_numpy())
            games = max(1, int(np.searchsorted(sizes, MAX_SHARD_TEXT_BYTES)))
        shard, self._ready = self._ready.slice(0, games), self._ready.slice(games)
        return shard

    def take_identical(self, games: pa.Table) -> pa.Table | None:
        """Take out the held copies that have exactly the text of one of `games`."""
        if not self._held:
            return None
        held = pa.concat_tables(self._held)
        firsts = pc.index_in(held["game_id"], value_set=games["game_id"])
        identical = pc.equal(held["text_hash"], games["text_hash"].take(firsts)).fill_null(False)
        if copies := held.filter(identical):
            others = held.filter(pc.invert(identical))
            self._held = [others] if others else []
        return copies

    def release(self, ids: list[str]) -> pa.Table | None:
        """End the reservation of `ids`, and return the held copies to be checked again."""
        self._reserved.difference_update(ids)
        held, self._held = self._held, []
        return pa.concat_tables(held) if held else None
