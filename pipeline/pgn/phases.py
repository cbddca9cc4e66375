"""The phase of every ply, by pawnbook's rule and by Lichess's division."""

import numpy as np
import numpy.typing as npt

from plymill.pipeline.pgn.lines import Bitboards, Integers, Mask, Positions, runs, starts_of

PHASES = ("opening", "middlegame", "endgame")
_OPENING, _MIDDLEGAME, _ENDGAME = range(3)

_PAWNBOOK_LAST_OPENING_PLY = 20
_PAWNBOOK_FIRST_ENDGAME_PLY = 28

_LICHESS_MIDDLEGAME_PIECES = 10
_LICHESS_ENDGAME_PIECES = 6
_LICHESS_BACK_RANK_MEN = 4
_LICHESS_MIXEDNESS = 150


def _block_score(y: int, white: int, black: int) -> int:
    """Lichess's score for the men in a 2x2 block whose lower rank is `y`."""
    return {
        (1, 0): 9 - y,
        (2, 0): y if y >= 3 else 0,
        (3, 0): y + 2 if y >= 2 else 0,
        (4, 0): y + 2 if y >= 2 else 0,
        (0, 1): y + 1,
        (0, 2): 8 - y if y <= 5 else 0,
        (0, 3): 10 - y if y <= 6 else 0,
        (0, 4): 10 - y if y <= 6 else 0,
        (1, 1): 5 + abs(4 - y),
        (2, 1): y + 3,
        (3, 1): y + 4,
        (1, 2): 11 - y,
        (1, 3): 12 - y,
        (2, 2): 7,
    }.get((white, black), 0)


# Indexed by lower rank, then by white men + 5 * black men.
_BLOCK_SCORES = np.array(
    [[_block_score(y, men % 5, men // 5) for men in range(25)] for y in range(1, 8)], np.uint8
)


def pawnbook_phases(positions: Positions, ply_counts: Integers) -> Integers:
    """Indexes into PHASES, from the position before each move."""
    ply = runs(1, ply_counts)
    before = runs(starts_of(ply_counts + 1), ply_counts)
    opening = (ply <= _PAWNBOOK_LAST_OPENING_PLY) & positions.has_castling_rights[before]
    endgame = (ply >= _PAWNBOOK_FIRST_ENDGAME_PLY) & ~positions.has_queens[before]
    return np.where(opening, _OPENING, np.where(endgame, _ENDGAME, _MIDDLEGAME))


def lichess_phases(positions: Positions, ply_counts: Integers) -> Integers:
    """Indexes into PHASES. A phase starts with the ply that first reaches its kind of position."""
    counts = ply_counts + 1
    pieces = np.bitwise_count(positions.pieces)
    developed = (
        (pieces <= _LICHESS_MIDDLEGAME_PIECES)
        | (np.bitwise_count(positions.white & np.uint64(0xFF)) < _LICHESS_BACK_RANK_MEN)
        | (np.bitwise_count(positions.black >> np.uint64(56)) < _LICHESS_BACK_RANK_MEN)
    )
    undecided = np.flatnonzero(~_ever_since(developed, counts))  # mixedness is slow to compute
    mixedness = _mixedness(positions.white[undecided], positions.black[undecided])
    developed[undecided] = mixedness > _LICHESS_MIXEDNESS
    phases = np.where(
        _ever_since(pieces <= _LICHESS_ENDGAME_PIECES, counts),
        _ENDGAME,
        np.where(_ever_since(developed, counts), _MIDDLEGAME, _OPENING),
    )
    return np.delete(phases, starts_of(counts))


def _ever_since(condition: Mask, counts: Integers) -> Mask:
    """Whether the condition has held at this or an earlier position of the same game."""
    total = np.cumsum(condition)
    first = starts_of(counts)
    return total > np.repeat(total[first] - condition[first], counts)


def _squares(bitboards: Bitboards) -> npt.NDArray[np.uint8]:
    """Indexed by rank, file and position."""
    bits = np.unpackbits(bitboards.astype("<u8").view(np.uint8), bitorder="little")
    return np.ascontiguousarray(bits.reshape(-1, 64).T).reshape(8, 8, -1)


def _mixedness(white: Bitboards, black: Bitboards) -> Integers:
    men = _squares(white) + _squares(black) * np.uint8(5)
    pairs = men[:, :-1] + men[:, 1:]
    blocks = pairs[:-1] + pairs[1:]
    scores = [_BLOCK_SCORES[rank].take(blocks[rank]).sum(0, np.int64) for rank in range(7)]
    return np.array(scores).sum(0)  # type: ignore[no-any-return]
