"""Canonical SAN for many moves at once, from the boards around them."""

import functools
from dataclasses import dataclass

import chess
import numpy as np
import pyarrow as pa

from plymill.pipeline.pgn.lines import Bitboards, Integers, Mask, Octets

# A board is 64 codes from a1 to h8: 0 if empty, else python-chess's piece type, plus 6 for Black.
BLACK = 6

_NOT_A, _NOT_H = (
    np.uint64(chess.BB_ALL ^ chess.BB_FILE_A),
    np.uint64(chess.BB_ALL ^ chess.BB_FILE_H),
)
_ALL = np.uint64(chess.BB_ALL)
# A step in square numbers, and the squares that it can reach without leaving the board's side.
_STRAIGHT = ((8, _ALL), (-8, _ALL), (1, _NOT_A), (-1, _NOT_H))
_DIAGONAL = ((9, _NOT_A), (-7, _NOT_A), (7, _NOT_H), (-9, _NOT_H))
_KNIGHT_ATTACKS = np.array(chess.BB_KNIGHT_ATTACKS, np.uint64)
_PAWN_ATTACKS = np.array([chess.BB_PAWN_ATTACKS[color] for color in (False, True)], np.uint64)


@dataclass(frozen=True)
class Men:
    """Bitboards, one per position."""

    white: Bitboards
    black: Bitboards
    by_type: dict[chess.PieceType, Bitboards]


@dataclass(frozen=True)
class Moves:
    positions: Integers  # the index of the position before each
    origins: Octets
    targets: Octets


def men_of(boards: Octets) -> Men:
    def where(squares: Mask) -> Bitboards:
        return np.packbits(squares.ravel(), bitorder="little").view("<u8")

    is_black = boards > BLACK
    types = boards - is_black.view(np.uint8) * np.uint8(BLACK)
    black = where(is_black)
    by_type = {piece: where(types == piece) for piece in chess.PIECE_TYPES}
    return Men(where(boards > 0) ^ black, black, by_type)


def in_check(men: Men, white_to_move: Mask) -> Mask:
    occupied = men.white | men.black
    own = np.where(white_to_move, men.white, men.black)
    king = own & men.by_type[chess.KING]
    square = np.bitwise_count(king - np.uint64(1))
    queens = men.by_type[chess.QUEEN]
    attackers = _KNIGHT_ATTACKS[square] & men.by_type[chess.KNIGHT]
    attackers |= _PAWN_ATTACKS[white_to_move.view(np.uint8), square] & men.by_type[chess.PAWN]
    attackers |= _rays(king, ~occupied, _STRAIGHT) & (men.by_type[chess.ROOK] | queens)
    attackers |= _rays(king, ~occupied, _DIAGONAL) & (men.by_type[chess.BISHOP] | queens)
    checked: Mask = attackers & ~own != 0
    return checked


def _rays(start: Bitboards, empty: Bitboards, ways: tuple[tuple[int, np.uint64], ...]) -> Bitboards:
    """The squares that a sliding piece reaches, by Kogge-Stone fills."""

    def shifted(bitboards: Bitboards, step: int) -> Bitboards:
        return bitboards << np.uint64(step) if step > 0 else bitboards >> np.uint64(-step)

    reached = np.zeros_like(start)
    for step, inside in ways:
        filled, clear = start, empty & inside
        for stride in (step, 2 * step, 4 * step):
            filled = filled | clear & shifted(filled, stride)
            clear = clear & shifted(clear, stride)
        reached |= shifted(filled, step) & inside
    return reached


def canonical_san(
    boards: Octets, played: Moves, promotions: Integers, others: Moves, marks: Integers
) -> pa.Array:
    """The SAN of each played move.

    `others` are the other legal moves to the same squares. `marks` is 1 for check and 2 for mate.
    """
    piece = boards[played.positions, played.origins]
    origins = played.origins.astype(np.int64)
    move = np.searchsorted(played.positions, others.positions)
    alike = boards[others.positions, others.origins] == piece[move]
    move, other_origins = move[alike], others.origins[alike]
    same_file = other_origins & 7 == origins[move] & 7
    same_rank = other_origins >> 3 == origins[move] >> 3
    ambiguous, shares_file, shares_rank = np.zeros((3, len(origins)), bool)
    ambiguous[move], shares_file[move[same_file]], shares_rank[move[same_rank]] = True, True, True

    kind = (piece.astype(np.int64) - 1) % BLACK + 1
    pawn = kind == chess.PAWN
    files_crossed = np.abs((origins & 7) - (played.targets & 7))
    capture = np.where(pawn, files_crossed > 0, boards[played.positions, played.targets] > 0)
    names_file = np.where(pawn, capture, ambiguous & (shares_rank | ~shares_file))
    parts = (
        np.where((kind == chess.KING) & (files_crossed > 1), 0, kind),
        np.where(names_file, (origins & 7) + 1, 0),
        np.where(shares_file & ~pawn, (origins >> 3) + 1, 0),
        capture,
        played.targets,
        promotions,
        marks,
    )
    encoded = pa.array(np.ravel_multi_index(parts, _PART_SIZES)).dictionary_encode()
    spellings = pa.array(map(_spell, encoded.dictionary.to_pylist()), pa.string())
    return spellings.take(encoded.indices)


_PART_SIZES = (7, 9, 9, 2, 64, 6, 3)


@functools.cache
def _spell(key: int) -> str:
    parts = []
    for size in reversed(_PART_SIZES):
        key, part = divmod(key, size)
        parts.append(part)
    mark, promotion, target, capture, rank, file, kind = parts
    suffix = ("", "+", "#")[mark]
    if not kind:
        return ("O-O" if chess.square_file(target) > 4 else "O-O-O") + suffix
    return "".join(
        (
            "" if kind == chess.PAWN else chess.piece_symbol(kind).upper(),
            chess.FILE_NAMES[file - 1] if file else "",
            chess.RANK_NAMES[rank - 1] if rank else "",
            "x" if capture else "",
            chess.SQUARE_NAMES[target],
            f"={chess.piece_symbol(promotion).upper()}" if promotion else "",
            suffix,
        )
    )
