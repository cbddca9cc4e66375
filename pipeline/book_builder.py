"""Building a book: the moves that a dump's players choose often, except clear errors."""

import logging
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import chess
import chess.polyglot
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.database import open_database
from plymill.pipeline.grading.book.polyglot import BookMove, book_move, encode_book
from plymill.pipeline.grading.catalog import built_in_methods
from plymill.pipeline.grading.macros import macro_script
from plymill.pipeline.ingest.dumps import Dump
from plymill.pipeline.ingest.scan import scan_dump
from plymill.pipeline.pgn.replay import replay_games
from plymill.schemas.selection import Bookmark, Filters, Selection

_log = logging.getLogger(__name__)

Line = tuple[str, ...]  # a game's first moves, in UCI
Eval = tuple[int | None, int | None]  # centipawns or moves to mate, for the side to move


@dataclass(frozen=True)
class BuiltBook:
    polyglot: bytes
    games: int
    moves: int
    errors: int  # frequent moves that were left out


def opening_lines(dumps: Iterable[Dump], min_rating: int, plies: int, limit: int) -> Iterator[Line]:
    """The beginnings of the first `limit` standard games in which both players are strong."""
    selection = Selection(Filters(min_rating=min_rating or None, variants=("standard",)))
    for dump in dumps:
        for segment in scan_dump(dump, selection, Bookmark(), limit):
            limit -= segment.tally.selected
            rows = replay_games(segment.candidates, embedded_evals=False).plies
            rows = rows.select(["ply", "uci"]).filter(pc.field("ply") <= plies)
            moves = list(map(sys.intern, rows["uci"].to_pylist()))
            starts = [row for row, ply in enumerate(rows["ply"].to_pylist()) if ply == 1]
            for start, end in zip(starts, [*starts[1:], len(moves)], strict=False):
                yield tuple(moves[start:end])


def build_book(
    lines: Sequence[Line], min_games: int, max_loss: float, evaluate: Callable[[chess.Board], Eval]
) -> BuiltBook:
    """Grow the book a ply at a time, from the games that are still in it.

    A move enters if `min_games` of them play it and it loses less than `max_loss` win percent.
    """
    weights = Counter[BookMove]()
    errors = depth = 0
    evals: dict[int, Eval] = {}

    def known_eval(board: chess.Board) -> Eval:
        key = chess.polyglot.zobrist_hash(board)
        if key not in evals:
            evals[key] = evaluate(board)
        return evals[key]

    frontier = [(chess.Board(), list(lines))]
    while steps := list(_frequent_moves(frontier, depth, min_games)):
        depth += 1
        _log.info("Checking %d moves at ply %d.", len(steps), depth)
        losses = _win_losses([(known_eval(s.before), known_eval(s.after)) for s in steps])
        reached: dict[int, tuple[chess.Board, list[Line]]] = {}  # transpositions meet here
        for step, loss in zip(steps, losses, strict=True):
            if loss >= max_loss:
                errors += 1
                continue
            weights[book_move(step.before, step.after.peek())] += len(step.lines)
            key = chess.polyglot.zobrist_hash(step.after)
            reached.setdefault(key, (step.after, []))[1].extend(step.lines)
        frontier = list(reached.values())
    return BuiltBook(encode_book(weights), len(lines), len(weights), errors)


@dataclass(frozen=True)
class _Step:
    before: chess.Board
    after: chess.Board
    lines: list[Line]


def _frequent_moves(
    frontier: Iterable[tuple[chess.Board, list[Line]]], depth: int, min_games: int
) -> Iterator[_Step]:
    for board, lines in frontier:
        by_move = defaultdict[str, list[Line]](list)
        for line in lines:
            if depth < len(line):
                by_move[line[depth]].append(line)
        for uci, playing in sorted(by_move.items()):
            if len(playing) >= min_games:
                after = board.copy()
                after.push_uci(uci)
                if not after.is_game_over():
                    yield _Step(board, after, playing)


def _win_losses(pairs: Sequence[tuple[Eval, Eval]]) -> list[float]:
    """What each mover lost on Lichess's curve. The second eval is the opponent's."""
    names = ("cp", "mate", "reply_cp", "reply_mate")
    columns = zip(*((*before, *after) for before, after in pairs), strict=True)
    rows = pa.table([pa.array(column, pa.int32()) for column in columns], names=names)
    with open_database(threads=1) as database:
        database.execute(macro_script(built_in_methods()[:1]))
        loss = "win_percent(cp, mate) - win_percent(-reply_cp, -reply_mate)"
        return [value for (value,) in database.from_arrow(rows).project(loss).fetchall()]
