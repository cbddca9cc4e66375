"""A game played through once: what to send the engine, and what a model knows without it."""

import itertools

import chess
import numpy as np
from numpy.typing import NDArray

from plymill.workers.engine.search import UciPosition
from plymill.workers.model.inputs import BoardInputs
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
            mover, opponent = sides[board.turn], sides[not board.turn]
            self._men.append(
                (board.pawns, minors, board.rooks, board.queens, board.kings, mover, opponent)
            )
        self.final = game.final_score(board)
        moves = (*game.moves, "", "")
        self.next_moves = list(itertools.pairwise(moves))
        self.searchable = np.ones(len(self.positions), bool)
        self.searchable[list(game.forced)] = False
        self.searchable[-1] = self.final is None
        men = np.array(self._men, np.uint64)
        self.material = np.bitwise_count(men[:, :4]) * 1.0 @ _WORTHS / 39 - 1  # 1 at the start
        self.board_inputs = self._board_inputs(men)

    def worth_of_capture(self, index: int, move: str) -> int:
        """Return the worth in pawns of what a move captures. En passant does not count."""
        men = self._men[index]
        if target := _SQUARES[move[2:4]] & men[-1]:
            return next((w for w, kind in zip(_WORTHS, men, strict=False) if kind & target), 0)
        return 0

    def _board_inputs(self, men: NDArray[np.uint64]) -> BoardInputs:
        game, count = self.game, len(self.positions)
        # No move is played from the last position.
        origin = np.array([*(_SQUARES[move[:2]] for move in game.moves), 0], np.uint64)
        target = np.array([*(_SQUARES[move[2:4]] for move in game.moves), 0], np.uint64)
        pawns, _, _, queens, kings, mover, opponent = men.T
        by_worth = men[:, :4]
        own = np.bitwise_count(by_worth & mover[:, None]) * 1.0
        other = np.bitwise_count(by_worth & opponent[:, None]) * 1.0
        pawn_count, _, _, queen_count = (own + other).T
        captured = ((by_worth & (target & opponent)[:, None]) > 0) @ _WORTHS
        balance = (own - other) @ _WORTHS
        checks = np.array([False, *game.checks, False])
        ply = np.arange(count)
        return BoardInputs(
            is_capture=captured > 0,
            capture_worth=captured / 5,
            same_target_as_last_move=target == np.roll(target, 1),
            is_pawn_move=(pawns & origin) > 0,
            is_queen_move=(queens & origin) > 0,
            is_king_move=(kings & origin) > 0,
            gives_check=checks[1:],
            is_in_check=checks[:-1],
            material_balance=balance / (np.abs(balance) + 4),
            material=self.material,
            pawns=pawn_count / 8 - 1,
            queens=queen_count.clip(0, 3) - 1,
            legal_moves=np.array([*game.legal_moves, 25]) / 20 - 1.3,
            is_not_searched=~self.searchable,
            nearness_to_start=8 / (ply + 8),
            is_last_position=ply == count - 1,
            game_shortness=np.full(count, 70 / (count + 30) - 0.7),
        )
