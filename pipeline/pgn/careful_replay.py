"""Replay with python-chess, which can read every game. Only this replayer rejects games."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import chess
import numpy as np
import pyarrow as pa

from plymill.pipeline.pgn.annotations import Field, best_move, read_comments
from plymill.pipeline.pgn.game import Game
from plymill.pipeline.pgn.lines import (
    MOVE_CODE,
    Ending,
    LineFacts,
    Lines,
    Positions,
    move_code,
    start_evals,
)
from plymill.pipeline.pgn.movetext import Movetext, first_move_number, read_movetext
from plymill.pipeline.pgn.rejects import Reason, UnreadableGameError


@dataclass(frozen=True)
class _Line:
    facts: LineFacts
    moves: list[int]
    san: list[str]
    legal_moves: list[int]
    annotations: list[list[float]]
    positions: list[tuple[int, int, int, int, int]]


def replay_carefully(games: Mapping[int, Game]) -> tuple[Lines, dict[int, UnreadableGameError]]:
    lines, refused = {}, {}
    for index, game in games.items():
        try:
            lines[index] = _replay(game)
        except UnreadableGameError as error:
            refused[index] = error.with_traceback(None)
    read = lines.values()
    boards = np.array([row for line in read for row in line.positions], np.uint64).reshape(-1, 5)
    white, black, pieces, queens, castling_rights = boards.T
    notes = [row for line in read for row in line.annotations]
    return Lines(
        games=list(lines),
        facts=[line.facts for line in read],
        ply_counts=np.array([len(line.moves) for line in read], np.int64),
        moves=np.array([move for line in read for move in line.moves], MOVE_CODE),
        san=pa.array([san for line in read for san in line.san], pa.string()),
        legal_moves=np.array([count for line in read for count in line.legal_moves], np.int64),
        annotations=np.array(notes, np.float64).reshape(-1, len(Field)),
        positions=Positions(white, black, pieces, queens > 0, castling_rights > 0),
    ), refused


def _replay(game: Game) -> _Line:
    movetext = _whole_movetext(game)
    board = game.start.board()
    misnumbered = _is_misnumbered(movetext, board.turn)
    moves, san, legal_moves, positions = [], [], [], [_position(board)]
    best_moves = []
    for ply, move in enumerate(_legal_moves(movetext, board), 1):
        moves.append(move_code(move))
        best_moves.append(_best_code(best_move(movetext.comments[ply]), board))
        legal_moves.append(board.legal_moves.count())
        san.append(board.san_and_push(move))
        positions.append(_position(board))
    mated = board.is_checkmate()
    notes = [
        read_comments(comments, mates=mated and ply == len(moves))
        for ply, comments in enumerate(movetext.comments)
    ]
    for (fields, _), best in zip(notes[1:], best_moves, strict=True):
        fields[Field.BEST_MOVE] = best
    facts = LineFacts(
        Ending.CHECKMATE if mated else Ending.STALEMATE if board.is_stalemate() else Ending.OPEN,
        movetext.terminator,
        misnumbered,
        sum(unparsed for _, unparsed in notes),
        *start_evals(notes[0][0]),
        movetext.has_pawn_letter,
    )
    return _Line(facts, moves, san, legal_moves, [fields for fields, _ in notes[1:]], positions)


def _best_code(uci: str | None, board: chess.Board) -> float:
    try:
        return move_code(move) if uci and (move := board.parse_uci(uci)) else math.nan
    except ValueError:
        return math.nan


def _whole_movetext(game: Game) -> Movetext:
    tags = game.tags.values
    if tags.get("result") == "0-0" and game.movetext.endswith("0-0"):  # both forfeited
        return read_movetext(game.movetext.removesuffix("0-0") + "*")
    movetext = read_movetext(game.movetext)
    promised = tags.get("plycount", "")
    plies = len(movetext.moves)
    if not movetext.terminator and promised.isdecimal() and int(promised[:9]) > plies:
        detail = f"{plies} of the {promised[:9]} plies that PlyCount promises, and no result"
        raise UnreadableGameError(Reason.TRUNCATED, detail)
    return movetext


def _legal_moves(movetext: Movetext, board: chess.Board) -> Iterator[chess.Move]:
    """Each move in turn. The caller plays it on `board` before asking for the next."""
    for ply, written in enumerate(movetext.moves, 1):
        try:
            move = board.parse_san(written)
        except ValueError as error:
            ambiguous = isinstance(error, chess.AmbiguousMoveError)
            number = f"{board.fullmove_number}{'.' if board.turn else '...'}"
            raise UnreadableGameError(
                Reason.AMBIGUOUS_MOVE if ambiguous else Reason.ILLEGAL_MOVE,
                f"ply {ply}: {number} {written} is {'ambiguous' if ambiguous else 'illegal'}"
                f" in {board.fen()}",
            ) from None
        yield move


def _is_misnumbered(movetext: Movetext, first_mover: chess.Color) -> bool:
    """Numbers may start anywhere, but a jump in them can mean that moves are missing."""
    firsts = {first_move_number(n, plies, first_mover) for plies, n in movetext.numbers}
    return len(firsts) > 1


def _position(board: chess.Board) -> tuple[int, int, int, int, int]:
    return (
        board.occupied_co[chess.WHITE],
        board.occupied_co[chess.BLACK],
        board.occupied & ~board.pawns & ~board.kings,
        board.queens,
        board.castling_rights,
    )
