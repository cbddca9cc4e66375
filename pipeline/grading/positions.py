"""The position after each ply: its board, its hash, its material, and what moved and was captured.

All games advance together, one ply at a time, as arrays. Their moves are known to be legal.
"""

import functools
from dataclasses import dataclass

import chess
import chess.polyglot
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from plymill.pipeline.grading.boards import (
    CASTLED,
    EN_PASSANT,
    HALFMOVE_CLOCK,
    KINGSIDE,
    NO_SQUARE,
    PLIES_PLAYED,
    QUEENSIDE,
    ROOKS,
    STATE_COLUMNS,
    BoardArrays,
    board_values,
    state_of,
)
from plymill.pipeline.pgn.lines import Integers, Mask, starts_of
from plymill.schemas.boards import BITBOARDS
from plymill.schemas.layers import POSITIONS, START_BOARDS
from plymill.schemas.tables import conform, with_columns

# A square holds 0, or python-chess's piece type, plus this for Black.
_BLACK = 6
_KEYS = np.array(chess.polyglot.POLYGLOT_RANDOM_ARRAY, np.uint64)
_CASTLING_KEYS, _EN_PASSANT_KEYS, _TURN_KEY = _KEYS[768:772], _KEYS[772:780], _KEYS[780]
_BY_PIECE = _KEYS[:768].reshape(6, 2, 64)  # Black first
_PIECE_KEYS = np.vstack([np.zeros((1, 64), np.uint64), _BY_PIECE[:, 1], _BY_PIECE[:, 0]])
# Material is a number with four bits for each kind of piece.
_MATERIAL = np.array([0, *(16**kind for kind in range(12))], np.int64)
_NAMES = pa.array(chess.PIECE_NAMES)
_BITS = np.array(chess.BB_SQUARES, np.uint64)


@dataclass(frozen=True)
class _Replayed:
    """The boards of some replayed games.

    `starts` has a row for each game, and the others a row for each ply.
    """

    starts: BoardArrays
    boards: BoardArrays
    hashes: NDArray[np.uint64]
    material: Integers
    moved: Integers
    captured: Integers


def position_rows(games: pa.Table, plies: pa.Table) -> dict[str, pa.Table]:
    """Make the rows of the layer's tables. `plies` must be in the order of `games`."""
    replayed = _replay(games, plies)
    kinds = pa.array(replayed.material).dictionary_encode()
    names = pa.array(map(_material_name, kinds.dictionary.to_pylist()), pa.string())
    columns = {
        "position_hash": replayed.hashes,
        "material": names.take(kinds.indices),
        "pawnless_material": pc.replace_substring(names, "P", "").take(kinds.indices),
        "piece": _NAMES.take(replayed.moved),
        "captured": _NAMES.take(replayed.captured),
        "reply_is_blunder": reply_is_blunder(plies),
        "board": board_values(replayed.boards),
    }
    starts = with_columns(games, {"board": board_values(replayed.starts)})
    return {
        "positions": conform(with_columns(plies, columns), POSITIONS),
        "start_boards": conform(starts, START_BOARDS, ply=0),
    }


def position_hashes(games: pa.Table, plies: pa.Table) -> pa.Array:
    """Give the `position_hash` of each ply. `plies` must be in the order of `games`."""
    return pa.array(_replay(games, plies).hashes)


def _replay(games: pa.Table, plies: pa.Table) -> _Replayed:
    counts = games["ply_count"].to_numpy().astype(np.int64)
    encoded = plies["uci"].combine_chunks().dictionary_encode()
    moves = np.array(list(map(_parsed, encoded.dictionary.to_pylist())), np.int64).reshape(-1, 3)
    moves = moves[encoded.indices.to_numpy()]
    longest_first = np.argsort(-counts, kind="stable")
    boards, firsts = _Boards(games.take(longest_first)), starts_of(counts)[longest_first]
    in_order = np.argsort(longest_first)
    starts = BoardArrays(boards.bitboards[in_order, 1:], boards.state[in_order])
    bitboards = np.zeros((len(plies), len(BITBOARDS)), np.uint64)
    state = np.zeros((len(plies), STATE_COLUMNS), np.int32)
    hashes = np.zeros(len(plies), np.uint64)
    material, moved, captured = np.zeros((3, len(plies)), np.int64)
    for ply in range(counts.max(initial=0)):
        rows = firsts[: np.count_nonzero(counts > ply)] + ply
        hashes[rows], material[rows], moved[rows], captured[rows] = boards.play(*moves[rows].T)
        bitboards[rows], state[rows] = boards.bitboards[: len(rows), 1:], boards.state[: len(rows)]
    return _Replayed(starts, BoardArrays(bitboards, state), hashes, material, moved, captured)


def reply_is_blunder(plies: pa.Table) -> pa.ChunkedArray:
    """Stored with the position, since a join with `plies` takes three times as long."""
    is_judged = pc.or_kleene(plies["eval_cp"].is_valid(), pc.not_equal(plies["eval_mate"], 0))
    is_reply = pc.and_kleene(is_judged, pc.greater(plies["ply"], 1))
    blunders = pc.if_else(is_reply, pc.equal(plies["judgement"], "blunder").fill_null(False), None)
    return pa.chunked_array([*blunders[1:].chunks, pa.nulls(min(len(plies), 1), pa.bool_())])


class _Boards:
    def __init__(self, games: pa.Table) -> None:
        starts = list(
            map(
                _start,
                games["start_fen"].to_pylist(),
                pc.equal(games["variant"], "chess960").to_pylist(),
            )
        )
        self._squares = np.array([start[0] for start in starts], np.int64).reshape(-1, 64)
        self.state = np.array([start[1] for start in starts], np.int32).reshape(-1, STATE_COLUMNS)
        # By what a square holds, so the first column has the empty squares.
        self.bitboards = np.stack(
            [(self._squares == piece) @ _BITS for piece in range(1 + len(BITBOARDS))], axis=1
        )
        self._hashes = np.array([start[2] for start in starts], np.uint64)  # without en passant
        self._material = _MATERIAL[self._squares].sum(axis=1)

    def play(
        self, origins: Integers, targets: Integers, promotions: Integers
    ) -> tuple[NDArray[np.uint64], Integers, Integers, Integers]:
        """A move on each of the first boards. Returns hashes, material, and the two piece types."""
        games = np.arange(len(origins))
        piece, occupant = self._squares[games, origins], self._squares[games, targets]
        kind, side = (piece - 1) % _BLACK + 1, np.where(piece > _BLACK, _BLACK, 0)
        files = (targets & 7) - (origins & 7)
        # In Chess960 the king takes its own rook.
        takes_own_rook = occupant == side + chess.ROOK
        castles = (kind == chess.KING) & (takes_own_rook | (abs(files) == 2))
        en_passant = (kind == chess.PAWN) & (files != 0) & (occupant == 0)
        rank = origins & 56
        rook_origins = np.where(takes_own_rook, targets, rank + np.where(files > 0, 7, 0))
        cleared = np.select([castles, en_passant], [rook_origins, rank + (targets & 7)], targets)
        captured = np.where(castles, 0, self._squares[games, cleared])
        self._put(games, origins, 0)
        self._put(games, cleared, 0)
        landing = np.where(castles, rank + np.where(files > 0, 6, 2), targets)
        self._put(games, landing, np.where(promotions > 0, side + promotions, piece))
        rook_targets = rank + np.where(files > 0, 5, 3)
        self._put(games[castles], rook_targets[castles], side[castles] + chess.ROOK)
        self._end_castling_rights(origins, targets, np.where(kind == chess.KING, side, NO_SQUARE))
        self._hashes[games] ^= _TURN_KEY
        double_steps = (kind == chess.PAWN) & (abs(targets - origins) == 16)
        # Polyglot counts the right if a pawn is in place to capture, legally or not.
        may_be_taken = double_steps & self._has_pawn_beside(targets, _BLACK - side)
        hashes = self._hashes[games] ^ may_be_taken * _EN_PASSANT_KEYS[targets & 7]
        state = self.state[: len(games)]
        wings = np.where(files[castles] > 0, KINGSIDE, QUEENSIDE)
        state[:, CASTLED][castles, side[castles] // _BLACK] = wings
        state[:, EN_PASSANT] = np.where(may_be_taken, (origins + targets) // 2, NO_SQUARE)
        is_reversible = (kind != chess.PAWN) & (captured == 0)
        state[:, HALFMOVE_CLOCK] = (state[:, HALFMOVE_CLOCK] + 1) * is_reversible
        state[:, PLIES_PLAYED] += 1
        return (
            hashes,
            self._material[games],
            kind,
            np.where(captured, (captured - 1) % _BLACK + 1, 0),
        )

    def _put(self, games: Integers, squares: Integers, pieces: Integers | int) -> None:
        before = self._squares[games, squares]
        self._hashes[games] ^= _PIECE_KEYS[before, squares] ^ _PIECE_KEYS[pieces, squares]
        self._material[games] += _MATERIAL[pieces] - _MATERIAL[before]
        self.bitboards[games, before] ^= _BITS[squares]
        self.bitboards[games, pieces] ^= _BITS[squares]
        self._squares[games, squares] = pieces

    def _end_castling_rights(self, origins: Integers, targets: Integers, kings: Integers) -> None:
        rooks = self.state[: len(origins), ROOKS]
        touched = (rooks == origins[:, None]) | (rooks == targets[:, None])
        ends = (rooks != NO_SQUARE) & (touched | (kings[:, None] == [0, 0, _BLACK, _BLACK]))
        self._hashes[: len(origins)] ^= np.bitwise_xor.reduce(ends * _CASTLING_KEYS, axis=1)
        rooks[ends] = NO_SQUARE

    def _has_pawn_beside(self, targets: Integers, other_side: Integers) -> Mask:
        games, files, pawn = np.arange(len(targets)), targets & 7, other_side + chess.PAWN
        left = (files > 0) & (self._squares[games, (targets - 1) & 63] == pawn)
        right = (files < 7) & (self._squares[games, (targets + 1) & 63] == pawn)
        return np.asarray(left | right)


@functools.lru_cache(maxsize=2048)
def _start(fen: str, chess960: bool) -> tuple[list[int], list[int], int]:
    board = chess.Board(fen, chess960=chess960)
    state = state_of(board)
    board.ep_square = None
    squares = [0] * 64
    for square, piece in board.piece_map().items():
        squares[square] = piece.piece_type + (_BLACK if piece.color == chess.BLACK else 0)
    return squares, state, chess.polyglot.zobrist_hash(board)


@functools.cache
def _parsed(uci: str) -> tuple[int, int, int]:
    move = chess.Move.from_uci(uci)
    return move.from_square, move.to_square, move.promotion or 0


@functools.lru_cache(maxsize=2**16)
def _material_name(material: int) -> str:
    return "v".join(
        "".join(
            chess.piece_symbol(kind).upper() * (material >> 4 * (side + kind - 1) & 15)
            for kind in reversed(chess.PIECE_TYPES)
        )
        for side in (0, _BLACK)
    )
