"""The tactical motifs of a line. The side that moves first is the attacker.

Each rule looks at one move of the attacker, `line.moves[ply]`. docs/reference/causes.md has the
rules in words.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import chess

from plymill.pipeline.grading.causes.material import (
    VALUES,
    Variation,
    captured_by,
    value_at,
    won_by_exchange,
)

_SLIDERS = (chess.BISHOP, chess.ROOK, chess.QUEEN)
# What comes after the attacker's third move seldom explains the error, unless it is mate.
_LAST_PLY = 4


@dataclass(frozen=True)
class Motif:
    name: str
    attacker: chess.PieceType
    targets: tuple[chess.PieceType, ...]
    is_decisive: bool = True  # False if it is on the board, but the line may win without it


def motifs_of(line: Variation) -> list[Motif]:
    """Find one example of each motif: decisive ones first, and then in the order of the line."""
    mates = line.boards[-1].is_checkmate()
    plies = [ply for ply in range(0, len(line), 2) if ply <= _LAST_PLY]
    plies += [len(line) - 1] if mates and len(line) % 2 else []
    rules = _MATING_RULES if mates else _MATERIAL_RULES
    found = [motif for ply in plies for rule in rules for motif in rule(line, ply)]
    first: dict[str, Motif] = {}
    for motif in sorted(found, key=lambda motif: not motif.is_decisive):
        first.setdefault(motif.name, motif)
    return list(first.values())


def _kind(board: chess.Board, square: chess.Square) -> chess.PieceType:
    return board.piece_type_at(square) or chess.KING  # the square may be empty after castling


def _next_capture(line: Variation, ply: int, square: chess.Square) -> chess.Move | None:
    """Give the next move from or to a square after the move at `ply`, if it is a capture."""
    for board, move in zip(line.boards[ply + 1 :], line.moves[ply + 1 :], strict=False):
        if square in (move.from_square, move.to_square):
            return move if board.is_capture(move) else None
    return None


def _is_threatened(board: chess.Board, target: chess.Square, origin: chess.Square) -> bool:
    """Tell whether the piece on `target` is undefended, or worth more than that on `origin`."""
    return value_at(board, target) > value_at(board, origin) or not board.is_attacked_by(
        bool(board.color_at(target)), target
    )


def _hanging_piece(line: Variation, ply: int) -> Iterator[Motif]:
    board, move = line.boards[0], line.moves[0]
    taken = captured_by(board, move)
    if ply > 0 or taken is None or taken == chess.PAWN or VALUES[taken] <= line.answered_points():
        return
    is_kept = len(line) < 3 or max(line.gains()[2:4]) >= VALUES[taken] - 1
    if is_kept and not line.boards[1].is_attacked_by(not board.turn, move.to_square):
        yield Motif("hanging_piece", _kind(board, move.from_square), (taken,))


def _fork(line: Variation, ply: int) -> Iterator[Motif]:
    board, square = line.boards[ply + 1], line.moves[ply].to_square
    attacked = board.attacks(square) & board.occupied_co[board.turn] & ~board.pawns
    targets = [target for target in attacked if _is_threatened(board, target, square)]
    if len(targets) < 2 or won_by_exchange(board, square):
        return
    taken = [target for target in targets if _is_taken(line, ply, target)]
    is_decisive = bool(taken) or _is_bought_off(line, ply)
    if is_decisive or (ply == 0 and not line.boards[-1].is_checkmate()):
        # Of three targets, the king and the one that is lost are named.
        named = {*taken, board.king(board.turn)}
        targets.sort(key=lambda target: (target in named, value_at(board, target)))
        kinds = sorted((_kind(board, target) for target in targets[-2:]), reverse=True)
        yield Motif("fork", _kind(board, square), tuple(kinds), is_decisive)


def _is_taken(line: Variation, ply: int, square: chess.Square) -> bool:
    """Tell whether a piece is captured where it stands after the move at `ply`."""
    capture = _next_capture(line, ply, square)
    return capture is not None and capture.to_square == square


def _is_bought_off(line: Variation, ply: int) -> bool:
    """Tell whether the defender gives a more valuable piece for the one that has just moved."""
    if ply + 2 >= len(line):
        return False
    board, (move, reply, recapture) = line.boards[ply + 1], line.moves[ply : ply + 3]
    return move.to_square == reply.to_square == recapture.to_square and (
        value_at(board, reply.from_square) > value_at(board, move.to_square)
    )


def _pinner(board: chess.Board, square: chess.Square) -> chess.Square | None:
    """Find what pins the piece on a square to its king."""
    color = board.color_at(square)
    king = None if color is None else board.king(color)
    if color is None or king is None or king == square or not board.is_pinned(color, square):
        return None
    attackers = board.attackers(not color, square) & chess.ray(king, square)
    return next((each for each in attackers if _kind(board, each) in _SLIDERS), None)


def _pinned_defender(line: Variation, ply: int) -> Iterator[Motif]:
    """Find a piece that would make a good capture, or block a mate, if it were not pinned."""
    move, board = line.moves[ply], line.boards[ply + 1]
    mates, moved = board.is_checkmate(), move.to_square
    defences = chess.BB_SQUARES[moved]
    if mates:
        defences |= chess.between(moved, board.king(board.turn) or moved)
    others = board.occupied_co[not board.turn] & ~board.pawns & ~board.kings
    for wish in board.generate_pseudo_legal_moves(to_mask=defences | others):
        origin, target = wish.from_square, wish.to_square
        pinner = _pinner(board, origin)
        if pinner is None or pinner == target:
            continue
        # Taking back is good even if it is an even trade.
        takes_back = target == moved and line.boards[ply].is_capture(move)
        is_good = _is_threatened(board, target, origin) or (
            takes_back and value_at(board, target) == value_at(board, origin)
        )
        is_defence = target in chess.SquareSet(defences)
        if is_good or (mates and is_defence):
            is_decisive = is_defence and not won_by_exchange(board, moved)
            yield Motif("pin", _kind(board, pinner), (_kind(board, origin),), is_decisive)


def _pinned_prey(line: Variation, ply: int) -> Iterator[Motif]:
    """Find a pinned piece that the move attacks, and that is lost since it cannot get away."""
    square, board = line.moves[ply].to_square, line.boards[ply + 1]
    for target in board.attacks(square) & board.occupied_co[board.turn] & ~board.pawns:
        pinner, capture = _pinner(board, target), _next_capture(line, ply, target)
        if pinner is None or capture is None:
            continue
        is_given_up = value_at(board, target) > value_at(board, capture.to_square)
        if capture.to_square == target or is_given_up:
            yield Motif("pin", _kind(board, pinner), (_kind(board, target),))


def _pin_to_the_queen(line: Variation, ply: int) -> Iterator[Motif]:
    """Find a piece that shields its queen, and so neither takes the piece that moved nor flees."""
    move, board = line.moves[ply], line.boards[ply + 1]
    moved, defender = move.to_square, board.turn
    for queen in board.pieces(chess.QUEEN, defender):
        for pinner in chess.SquareSet(
            board.occupied_co[not defender] & (board.bishops | board.rooks)
        ):
            between = chess.SquareSet.between(pinner, queen) & board.occupied
            if (
                len(between) != 1
                or not between & board.attacks(pinner) & board.occupied_co[defender] & ~board.kings
            ):
                continue
            shield = between.pop()
            is_only_guard = list(board.attackers(defender, moved)) == [shield]
            cannot_take = (
                is_only_guard
                and moved != pinner
                and captured_by(line.boards[ply], move) not in (None, chess.PAWN)
            )
            is_prey = (
                shield in board.attacks(moved)
                and _kind(board, shield) != chess.PAWN
                and value_at(board, moved) < value_at(board, shield)
                and _is_taken(line, ply, shield)
            )
            if cannot_take or is_prey:
                yield Motif("pin", _kind(board, pinner), (_kind(board, shield),))


def _skewer(line: Variation, ply: int) -> Iterator[Motif]:
    if ply + 2 >= len(line):
        return
    board, (escape, capture) = line.boards[ply + 1], line.moves[ply + 1 : ply + 3]
    front, behind = escape.from_square, capture.to_square
    if (
        front in chess.SquareSet.between(capture.from_square, behind)
        and board.color_at(behind) == board.turn
        and value_at(board, front) > value_at(board, behind) > VALUES[chess.PAWN]
    ):
        targets = (_kind(board, front), _kind(board, behind))
        yield Motif("skewer", _kind(board, capture.from_square), targets)


def _discovered_attack(line: Variation, ply: int) -> Iterator[Motif]:
    before, move, board = line.boards[ply], line.moves[ply], line.boards[ply + 1]
    if before.is_castling(move):
        return
    for slider in before.attackers(before.turn, move.from_square):
        uncovered = board.attacks(slider) & ~before.attacks(slider) & board.occupied_co[board.turn]
        for target in uncovered:
            capture = _next_capture(line, ply, slider)
            is_taken = capture == chess.Move(slider, target) and _kind(board, target) != chess.PAWN
            if is_taken or target == board.king(board.turn):
                yield Motif("discovered_attack", _kind(board, slider), (_kind(board, target),))


def _back_rank(line: Variation, ply: int) -> Iterator[Motif]:
    board = line.boards[ply + 1]
    king = board.king(board.turn)
    if king is None or not board.is_checkmate():
        return
    home = chess.BB_RANK_1 if board.turn == chess.WHITE else chess.BB_RANK_8
    checkers = board.checkers() & home
    ahead = chess.BB_KING_ATTACKS[king] & ~home
    if chess.BB_SQUARES[king] & home and checkers and not ahead & ~board.occupied_co[board.turn]:
        yield Motif("back_rank", _kind(board, checkers.pop()), (chess.KING,))


_Rule = Callable[[Variation, int], Iterator[Motif]]
_MATING_RULES: tuple[_Rule, ...] = (
    _hanging_piece,
    _fork,
    _discovered_attack,
    _pinned_defender,
    _back_rank,
)
_MATERIAL_RULES: tuple[_Rule, ...] = (
    _hanging_piece,
    _fork,
    _skewer,
    _discovered_attack,
    _pinned_defender,
    _pinned_prey,
    _pin_to_the_queen,
)
