"""The games that `plymill tune` learns from, and those that it holds out."""

import itertools
import logging
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from plymill.api.grading import grade
from plymill.api.querying import connected, open_scope
from plymill.base.errors import PlymillError
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.analysis import digest
from plymill.schemas.tables import GAMES, PLIES, conform
from plymill.workers.tuning.examples import Shard

_HELD_OUT_SHARE = 1 / 8
_SHARD_GAMES = 20
_LEAST_GAMES, _ADVISED_GAMES = 16, 500
# Shorter games hold no move with an eval on both sides.
_GAMES = "FROM games WHERE ply_count > 1 ORDER BY md5($seed || game_id) LIMIT $limit"
_PLIES = "FROM plies SEMI JOIN chosen USING (game_id) ORDER BY md5($seed || game_id), ply"

log = logging.getLogger(__name__)


def games_of_dumps(dump: str, scratch: Path, limit: int) -> tuple[str, pa.Table, pa.Table]:
    """A name for the dump, and the rows of its first games that have evals."""
    summary = grade(dump, scratch, evals="embedded", limit=limit, jobs=1)
    names = ", ".join(each.name for each in Lake.open(scratch).state.runs[summary.run].dumps)
    if not summary.graded + summary.already_in_lake:
        raise PlymillError(
            f"No game of {names} has [%eval] comments. Name a dump that has some, or grade games "
            "with --preset deep and name that analysis with --reference."
        )
    return names, *_rows(scratch, None, summary.run, limit, seed=0)


def games_of_lake(
    lake: str, analysis: str, limit: int, seed: int
) -> tuple[str, pa.Table, pa.Table]:
    """The analysis's full name, and the rows of a random choice of its games."""
    name = Lake.open(lake).state.find_analysis(analysis).name
    return name, *_rows(lake, name, None, limit, seed)


def _rows(
    lake: str | Path, analysis: str | None, run: str | None, limit: int, seed: int
) -> tuple[pa.Table, pa.Table]:
    with connected(open_scope(lake, analysis, run=run)) as database:
        games = database.sql(_GAMES, params={"seed": str(seed), "limit": limit}).to_arrow_table()
        database.register("chosen", games)
        plies = database.sql(_PLIES, params={"seed": str(seed)}).to_arrow_table()
    return conform(games, GAMES), conform(plies, PLIES)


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

    def some(self, most: int | None) -> list[Shard]:
        """All shards to fit, or `most` recent ones, from each source in turn."""
        if most is None:
            return self.fitted
        recent = (shard for shard in self.fitted if not shard.older)
        sources = [list(own) for _, own in itertools.groupby(recent, lambda shard: shard.source)]
        in_turn = itertools.chain(*itertools.zip_longest(*sources))
        return list(filter(None, in_turn))[:most]

    def check(self) -> None:
        count = self.held_out_count + sum(len(s.games) for s in self.fitted if not s.older)
        if count < _LEAST_GAMES or not self.held_out:
            raise PlymillError(
                f"Tuning needs at least {_LEAST_GAMES} games with evals, and there are {count}. "
                f"Give it {_ADVISED_GAMES} or more."
            )
        if count < _ADVISED_GAMES:
            log.warning(
                "%d games are few: below about %d, the hand-written rules may do better.",
                *(count, _ADVISED_GAMES),
            )


def _shards(whole: Shard, ids: list[str]) -> Iterator[Shard]:
    for first in range(0, len(ids), _SHARD_GAMES):
        wanted = pc.field("game_id").isin(ids[first : first + _SHARD_GAMES])
        yield Shard(
            whole.games.filter(wanted), whole.plies.filter(wanted), whole.source, whole.older
        )
