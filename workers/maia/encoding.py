"""Positions as lc0's input planes, and moves as indices into its policy.

Everything is seen from the side to move: for Black the ranks are reversed and the files are not.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import chess
import numpy as np

from plymill.workers.maia.weightfile import INPUT_PLANES, Floats

_HISTORY = 8
_PLANES_PER_STEP = 13  # our six kinds of pieces, theirs, and whether the position is a repetition
_AS_BLACK = [*range(6, 12), *range(6), 12]
_CASTLING, _BLACK_TO_MOVE, _HALFMOVE_CLOCK, _ONES = 104, 108, 109, 111

_DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
_KNIGHT_MOVES = ((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))
_STEPS = [(files * n, ranks * n) for files, ranks in _DIRECTIONS for n in range(1, 8)]
_PLANE_OF_STEP = {step: plane for plane, step in enumerate([*_STEPS, *_KNIGHT_MOVES])}
# A promotion to a knight has no plane of its own: it counts as the plain pawn move.
_PROMOTIONS = {chess.ROOK: 0, chess.BISHOP: 1, chess.QUEEN: 2}


@dataclass(frozen=True)
class Encoded:
    planes: Floats
    moves: list[str]  # the legal ones, in UCI notation
    policy_indices: list[int]  # where each move's logit is in the network's output


def encode_game(start_fen: str, moves: Sequence[str], wanted: Collection[int]) -> Iterator[Encoded]:
    """The positions of a standard game after each `wanted` number of plies, in order."""
    board = chess.Board(start_fen)
    history: list[list[int]] = []
    seen: set[tuple[int | None, ...]] = set()
    for played in range(max(wanted, default=-1) + 1):
        if played:
            board.push(chess.Move.from_uci(moves[played - 1]))
        pieces = [
            board.pieces_mask(kind, side) for side in chess.COLORS for kind in chess.PIECE_TYPES
        ]
        # lc0 tells positions apart by en passant even when the capturing pawn is pinned.
        en_passant = board.ep_square if board.has_pseudo_legal_en_passant() else None
        key = (*pieces, board.turn, board.clean_castling_rights(), en_passant)
        history.append([*pieces, chess.BB_ALL if key in seen else 0])
        seen.add(key)
        if played in wanted:
            legal = list(board.legal_moves)
            indices = [_policy_index(board, move) for move in legal]
            yield Encoded(_planes(board, history), [move.uci() for move in legal], indices)


def _planes(board: chess.Board, history: list[list[int]]) -> Floats:
    latest_first = history[-_HISTORY:][::-1]
    masks = np.array(latest_first, "<u8")
    if board.turn == chess.BLACK:
        masks = masks[:, _AS_BLACK].byteswap()
    planes = np.zeros((INPUT_PLANES, 8, 8), np.float32)
    bits = np.unpackbits(np.frombuffer(masks.tobytes(), np.uint8), bitorder="little")
    planes[: _PLANES_PER_STEP * len(masks)] = bits.reshape(-1, 8, 8)
    for offset, side in ((0, board.turn), (2, not board.turn)):
        planes[_CASTLING + offset] = board.has_queenside_castling_rights(side)
        planes[_CASTLING + offset + 1] = board.has_kingside_castling_rights(side)
    planes[_BLACK_TO_MOVE] = board.turn == chess.BLACK
    planes[_HALFMOVE_CLOCK] = board.halfmove_clock  # the weights hold its scale
    planes[_ONES] = 1
    return planes


def _policy_index(board: chess.Board, move: chess.Move) -> int:
    flip = 0 if board.turn == chess.WHITE else 56  # XOR with 56 reverses a square's rank
    origin, target = move.from_square ^ flip, move.to_square ^ flip
    if origin == chess.E1 and board.is_castling(move):  # the king goes to its rook's square
        target = chess.H1 if target > origin else chess.A1
    files, ranks = target % 8 - origin % 8, target // 8 - origin // 8
    if move.promotion in _PROMOTIONS:
        return 64 * (64 + 3 * (files + 1) + _PROMOTIONS[move.promotion]) + origin
    return 64 * _PLANE_OF_STEP[files, ranks] + origin
