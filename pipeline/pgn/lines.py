"""Replayed main lines in columns: what both replayers produce."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import chess
import numpy as np
import numpy.typing as npt
import pyarrow as pa

from plymill.pipeline.pgn.annotations import Field

Integers = npt.NDArray[np.int64]
Bitboards = npt.NDArray[np.uint64]  # bit 0 is a1, bit 63 is h8
Octets = npt.NDArray[np.uint8]
Mask = npt.NDArray[np.bool_]

# A move as a number: origin | target << 6 | promotion << 12, in python-chess's numbering.
# Stored hashes are made of these bytes.
MOVE_CODE = np.dtype("<u2")


def move_code(move: chess.Move) -> int:
    return move.from_square | move.to_square << 6 | (move.promotion or 0) << 12


class Ending(IntEnum):
    OPEN = 0
    CHECKMATE = 1
    STALEMATE = 2


@dataclass(frozen=True)
class Positions:
    """What the phases depend on. A game of n plies has n + 1 positions."""

    white: Bitboards
    black: Bitboards
    pieces: Bitboards  # knights, bishops, rooks and queens
    has_queens: Mask
    has_castling_rights: Mask


@dataclass(frozen=True, slots=True)
class LineFacts:
    """What the replay finds for one game."""

    ending: Ending
    terminator: str | None
    misnumbered: bool = False
    unparsed_annotations: int = 0
    start_eval_cp: int | None = None  # from a comment before the first move
    start_eval_mate: int | None = None
    has_pawn_letter: bool = False


def start_evals(fields: Sequence[float]) -> tuple[int | None, int | None]:
    """Returns the centipawns and the mate among the fields of the comments before a game."""
    cp, mate = fields[Field.EVAL_CP], fields[Field.EVAL_MATE]
    return None if math.isnan(cp) else int(cp), None if math.isnan(mate) else int(mate)


@dataclass(frozen=True)
class Lines:
    # One entry per game.
    games: list[int]  # indexes into the games that were offered
    facts: list[LineFacts]
    ply_counts: Integers
    # One entry per ply.
    moves: npt.NDArray[np.uint16]
    san: pa.Array
    legal_moves: Integers
    annotations: npt.NDArray[np.float64]  # one column per annotations.Field; NaN if not given
    positions: Positions


def starts_of(counts: Integers) -> Integers:
    """Where each run starts when runs of these lengths are laid end to end."""
    return np.cumsum(counts) - counts


def runs(firsts: Integers | int, counts: Integers) -> Integers:
    """Return `first, first + 1, ...` for each run of numbers, laid end to end."""
    numbers: Integers = np.arange(counts.sum()) + np.repeat(firsts - starts_of(counts), counts)
    return numbers
