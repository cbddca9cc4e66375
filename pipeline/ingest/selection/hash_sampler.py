"""Sampling by hash. A sample takes the lowest hashes, so it contains every smaller sample."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import xxhash

from plymill.pipeline.pgn.lines import Integers, Mask
from plymill.pipeline.pgn.tags import known
from plymill.schemas.players import KNOWN_SITES, folded_name, hashed_part, is_account
from plymill.schemas.selection import HIGHEST_HASH, Cutoffs, Selection, Speed

Hashes = npt.NDArray[np.uint64]

RATING_BAND_WIDTH = 200
SPEEDS = (*get_args(Speed), None)
UNNAMED = HIGHEST_HASH  # in place of the hash of a player who has no name
_BANDS = 10_000 // RATING_BAND_WIDTH + 1  # the last is for unknown ratings

# A stratum is a speed and a band of the two ratings' mean. A band is named by its lowest rating.
_SPEEDS_AND_BANDS = [
    f"{speed or 'unknown'}/{'unknown' if band == _BANDS - 1 else band * RATING_BAND_WIDTH}"
    for speed in SPEEDS
    for band in range(_BANDS)
]
# Under `Selection.by_pool`, each rating pool has its own strata. The last stands for all the rest.
POOLS = (*KNOWN_SITES, "fide", "lichess.org/chess960", "chess.com/chess960", "other")
STRATUM_NAMES = _SPEEDS_AND_BANDS + [
    f"{name}/{pool}" for pool in POOLS[1:] for name in _SPEEDS_AND_BANDS
]
_STRATUM_NAME_ARRAY = pa.array(STRATUM_NAMES)


def strata_of(speeds: Integers, white_ratings: Integers, black_ratings: Integers) -> Integers:
    """Indexes into STRATUM_NAMES, from indexes into SPEEDS and ratings that are 0 if unknown."""
    mean_band = (white_ratings + black_ratings) // (2 * RATING_BAND_WIDTH)
    strata: Integers = speeds * _BANDS + np.where(
        white_ratings * black_ratings > 0, mean_band, _BANDS - 1
    )
    return strata


def population_of(strata: Integers) -> dict[str, int]:
    present, sizes = np.unique(strata, return_counts=True)
    return {STRATUM_NAMES[at]: size for at, size in zip(present, sizes.tolist(), strict=True)}


@dataclass(frozen=True)
class Sampled:
    """One entry for each game that passed the filters."""

    strata: Integers
    players: Hashes  # a column for White and one for Black, if they were needed
    is_sampled: Mask  # by the fraction, if there is one
    is_wanted: Mask  # and within the cutoffs

    def before(self, count: int) -> "Sampled":
        return Sampled(*(values[:count] for values in vars(self).values()))


class Sampler:
    def __init__(self, selection: Selection, seed: int | None = None) -> None:
        self._selection = selection
        self._seed = (selection.seed if seed is None else seed) % 2**64
        self._by_player = selection.sample_by == "player"
        self._highest = int((selection.sample or 1) * 2**64) - 1
        # While a sample is drawn, these are lowered as the sample fills up.
        self.cutoffs: Cutoffs | None = None

    def game_hashes(self, ids: Sequence[bytes]) -> Hashes:
        hashes = map(xxhash.xxh3_64_intdigest, ids, itertools.repeat(self._seed))
        return np.fromiter(hashes, np.uint64, len(ids))

    def player_hash(self, name: str | None) -> int:
        if not (name := known(name)):
            return UNNAMED
        return xxhash.xxh3_64_intdigest(folded_name(name).encode(), self._seed)

    def id_hash(self, name: str | None, player: str | None) -> int:
        """Hash a player by their id. An account keeps the hash of its name, as in older samples."""
        is_on_a_site = player and is_account(player)
        if is_on_a_site or not self._selection.by_player_id:
            return self.player_hash(name)
        return self.player_hash(player and hashed_part(player))

    def with_pools(self, strata: Integers, pools: Callable[[], Integers]) -> Integers:
        """Move games to the strata of their pools, if the sample keeps those apart."""
        return strata + pools() * len(_SPEEDS_AND_BANDS) if self._selection.by_pool else strata

    def sample(
        self, strata: Integers, ids: Callable[[], Sequence[bytes]], players: Callable[[], Hashes]
    ) -> Sampled:
        """Ids and names are asked for only if they are needed, since they are slow to read."""
        cutoffs = self.cutoffs or Cutoffs()
        names = np.full((len(strata), 2), UNNAMED, np.uint64)
        if self._by_player or cutoffs.counts_players:
            names = players()
        is_sampled, is_wanted = np.ones(len(strata), bool), np.ones(len(strata), bool)
        if self._by_player:
            is_sampled &= self._sampled_sides(names).any(axis=1)
            is_wanted &= (names <= cutoffs.highest_player).any(axis=1)
        by_fraction = self._selection.sample is not None and not self._by_player
        if by_fraction or cutoffs.highest_by_stratum or _is_narrowed(cutoffs):
            hashes = self.game_hashes(ids())
            if by_fraction:
                is_sampled &= hashes <= self._highest
            in_use = STRATUM_NAMES[: strata.max(initial=0) + 1]
            highest = [
                cutoffs.highest_by_stratum.get(name, cutoffs.highest_game) for name in in_use
            ]
            is_wanted &= (cutoffs.lowest_game <= hashes) & (
                hashes <= np.array(highest, np.uint64)[strata]
            )
        return Sampled(strata, names, is_sampled, is_sampled & is_wanted)

    def columns(self, sampled: Sampled) -> dict[str, pa.Array]:
        """The extra columns of the candidates, for the wanted games."""
        players = sampled.players[sampled.is_wanted]
        columns = {}
        for side, color in enumerate(("white", "black")):
            if self._by_player:
                columns[f"{color}_sampled"] = pa.array(self._sampled_sides(players)[:, side])
            if self.cutoffs:
                columns[f"{color}_hash"] = pa.array(players[:, side])
        if self.cutoffs:
            columns["speed_and_band"] = _STRATUM_NAME_ARRAY.take(sampled.strata[sampled.is_wanted])
        return columns

    def players(self, sampled: Sampled) -> pa.Table:
        """A row for each named player of each game, if the cutoffs ask for them."""
        hashes = sampled.players.ravel() if self.cutoffs else np.empty(0, np.uint64)
        return pa.table({"player": hashes[hashes != UNNAMED]})

    def _sampled_sides(self, players: Hashes) -> Mask:
        sides: Mask = (players != UNNAMED) & (players <= self._highest)
        return sides


def _is_narrowed(cutoffs: Cutoffs) -> bool:
    return (cutoffs.lowest_game, cutoffs.highest_game) != (0, HIGHEST_HASH)
