"""Replay of many games at once, in Rust, on Lichess's chess library shakmaty.

It rejects nothing. Chess960, and any game with something to flag or to refuse, goes to
`careful_replay`, which would give the same rows for the other games too.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import chess
import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.pgn.annotations import Field
from plymill.pipeline.pgn.batch_comments import read_notes
from plymill.pipeline.pgn.batch_movetext import read_main_lines
from plymill.pipeline.pgn.game import Game
from plymill.pipeline.pgn.lines import (
    MOVE_CODE,
    Ending,
    Integers,
    LineFacts,
    Lines,
    Octets,
    Positions,
    move_code,
    runs,
    start_evals,
    starts_of,
)
from plymill.pipeline.pgn.notation import BLACK, Moves, canonical_san, in_check, men_of

if TYPE_CHECKING:
    from rust_pgn_reader_python_binding import PyChunkView

_NO_SQUARE = 64
# Lichess writes castling as the king's move onto its rook.
_CASTLING = {
    move_code(chess.Move.from_uci(onto_rook)): move_code(chess.Move.from_uci(usual))
    for onto_rook, usual in {"e1h1": "e1g1", "e1a1": "e1c1", "e8h8": "e8g8", "e8a8": "e8c8"}.items()
}


def replay_quickly(games: Mapping[int, Game]) -> Lines | None:
    try:
        from rust_pgn_reader_python_binding import parse_games
    except ImportError:  # without the binding, replay is only slower
        return None
    # The binding writes Chess960's castling as a move of the king, which may also be a plain one.
    offered = {index: game for index, game in games.items() if game.start.variant != "chess960"}
    if not offered:
        return None
    starts = [game.start for game in offered.values()]
    read = read_main_lines(
        [game.movetext for game in offered.values()],
        np.array([start.white_moves_first for start in starts]),
    )
    if not (sure := read.sure).any():
        return None
    tags = ["" if start.variant == "standard" else f'[FEN "{start.fen}"]\n\n' for start in starts]
    texts = pc.binary_join_element_wise(pa.array(tags), read.bare, "").filter(sure)
    parsed = parse_games(pa.chunked_array([texts]), 1, 1, store_legal_moves=True)
    (replayed,) = parsed.chunks

    # An illegal move ends a game early, so the arrays hold parts of games that must be left out.
    valid = replayed.valid & (np.diff(replayed.move_offsets) == read.ply_counts[sure])
    sure[sure] = valid
    if not valid.any():
        return None
    counts = read.ply_counts[sure]
    ply = runs(replayed.move_offsets[:-1][valid].astype(np.int64), counts)
    first_positions = replayed.position_offsets[:-1][valid].astype(np.int64)
    before = runs(first_positions, counts)
    played = Moves(before, replayed.from_squares[ply], replayed.to_squares[ply])
    promotions = np.maximum(replayed.promotions[ply], 0).astype(np.int64)

    boards = replayed.boards.reshape(-1, 64)
    legal_offsets = replayed.legal_move_offsets.astype(np.int64)
    legal_counts = np.diff(legal_offsets)
    target_of = np.full(len(boards), _NO_SQUARE, np.uint8)
    target_of[before] = played.targets
    alike = np.flatnonzero(replayed.legal_move_to_squares == np.repeat(target_of, legal_counts))
    positions = np.searchsorted(legal_offsets, alike, side="right") - 1
    origin_of = np.empty_like(target_of)
    origin_of[before] = played.origins
    origins = replayed.legal_move_from_squares[alike]
    other = origins != origin_of[positions]
    other_moves = Moves(positions[other], origins[other], target_of[positions[other]])

    men = men_of(boards)
    checks = in_check(men, replayed.turn)[before + 1]
    marks = np.where(checks, np.where(legal_counts[before + 1] == 0, 2, 1), 0)
    last = np.cumsum(counts) - 1
    endings = np.where(checks[last], Ending.CHECKMATE, Ending.STALEMATE)
    endings[legal_counts[before[last] + 1] > 0] = Ending.OPEN

    kept = runs(first_positions, counts + 1)
    pieces = (men.white | men.black) & ~men.by_type[chess.PAWN] & ~men.by_type[chess.KING]

    # The comments before a game's first move belong to its first position.
    firsts, comments = starts_of(counts + 1), read.comments
    is_wanted, is_mate = sure[comments.games], np.zeros(len(kept), bool)
    is_mate[firsts + counts] = endings == Ending.CHECKMATE
    first_of_comment = firsts[(np.cumsum(sure) - 1)[comments.games[is_wanted]]]
    notes = read_notes(
        comments.texts.filter(is_wanted),
        first_of_comment + comments.plies_before[is_wanted],
        is_mate,
    )
    annotations = np.delete(notes.fields, firsts, axis=0)
    _check_best_moves(annotations[:, Field.BEST_MOVE], before, boards, replayed)
    facts = zip(
        np.flatnonzero(sure).tolist(),
        endings.tolist(),
        np.add.reduceat(notes.unparsed, firsts).tolist(),
        notes.fields[firsts].tolist(),
        strict=True,
    )
    return Lines(
        games=np.array(list(offered))[sure].tolist(),
        facts=[
            LineFacts(Ending(ending), read.terminators[at], False, unparsed, *start_evals(fields))
            for at, ending, unparsed, fields in facts
        ],
        ply_counts=counts,
        moves=_codes(played.origins, played.targets, promotions).astype(MOVE_CODE),
        san=canonical_san(boards, played, promotions, other_moves, marks),
        legal_moves=legal_counts[before],
        annotations=annotations,
        positions=Positions(
            men.white[kept],
            men.black[kept],
            pieces[kept],
            men.by_type[chess.QUEEN][kept] > 0,
            replayed.castling.view(np.uint32).ravel()[kept] > 0,
        ),
    )


def _codes(origins: Octets, targets: Octets, promotions: Integers) -> Integers:
    codes: Integers = origins | targets.astype(np.int64) << 6 | promotions << 12
    return codes


def _check_best_moves(
    best: npt.NDArray[np.float64], before: Integers, boards: Octets, replayed: "PyChunkView"
) -> None:
    """Clears each ply's best move unless it is legal in the position before that ply."""
    plies = np.flatnonzero(~np.isnan(best))
    codes, positions = best[plies].astype(np.int64), before[plies]
    is_king = np.isin(boards[positions, codes & 63], (chess.KING, chess.KING + BLACK))
    for onto_rook, usual in _CASTLING.items():
        codes[is_king & (codes == onto_rook)] = usual
    offsets = replayed.legal_move_offsets.astype(np.int64)
    counts = offsets[positions + 1] - offsets[positions]
    legal = runs(offsets[positions], counts)
    legal_codes = _codes(
        replayed.legal_move_from_squares[legal],
        replayed.legal_move_to_squares[legal],
        np.maximum(replayed.legal_move_promotions[legal], 0).astype(np.int64),
    )
    found = np.repeat(np.arange(len(plies)), counts)[legal_codes == np.repeat(codes, counts)]
    best[plies] = np.nan
    best[plies[found]] = codes[found]
