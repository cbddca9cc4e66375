"""A review as one HTML file that needs nothing from the network."""

import base64
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import chess
import chess.svg
import jinja2

from plymill.base.assets import read_asset
from plymill.base.plaintext import printable
from plymill.review import wording
from plymill.review.lines import lines_of
from plymill.review.review import LOOKS, Review
from plymill.schemas.analysis import EMBEDDED
from plymill.schemas.method import ERROR_LABELS

Step = dict[str, Any]


def review_page(review: Review) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "advice": wording.advice,
        "harm": wording.harm,
        "lines": lines_of,
        "has_better_move": wording.has_better_move,
        "loss": wording.loss_text,
        "percent": wording.percent,
        "points": wording.points_text,
        "score": wording.score_text,
        "sides_text": wording.sides_text,
        "printable": printable,
    }
    script, game = read_asset("review/review.js"), review.game
    positions = list(_positions(review))
    return environment.from_string(read_asset("review/review.html")).render(
        review=review,
        game=game,
        link=game.url if (game.url or "").startswith(("https://", "http://")) else None,
        positions=positions,
        areas=list(_areas([position["win"] for position in positions])),
        has_own_evals=game.analysis == EMBEDDED.name,
        causes_advice=wording.CAUSES_ADVICE,
        looks=LOOKS,
        tag_words=wording.TAG_WORDS,
        error_labels=ERROR_LABELS,
        pieces=chess.svg.PIECES.values(),
        style=read_asset("review/review.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _positions(review: Review) -> Iterator[Step]:
    """What the script needs for each position. It knows no rules of chess."""
    board = review.game.board()
    clocks: dict[str, float | None] = {"white": None, "black": None}
    yield {
        "board": board.board_fen(),
        "win": review.start_white_win_percent,
        "clocks": clocks,
    }
    for move in review.moves:
        clocks = clocks | {move.color: move.clock_seconds}
        lines = [_line(board, line.sans) for line in lines_of(move)]
        yield _step(board, move.uci) | {
            "win": move.white_win_percent,
            "clocks": clocks,
            "label": move.label if move.mark else None,
            "mark": move.mark,
            "lines": lines,
        }


def _line(board: chess.Board, sans: Sequence[str]) -> list[Step]:
    scratch = board.copy(stack=False)
    return [_step(scratch, scratch.parse_san(san).uci()) for san in sans]


def _step(board: chess.Board, uci: str) -> Step:
    """Play a move on `board`, and describe where it leads."""
    move = chess.Move.from_uci(uci)
    castles = board.is_castling(move)
    board.push(move)
    # In Chess960 the notation names the rook's square, not where the king lands.
    target = board.king(not board.turn) if castles else move.to_square
    checked = board.king(board.turn) if board.is_check() else None
    return {
        "board": board.board_fen(),
        "move": [uci[:2], _name(target)],
        "check": _name(checked),
    }


def _name(square: chess.Square | None) -> str | None:
    return None if square is None else chess.square_name(square)


def _areas(wins: Sequence[float | None]) -> Iterator[str]:
    """SVG points of White's share, one polygon for each stretch that has evals."""
    for is_known, stretch in itertools.groupby(enumerate(wins), lambda each: each[1] is not None):
        if is_known:
            points = [(ply, 100 - (win or 0)) for ply, win in stretch]
            outline = [(points[0][0], 100.0), *points, (points[-1][0], 100.0)]
            yield " ".join(f"{x},{y:.1f}" for x, y in outline)
