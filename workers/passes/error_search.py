"""Searching errors one by one. The layers `lines` and `causes` both do it through this module."""

import functools
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import chess
import pyarrow as pa

from plymill.schemas.analysis import EngineIdentity
from plymill.workers.engine.search import UciPosition
from plymill.workers.engine.uci import Engine
from plymill.workers.passes.checked_engine import CheckedEngine, CrashesEngine
from plymill.workers.passes.game import games_of

Result = TypeVar("Result")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Error:
    """A move to search. `board` and `position` are both the position before it."""

    row: dict[str, Any]
    board: chess.Board
    position: UciPosition


@dataclass(frozen=True)
class ErrorSearch:
    """An engine that is reset before each error, so that no result depends on another."""

    engine: Engine
    identity: EngineIdentity
    hash_megabytes: int

    def each(
        self, games: pa.Table, plies: pa.Table, errors: pa.Table, search: Callable[[Error], Result]
    ) -> Iterator[tuple[Error, Result | None]]:
        """Run `search` on each of `errors`, which are rows of `plies` in their order.

        The result is None for an error that crashes the engine.
        """
        checked = CheckedEngine(self.engine, self.identity)
        for error in _with_positions(games, plies, errors):
            game_id, ply = error.row["game_id"], error.row["ply"]
            found = checked.attempt(game_id, functools.partial(self._afresh, search, error))
            if isinstance(found, CrashesEngine):
                _log.warning("Ply %d of %s gets no lines. %s", ply, game_id, found.detail)
                yield error, None
            else:
                yield error, found

    def _afresh(self, search: Callable[[Error], Result], error: Error) -> Result:
        self.engine.new_game(hash_megabytes=self.hash_megabytes, chess960=error.board.chess960)
        return search(error)


def _with_positions(games: pa.Table, plies: pa.Table, errors: pa.Table) -> Iterator[Error]:
    by_game = defaultdict[str, list[dict[str, Any]]](list)
    for row in errors.to_pylist():
        by_game[row["game_id"]].append(row)
    for game in games_of(games, plies):
        board = chess.Board(game.start_fen, chess960=game.chess960)
        for row in by_game.get(game.id, ()):
            position = game.position(row["ply"] - 1)
            for move in position.moves[len(board.move_stack) :]:
                board.push(chess.Move.from_uci(move))
            yield Error(row, board.copy(), position)
