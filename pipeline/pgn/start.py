"""The position that a game starts from, checked so that no engine can crash on it."""

import functools
import re
from dataclasses import dataclass

import chess

from plymill.pipeline.pgn.rejects import Reason, UnreadableGameError, quoted
from plymill.schemas.selection import Variant

# Variant names in lower case, without spaces and punctuation.
_ORTHODOX = {"", "standard", "chess", "normal", "classical"}
_ORTHODOX |= {"fromposition", "position", "setup", "odds", "oddschess"}
_CHESS960 = re.compile(r"(chess)?960|fisc?herr?andom(chess)?(960)?|frc|freestyle(chess)?|wildfr")
_PIECES_AT_START = {chess.QUEEN: 1, chess.ROOK: 2, chess.BISHOP: 2, chess.KNIGHT: 2}
# Far past the 75-move rule and the longest possible game; engines keep these in small integers.
_MAX_HALFMOVE_CLOCK = 1000
_MAX_MOVE_NUMBER = 10_000


@dataclass(frozen=True, slots=True)
class Start:
    variant: Variant
    fen: str
    is_starting_array: bool  # the standard one or one of Chess960's
    repairs: tuple[str, ...] = ()

    @property
    def white_moves_first(self) -> bool:
        return " w " in self.fen

    def board(self) -> chess.Board:
        return chess.Board(self.fen, chess960=self.variant == "chess960")


@functools.lru_cache(maxsize=2048)
def read_start(variant: str | None, fen: str | None) -> Start:
    """Read the starting position from the `Variant` and `FEN` tags."""
    name = re.sub(r"[\W_]", "", (variant or "").lower())
    chess960 = bool(_CHESS960.fullmatch(name))
    if not chess960 and name not in _ORTHODOX:
        detail = f"{quoted(variant or '')} is neither standard chess nor Chess960"
        raise UnreadableGameError(Reason.UNSUPPORTED_VARIANT, detail)
    board = _parse_fen(fen or chess.STARTING_FEN)
    is_array = board.chess960_pos() is not None
    # Without a Variant tag, Chess960 is recognised by castling rights that only it allows.
    names_rook_files = bool(re.search(r" [wb] \S*[A-Ha-h]\S* ", fen or ""))
    if not name and (is_array or names_rook_files):
        chess960 = board.has_chess960_castling_rights()
    board.chess960 = chess960
    repairs = _repair(board)
    _check(board)
    if chess960:
        return Start("chess960", board.fen(), is_array, repairs)
    if board.epd() == chess.Board().epd():
        return Start("standard", chess.STARTING_FEN, True, repairs)
    return Start("from_position", board.fen(), False, repairs)


def _parse_fen(fen: str) -> chess.Board:
    try:
        if len(fen.split()) < 2 or "~" in fen:
            raise ValueError("expected a board and the side to move")
        board = chess.Board(fen, chess960=True)
        if board.halfmove_clock > _MAX_HALFMOVE_CLOCK or board.fullmove_number > _MAX_MOVE_NUMBER:
            raise ValueError("a move counter is out of range")
    except ValueError as error:
        cause = str(error).partition(":")[0]
        raise UnreadableGameError(Reason.BAD_FEN, f"{quoted(fen)}: {cause}") from None
    return board


def _repair(board: chess.Board) -> tuple[str, ...]:
    repairs = []
    if board.castling_rights != board.clean_castling_rights():
        board.castling_rights = board.clean_castling_rights()
        repairs.append("castling_rights_repaired")
    if board.status() & chess.Status.INVALID_EP_SQUARE:
        board.ep_square = None
        repairs.append("en_passant_repaired")
    return tuple(repairs)


def _check(board: chess.Board) -> None:
    faults = [str(fault.name).lower().replace("_", " ") for fault in board.status()]
    for color in chess.COLORS:
        promoted = sum(
            max(0, len(board.pieces(piece, color)) - count)
            for piece, count in _PIECES_AT_START.items()
        )
        if promoted and promoted + len(board.pieces(chess.PAWN, color)) > 8:
            faults.append(f"more {chess.COLOR_NAMES[color]} pieces than promotions can explain")
    if faults:
        raise UnreadableGameError(Reason.ILLEGAL_POSITION, f"{board.fen()}: {', '.join(faults)}")
