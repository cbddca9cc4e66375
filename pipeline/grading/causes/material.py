"""Counting material on a board and along a line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import chess

# The usual values in pawns. The king is worth more than everything else together.
VALUES = {
    chess.PAWN: 1,
    chess.KNIGHT: 3,
    chess.BISHOP: 3,
    chess.ROOK: 5,
    chess.QUEEN: 9,
    chess.KING: 100,
}


def value_at(board: chess.Board, square: chess.Square) -> int:
    """Give the value of what stands on a square, which is 0 if it is empty."""
    kind = board.piece_type_at(square)
    return VALUES[kind] if kind else 0


def captured_by(board: chess.Board, move: chess.Move) -> chess.PieceType | None:
    if board.is_en_passant(move):
        return chess.PAWN
    return board.piece_type_at(move.to_square) if board.is_capture(move) else None


def points_of(board: chess.Board, move: chess.Move) -> int:
    """Give the material that a move captures, and that it gains by promotion."""
    taken = captured_by(board, move)
    return (VALUES[taken] if taken else 0) + (VALUES[move.promotion] - 1 if move.promotion else 0)


def is_forcing(board: chess.Board, move: chess.Move) -> bool:
    """Tell whether a move changes the material, gives check or answers one."""
    return bool(points_of(board, move)) or board.is_check() or board.gives_check(move)


def after(board: chess.Board, move: chess.Move) -> chess.Board:
    following = board.copy(stack=False)
    following.push(move)
    return following


def captures_on(board: chess.Board, square: chess.Square) -> list[chess.Move]:
    """List the legal captures of what stands on a square."""
    return list(board.generate_legal_captures(to_mask=chess.BB_SQUARES[square]))


def won_by_exchange(board: chess.Board, square: chess.Square) -> int:
    """Give what the side to move wins if both sides capture on a square for as long as it pays."""
    captures = captures_on(board, square)
    if not captures:
        return 0
    cheapest = min(captures, key=lambda move: value_at(board, move.from_square))
    return max(0, points_of(board, cheapest) - won_by_exchange(after(board, cheapest), square))


@dataclass(frozen=True)
class Gain:
    """A change of the balance of material, in pawns."""

    points: int
    without_pawns: int

    def __sub__(self, other: "Gain") -> "Gain":
        return Gain(self.points - other.points, self.without_pawns - other.without_pawns)


@dataclass(frozen=True)
class Variation:
    """Moves with their positions: `moves[i]` leads from `boards[i]` to `boards[i + 1]`."""

    boards: tuple[chess.Board, ...]
    moves: tuple[chess.Move, ...]

    @classmethod
    def of(cls, board: chess.Board, moves: Sequence[chess.Move]) -> Self:
        boards = [board]
        for move in moves:
            boards.append(after(boards[-1], move))
        return cls(tuple(boards), tuple(moves))

    def __len__(self) -> int:
        return len(self.moves)

    def part(self, start: int, stop: int) -> "Variation":
        return Variation(self.boards[start : stop + 1], self.moves[start:stop])

    def gains(self) -> list[int]:
        """Give, for each of `boards`, the material that the side that moves first has gained."""
        gains = [0]
        for ply, (board, move) in enumerate(zip(self.boards, self.moves, strict=False)):
            gains.append(gains[-1] + (-1) ** ply * points_of(board, move))
        return gains

    def gain(self) -> Gain:
        """Give what the side that moves first has gained at the end."""
        taken, points = self.captures(), self.gains()[-1]
        return Gain(points, points - taken[::2].count(chess.PAWN) + taken[1::2].count(chess.PAWN))

    def captures(self) -> list[chess.PieceType | None]:
        return list(map(captured_by, self.boards, self.moves))

    def answered_points(self) -> int:
        """Give what the move before the line captured, if the line's first move takes back."""
        board = self.boards[0].copy(stack=1)
        if not (board.move_stack and self.moves):
            return 0
        last = board.pop()
        return points_of(board, last) if last.to_square == self.moves[0].to_square else 0

    def san(self) -> list[str]:
        return [board.san(move) for board, move in zip(self.boards, self.moves, strict=False)]
