"""The two lines that explain an error: what the move allows, and what a better move gives.

A short search finds the right first move far more often than the right line. So each ply of a line
is searched again, until nothing is being captured.
"""

from dataclasses import dataclass

import chess

from plymill.pipeline.grading.causes.cause import (
    CLEAR_GAP_CP,
    MATE_CP,
    MATERIAL_GAP_CP,
    Outcome,
    cause_of,
    is_mate,
)
from plymill.pipeline.grading.causes.material import Variation, is_forcing, won_by_exchange
from plymill.schemas.layers import CausesSettings
from plymill.workers.engine.search import Limit, Line, UciPosition, WhiteScore
from plymill.workers.engine.uci import Engine
from plymill.workers.passes.error_search import Error

# A line has three moves of the side that attacks, and goes on while its moves are forcing.
_LEAST_PLIES, _MOST_PLIES, _MOST_PLIES_TO_MATE = 5, 12, 24
# Lines that are followed a second time get this many times the nodes for each ply.
_CHECKING_FACTOR = 3


@dataclass(frozen=True)
class _Found:
    """A move from the position before the error, with the engine's line and score after it."""

    moves: tuple[str, ...]
    score: int  # as in `Outcome`


class ErrorLines:
    """The searches of one error. The engine keeps its hash table between them."""

    def __init__(self, engine: Engine, settings: CausesSettings, error: Error) -> None:
        self._engine, self._settings, self._error = engine, settings, error
        self._sign = 1 if error.board.turn == chess.WHITE else -1

    def outcomes(self) -> tuple[Outcome, Outcome | None]:
        """Give the outcome of the move played, and that of a better move if one is found."""
        row = self._error.row
        suggested = row["best_uci"] if row["best_uci"] != row["uci"] else None
        *rungs, deepest = self._settings.nodes[: -1 if row["judgement"] == "inaccuracy" else None]
        step_nodes = self._settings.step_nodes
        for nodes in rungs:
            played, better = self._pair(suggested, nodes)
            if not self._shows_the_error(played, better):
                suggested = None
                continue
            outcomes = self._outcomes(played, better, step_nodes)
            is_steady = all(outcome and outcome.is_steady for outcome in outcomes)
            is_checked = step_nodes > self._settings.step_nodes
            if is_steady and (is_checked or not cause_of(*outcomes).needs_check):
                return outcomes
            step_nodes = _CHECKING_FACTOR * self._settings.step_nodes
        return self._outcomes(*self._pair(suggested, deepest), step_nodes)

    def _pair(self, suggested: str | None, nodes: int) -> tuple[_Found, _Found]:
        """Search the move played, and then the suggested move or else all moves."""
        played = self._after(self._error.row["uci"], nodes)
        return played, self._after(suggested, nodes) if suggested else self._best(nodes)

    def _outcomes(
        self, played: _Found, better: _Found, nodes: int
    ) -> tuple[Outcome, Outcome | None]:
        if better.moves[0] == played.moves[0]:
            return self._unwalked(played), None
        if better.score - played.score < MATERIAL_GAP_CP:
            return self._unwalked(played), self._unwalked(better)
        return self._walked(played, _LEAST_PLIES + 1, nodes), self._walked(
            better, _LEAST_PLIES, nodes
        )

    def _shows_the_error(self, played: _Found, better: _Found) -> bool:
        """Tell whether the searches see what the analysis saw, including its mates."""
        row = self._error.row
        if better.moves[0] == row["uci"] or better.score - played.score < CLEAR_GAP_CP:
            return False
        mated_in, mates_in = -self._sign * (row["eval_mate"] or 0), row["mover_mate_before"] or 0
        return not (mated_in > 0 and played.score > mated_in - MATE_CP) and not (
            mates_in > 0 and better.score < MATE_CP - mates_in
        )

    def _best(self, nodes: int) -> _Found:
        line = self._search((), nodes)
        return _Found(line.moves, self._for_mover(line.score, 0))

    def _after(self, move: str, nodes: int) -> _Found:
        board = self._error.board.copy(stack=False)
        board.push(chess.Move.from_uci(move))
        if board.is_game_over():
            return _Found((move,), MATE_CP - 1 if board.is_checkmate() else 0)
        line = self._search((move,), nodes)
        return _Found((move, *line.moves), self._for_mover(line.score, 1))

    def _search(self, moves: tuple[str, ...], nodes: int) -> Line:
        before = self._error.position
        position = UciPosition(before.start_fen, before.moves + moves)
        return self._engine.search(position, Limit(nodes=nodes)).best

    def _for_mover(self, score: WhiteScore, plies: int) -> int:
        """Turn the score that was found some plies into a line into the score of its first move."""
        if score.mate is None:
            return self._sign * (score.cp or 0)
        if self._sign * score.mate > 0:
            return MATE_CP - abs(score.mate) - (plies + 1) // 2
        return abs(score.mate) + plies // 2 - MATE_CP

    def _variation(self, moves: tuple[str, ...]) -> Variation:
        return Variation.of(self._error.board, [chess.Move.from_uci(move) for move in moves])

    def _unwalked(self, found: _Found) -> Outcome:
        return Outcome(self._variation(found.moves[:_LEAST_PLIES]), found.score, found.score)

    def _walked(self, found: _Found, least_plies: int, nodes: int) -> Outcome:
        """Follow a line, with a new search for each move that no search has started from."""
        whole = self._variation(found.moves)
        if whole.boards[-1].is_checkmate() and is_mate(found.score):
            return Outcome(whole, found.score, found.score)
        board, score = self._error.board.copy(), found.score
        moves: tuple[str, ...] = ()
        ahead = found.moves
        least_plies = _MOST_PLIES_TO_MATE if is_mate(found.score) else least_plies
        while _goes_on(board, len(moves), ahead, least_plies):
            if moves and board.legal_moves.count() == 1:
                only = next(iter(board.legal_moves)).uci()
                ahead = ahead if ahead[:1] == (only,) else (only,)
            elif len(moves) > 1 or not ahead:
                line = self._search(moves, nodes)
                ahead, score = line.moves, self._for_mover(line.score, len(moves))
                if not _goes_on(board, len(moves), ahead, least_plies):
                    break
            board.push(chess.Move.from_uci(ahead[0]))
            moves, ahead = (*moves, ahead[0]), ahead[1:]
            if found.score == score == 0 and board.is_repetition(2 if len(moves) > 4 else 3):
                return Outcome(self._variation(moves), 0, 0, repeats=True)
        return Outcome(self._variation(moves), found.score, score)


def _goes_on(board: chess.Board, plies: int, ahead: tuple[str, ...], least_plies: int) -> bool:
    """Tell whether a line needs another ply. `ahead` has the moves that the engine expects."""
    if plies and board.is_game_over():
        return False
    if plies < least_plies:
        return True
    # A line that ended in the middle of an exchange would give a false count of material.
    if board.halfmove_clock == 0 and won_by_exchange(board, board.peek().to_square):
        return True
    line = Variation.of(board, [chess.Move.from_uci(move) for move in ahead[:2]])
    return plies < _MOST_PLIES and (not ahead or any(map(is_forcing, line.boards, line.moves)))
