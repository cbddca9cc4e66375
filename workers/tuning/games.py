"""The games that `plymill tune` learns from, and those that it holds out."""

import itertools
import logging
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import PlymillError
from plymill.schemas.analysis import digest
from plymill.workers.tuning.examples import Shard

_HELD_OUT_SHARE = 1 / 8
_SHARD_GAMES = 20
_LEAST_GAMES, _ADVISED_GAMES = 16, 500

log = logging.getLogger(__name__)


class TuningGames:
    def __init__(self, seed: int) -> None:
        self.fitted: list[Shard] = []
        self.held_out: list[Shard] = []
        self._seed = seed
        self._origins: list[str] = []
        self._ids: set[str] = set()

    @property
    def origin(self) -> str:
        return ", ".join(self._origins)

    @property
    def fitted_count(self) -> int:
        return sum(len(shard.games) for shard in self.fitted)

    @property
    def held_out_count(self) -> int:
        return sum(len(shard.games) for shard in self.held_out)

    def add(self, origin: str, games: pa.Table, plies: pa.Table, *, older: bool = False) -> None:
        """A game counts once, however many sources have it. No older game is held out."""
        ids = set(games["game_id"].to_pylist()) - self._ids
        shuffled = sorted(ids, key=lambda game_id: digest([self._seed, game_id], 16))
        held_out = 0 if older else round(len(ids) * _HELD_OUT_SHARE)
        whole = Shard(games, plies, len(self._origins), older)
        self.held_out += _shards(whole, shuffled[:held_out])
        self.fitted += _shards(whole, shuffled[held_out:])
        self._ids |= ids
        self._origins.append(origin)

    def check(self) -> None:
        count = self.held_out_count + sum(len(s.games) for s in self.fitted if not s.older)
        if count < _LEAST_GAMES or not self.held_out:
            raise PlymillError(
                f"Tuning needs at least {_LEAST_GAMES} games with evals, and there are {count}. "
                f"Give it {_ADVISED_GAMES} or more."
            )
        if count < _ADVISED_GAMES:
            log.warning(
                "There are only %d games. With fewer than %d, the shipped model may do better.",
                *(count, _ADVISED_GAMES),
            )


def in_turn(shards: list[Shard]) -> list[Shard]:
    """Order shards so that the first few have every recent source, and older ones come last."""
    recent = (shard for shard in shards if not shard.older)
    sources = [list(own) for _, own in itertools.groupby(recent, lambda shard: shard.source)]
    mixed = filter(None, itertools.chain(*itertools.zip_longest(*sources)))
    return [*mixed, *(shard for shard in shards if shard.older)]


def _shards(whole: Shard, ids: list[str]) -> Iterator[Shard]:
    for first in range(0, len(ids), _SHARD_GAMES):
        wanted = pc.field("game_id").isin(ids[first : first + _SHARD_GAMES])
        yield Shard(
            whole.games.filter(wanted), whole.plies.filter(wanted), whole.source, whole.older
        )
