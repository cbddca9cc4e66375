"""Making an opening book from dumps, with an engine to weed out the errors."""

from collections.abc import Sequence

import chess

from plymill.base.errors import PlymillError
from plymill.pipeline.book_builder import BuiltBook, Eval, build_book, opening_lines
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.workers.engine.discovery import find_engine
from plymill.workers.engine.search import Limit, UciPosition
from plymill.workers.engine.uci import Engine

_HASH_MEGABYTES = 4  # ample for one short search, and quick to clear before each


def make_book(
    dumps: Sequence[str],
    *,
    min_rating: int,
    min_games: int,
    book_plies: int,
    max_loss: float,
    nodes: int,
    limit: int,
    engine: str | None,
) -> BuiltBook:
    """The arguments are the flags of `plymill book`. The same ones give the same bytes."""
    found = find_dumps(dumps, None)
    with Engine(find_engine(engine).path) as searcher:

        def evaluate(board: chess.Board) -> Eval:
            searcher.new_game(hash_megabytes=_HASH_MEGABYTES)
            position = UciPosition(
                chess.STARTING_FEN, tuple(move.uci() for move in board.move_stack)
            )
            score = searcher.search(position, Limit(nodes=nodes)).best.score
            sign = 1 if board.turn == chess.WHITE else -1
            return score.cp and sign * score.cp, score.mate and sign * score.mate

        lines = list(opening_lines(found, min_rating, book_plies, limit))
        book = build_book(lines, min_games, max_loss, evaluate)
    if not book.moves:
        raise PlymillError(
            f"{book.games:,} games have both players rated {min_rating} or more, and no sound "
            f"first move is in {min_games} of them. Lower --min-rating (0 takes unrated games "
            "too) or --min-games."
        )
    return book
