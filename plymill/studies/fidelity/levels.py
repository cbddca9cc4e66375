"""The groups of players for which fidelity is measured apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from plymill.pipeline.ingest.selection.hash_sampler import RATING_BAND_WIDTH
from plymill.statistics.bands import ALL, RATING, SPEEDS, UNKNOWN

THIRDS = "rating_third"
HIGHEST_MINUS_LOWEST = "highest minus lowest"


@dataclass(frozen=True)
class GameLevel:
    split: str
    name: str
    ratings: tuple[float, float] | None = None  # the lower edge is in, and the upper is not

    def holds(self, players: pa.Table) -> NDArray[np.bool_]:
        """Mark the rows that belong to this level, by their `rating` and `speed`."""
        if self.ratings:
            ratings = players["rating"].to_numpy()  # NULL becomes NaN, which is in no range
            return np.asarray((self.ratings[0] <= ratings) & (ratings < self.ratings[1]))
        if self.split == "speed":
            return np.asarray(pc.equal(players["speed"].fill_null(UNKNOWN), self.name))
        return np.ones(players.num_rows, bool)


def levels_of(counts: pa.Table, splits: Sequence[str]) -> list[GameLevel]:
    """Everyone, then the levels that have a player.

    `counts` counts the `players` of each `rating` and `speed`, in order of rating.
    """
    levels = [level for split in splits for level in _levels(split, counts)]
    return [GameLevel(ALL, ALL), *(level for level in levels if level.holds(counts).any())]


def _levels(split: str, counts: pa.Table) -> Iterator[GameLevel]:
    rated = counts.filter(pc.field("rating").is_valid())
    ratings = rated["rating"].to_numpy()
    if split == "speed":
        yield from (GameLevel(split, speed) for speed in SPEEDS)
    elif split == "rating":
        for low in np.unique(ratings // RATING_BAND_WIDTH * RATING_BAND_WIDTH).tolist():
            yield GameLevel(split, RATING.level(low).name, (low, low + RATING_BAND_WIDTH))
    elif len(ratings):
        below = np.cumsum(rated["players"].to_numpy())
        low, high = ratings[np.searchsorted(below, below[-1] * np.array([1, 2]) // 3, "right")]
        for edges in ((0, low), (low, high), (high, np.inf)):
            yield GameLevel(split, "[{:g},{:g})".format(*edges), edges)
