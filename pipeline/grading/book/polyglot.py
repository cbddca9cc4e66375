"""The Polyglot book format: 16-byte entries, sorted by a hash of the position."""

from collections.abc import Mapping

import chess
import chess.polyglot
import numpy as np

ENTRY = np.dtype([("key", ">u8"), ("move", ">u2"), ("weight", ">u2"), ("learn", ">u4")])
_MAX_WEIGHT = 0xFFFF

# A position's hash and a move from it, both as the format encodes them.
BookMove = tuple[int, int]


def book_move(board: chess.Board, move: chess.Move) -> BookMove:
    target = move.to_square
    if board.is_castling(move):  # written as king takes rook
        rook_file = 7 if board.is_kingside_castling(move) else 0
        target = chess.square(rook_file, chess.square_rank(move.from_square))
    promotion = move.promotion - 1 if move.promotion else 0
    return chess.polyglot.zobrist_hash(board), target | move.from_square << 6 | promotion << 12


def decode_move(board: chess.Board, code: int) -> chess.Move | None:
    """Return the move that a Polyglot code stands for.

    It is None if the move is not legal there, as after a collision of hashes.
    """
    promotion = code >> 12 & 7
    if promotion > 4:
        return None
    move = chess.Move(code >> 6 & 63, code & 63, promotion + 1 if promotion else None)
    try:
        return board.parse_uci(move.uci()) or None
    except ValueError:
        return None


def encode_book(weights: Mapping[BookMove, int]) -> bytes:
    scale = min(1.0, _MAX_WEIGHT / max(weights.values(), default=1))
    entries = [(key, move, max(1, int(n * scale)), 0) for (key, move), n in weights.items()]
    entries.sort(key=lambda entry: (entry[0], -entry[2], entry[1]))
    return np.array(entries, ENTRY).tobytes()
