"""Replay of plain games from the standard start, in Rust, on Lichess's chess library shakmaty.

It rejects nothing. A game with anything unusual goes to `careful_replay`, which would give the
same rows for the plain games too.
"""

from collections.abc import Mapping

import chess
import numpy as np
import pyarrow as pa

from plymill.pipeline.pgn.game import Game
from plymill.pipeline.pgn.lines import (
    MOVE_CODE,
    Ending,
    LineFacts,
    Lines,
    Positions,
    runs,
)
from plymill.pipeline.pgn.notation import Moves, canonical_san, in_check, men_of
from plymill.pipeline.pgn.plain_movetext import are_plain, read_plain

_TERMINATORS = {"0": "1-0", "1": "0-1", "2": "1/2-1/2", "*": "*"}  # by their last character
_NO_SQUARE = 64


def replay_quickly(games: Mapping[int, Game]) -> Lines | None:
    try:
        from rust_pgn_reader_python_binding import parse_games
    except ImportError:  # without the binding, replay is only slower
        return None
    offered = [index for index, game in games.items() if game.start.variant == "standard"]
    movetexts = pa.array([games[index].movetext for index in offered], pa.string())
    plain = are_plain(movetexts)
    if not plain.any():
        return None
    read = read_plain(movetexts.filter(plain))
    sure = read.sure & (read.ply_counts > 0)  # the Rust reader takes empty text for no game
    if not sure.any():
        return None
    parsed = parse_games(pa.chunked_array([read.bare.filter(sure)]), 1, 1, store_legal_moves=True)
    (replayed,) = parsed.chunks

    # An illegal move ends a game early, so the arrays hold parts of games that must be left out.
    valid = replayed.valid & (np.diff(replayed.move_offsets) == read.ply_counts[sure])
    sure[sure] = valid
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
    taken = np.array(offered)[plain][sure].tolist()
    return Lines(
        games=taken,
        facts=[
            LineFacts(Ending(ending), _TERMINATORS[games[index].movetext[-1]])
            for index, ending in zip(taken, endings.tolist(), strict=True)
        ],
        ply_counts=counts,
        moves=(played.origins | played.targets.astype(np.int64) << 6 | promotions << 12).astype(
            MOVE_CODE
        ),
        san=canonical_san(boards, played, promotions, other_moves, marks),
        legal_moves=legal_counts[before],
        annotations=read.annotations[np.repeat(sure, read.ply_counts)],
        positions=Positions(
            men.white[kept],
            men.black[kept],
            pieces[kept],
            men.by_type[chess.QUEEN][kept] > 0,
            replayed.castling.view(np.uint32).ravel()[kept] > 0,
        ),
    )
