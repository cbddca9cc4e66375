"""A game as the engine passes see it, and what they find out about each position."""

from collections.abc import Iterator
from dataclasses import dataclass

import chess
import pyarrow as pa

from plymill.workers.engine.search import Position, WhiteScore


@dataclass(frozen=True)
class Game:
    """Position `i` is the one after `i` plies, so `moves[i]` is played from it."""

    id: str
    start_fen: str
    chess960: bool
    moves: tuple[str, ...]
    decisive: bool

    def position(self, index: int) -> Position:
        return Position(self.start_fen, self.moves[:index])

    def final_score(self) -> WhiteScore | None:
        """The last position's score if the rules settle it; engines play on past a draw."""
        board = chess.Board(self.start_fen, chess960=self.chess960)
        for move in self.moves:
            board.push(chess.Move.from_uci(move))
        if board.is_checkmate():
            return WhiteScore(mate=0)
        claimed = not self.decisive and (board.is_repetition() or board.is_fifty_moves())
        return WhiteScore(cp=0) if claimed or board.is_game_over() else None


@dataclass(frozen=True)
class Finding:
    """The last search of a position. One that the rules settle has depth 0 and no best move."""

    score: WhiteScore
    best_move: str | None = None
    depth: int = 0
    nodes: int = 0  # of all its searches


def games_of(games: pa.Table, plies: pa.Table) -> Iterator[Game]:
    """The games of GAMES and PLIES rows, whose plies are grouped in the order of the games."""
    columns = games.select(["game_id", "start_fen", "variant", "result", "ply_count"])
    first = 0
    for row in columns.to_pylist():
        moves = tuple(plies["uci"].slice(first, row["ply_count"]).to_pylist())
        first += row["ply_count"]
        decisive = row["result"] in ("1-0", "0-1")
        yield Game(row["game_id"], row["start_fen"], row["variant"] == "chess960", moves, decisive)
