"""A game played through once: what to send the engine, and what a model knows without it."""

import itertools

import chess
import numpy as np
from numpy.typing import NDArray

from plymill.workers.engine.search import UciPosition
from plymill.workers.model.network import Floats
from plymill.workers.passes.game import GameMoves

# Reading a long list of moves costs Stockfish as much as a hundred nodes. No position before a
# capture or a pawn move can recur, so the list may start there. A FEN costs us about as much as
# this many moves cost the engine.
_PLIES_BETWEEN_FENS = 8
_WORTHS = (1, 3, 5, 9)  # of pawns, minor pieces, rooks and queens
_SQUARES = dict(zip(chess.SQUARE_NAMES, chess.BB_SQUARES, strict=True))


class ReplayedGame:
    def __init__(self, game: GameMoves) -> None:
        self.game = game
        self.positions: list[UciPosition] = []
        self._men: list[tuple[int, ...]] = []  # bitboards: four by worth, kings, then the sides
        fen, start = game.start_fen, 0
        for index, board in enumerate(game.boards()):
            if index - start >= _PLIES_BETWEEN_FENS and not board.halfmove_clock:
                fen, start = board.fen(), index
            self.positions.append(UciPosition(fen, game.moves[start:index]))
            minors, sides = board.knights | board.bishops, board.occupied_co
            mover, waiter = sides[board.turn], sides[not board.turn]
            self._men.append(
                (board.pawns, minors, board.rooks, board.queens, board.kings, mover, waiter)
            )
        self.final = game.final_score(board)
        moves = (*game.moves, "", "")
        self.next_moves = list(itertools.pairwise(moves))
        self.searchable = np.ones(len(self.positions), bool)
        self.searchable[list(game.forced)] = False
        self.searchable[-1] = self.final is None
        men = np.array(self._men, np.uint64)
        self.material = np.bitwise_count(men[:, :4]) * 1.0 @ _WORTHS / 39 - 1  # 1 at the start
        self.facts = self._facts(men)

    def worth_of_capture(self, index: int, move: str) -> int:
        """In pawns. En passant does not count."""
        men = self._men[index]
        if target := _SQUARES[move[2:4]] & men[-1]:
            return next((w for w, kind in zip(_WORTHS, men, strict=False) if kind & target), 0)
        return 0

    def _facts(self, men: NDArray[np.uint64]) -> Floats:
        """A row for each position, about it and the move played from it."""
        game, count = self.game, len(self.positions)
        origin, target = (
            np.array([*(_SQUARES[move[part]] for move in game.moves), 0], np.uint64)
            for part in (slice(0, 2), slice(2, 4))
        )
        own, other = (np.bitwise_count(men[:, :4] & men[:, [side]]) * 1.0 for side in (-2, -1))
        captured = (men[:, :4] & (target & men[:, -1])[:, None] > 0) @ _WORTHS
        balance = (own - other) @ _WORTHS
        checks = np.array([False, *game.checks, False])
        ply = np.arange(count)
        columns = (
            *(captured > 0, captured / 5, target == np.roll(target, 1)),
            men[:, [0, 3, 4]] & origin[:, None] > 0,  # a pawn, queen or king moves
            *(checks[1:], checks[:-1]),
            *(balance / (np.abs(balance) + 4), self.material),
            *((own + other)[:, 0] / 8 - 1, (own + other)[:, 3].clip(0, 3) - 1),
            np.array([*game.legal_moves, 25]) / 20 - 1.3,
            ~self.searchable,
            # One move weighs more in the grade of a short game.
            *(8 / (ply + 8), ply == count - 1, np.full(count, 70 / (count + 30) - 0.7)),
        )
        return np.column_stack(columns)
