"""Making the `board` values of positions that are held as arrays."""

import functools
from dataclasses import dataclass

import chess
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from plymill.pipeline.pgn.lines import Bitboards, Integers
from plymill.schemas.boards import BITBOARDS, BOARD

NO_SQUARE = -1
KINGSIDE, QUEENSIDE = 1, 2

# The columns of `BoardArrays.state`. Castling rights are in Polyglot's order, which is a FEN's.
ROOKS, CASTLED = slice(0, 4), slice(4, 6)
EN_PASSANT, HALFMOVE_CLOCK, PLIES_PLAYED = 6, 7, 8
STATE_COLUMNS = 9

_TURNS = pa.array(["w", "b"])
_SIDES = pa.array([None, "kingside", "queenside"])
_SQUARES = pa.array(["-", *chess.SQUARE_NAMES])
_WHITE_ROOKS, _BLACK_ROOKS = map(list(BITBOARDS).index, "Rr")
# For each castling right and the square of its rook: the squares between that rook and the edge.
_FURTHER_OUT = np.array(
    [
        [
            sum(
                1 << other for other in range(64) if other >> 3 == rook >> 3 and is_out(other, rook)
            )
            for rook in range(64)
        ]
        for is_out in (int.__gt__, int.__lt__) * 2
    ],
    np.uint64,
)


@dataclass(frozen=True)
class BoardArrays:
    """A row for each position."""

    bitboards: Bitboards  # a column for each of BITBOARDS
    # The square of each castling right's rook, the side on which each colour has castled, the
    # square where a pawn stands ready to take en passant, the halfmove clock, and plies played.
    state: NDArray[np.int32]


def state_of(board: chess.Board) -> list[int]:
    """Give the row of `BoardArrays.state` for the position in which a game starts."""
    rooks = [NO_SQUARE] * 4
    for rook in chess.SquareSet(board.clean_castling_rights()):
        color = chess.BLACK if rook >= chess.A8 else chess.WHITE
        kingside = 2 if color == chess.BLACK else 0
        is_queenside = rook < (board.king(color) or 0)
        rooks[kingside + 1 if is_queenside else kingside] = rook
    return [*rooks, 0, 0, board.ep_square or NO_SQUARE, board.halfmove_clock, board.ply()]


def board_values(boards: BoardArrays) -> pa.StructArray:
    """Convert the arrays to values of the type BOARD."""
    state = boards.state
    fields = [
        *boards.bitboards.T,
        _TURNS.take(state[:, PLIES_PLAYED] % 2),
        _castling_rights(boards),
        _SQUARES.take(_legal_en_passant(boards) + 1),
        state[:, HALFMOVE_CLOCK],
        state[:, PLIES_PLAYED] // 2 + 1,
        *map(_SIDES.take, state[:, CASTLED].T),
    ]
    return pa.StructArray.from_arrays(fields, fields=list(BOARD))


def _castling_rights(boards: BoardArrays) -> pa.Array:
    """Write X-FEN, which names a rook's file only if another rook stands further out."""
    codes = np.zeros(len(boards.state), np.int64)  # with a byte for the letter of each right
    for right, squares in enumerate(boards.state[:, ROOKS].T):
        rooks, first_file = (_WHITE_ROOKS, "A") if right < 2 else (_BLACK_ROOKS, "a")
        is_inner = boards.bitboards[:, rooks] & _FURTHER_OUT[right, squares] != 0
        letters = np.where(is_inner, ord(first_file) + (squares & 7), ord("KQkq"[right]))
        codes = codes << 8 | letters * (squares != NO_SQUARE)
    encoded = pa.array(codes).dictionary_encode()
    texts = (code.to_bytes(4).replace(b"\0", b"") for code in encoded.dictionary.to_pylist())
    return pa.array([text.decode() or "-" for text in texts], pa.string()).take(encoded.indices)


def _legal_en_passant(boards: BoardArrays) -> Integers:
    """Few plies have a pawn that stands ready, so python-chess decides whether it may take."""
    squares = boards.state[:, EN_PASSANT].astype(np.int64)
    for row in np.flatnonzero(squares != NO_SQUARE):
        if not _may_take(tuple(boards.bitboards[row].tolist()), int(squares[row])):
            squares[row] = NO_SQUARE
    return squares


@functools.lru_cache(maxsize=4096)  # openings repeat
def _may_take(bitboards: tuple[int, ...], en_passant: int) -> bool:
    board = chess.Board.empty()
    white, black = bitboards[:6], bitboards[6:]
    pieces = map(int.__or__, white, black)
    board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings = pieces
    board.occupied_co[chess.WHITE], board.occupied_co[chess.BLACK] = sum(white), sum(black)
    board.occupied = sum(bitboards)
    board.turn, board.ep_square = en_passant >= chess.A6, en_passant
    return board.has_legal_en_passant()
