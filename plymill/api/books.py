"""Making an opening book from dumps, with an engine to weed out the errors."""

from collections.abc import Sequence

import chess

from plymill.api.keywords import read_options, takes
from plymill.base.errors import PlymillError
from plymill.pipeline.book_builder import BuiltBook, Eval, build_book, opening_lines
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.schemas.training_options import BookOptions
from plymill.workers.engine.discovery import find_engine
from plymill.workers.engine.search import Limit, UciPosition
from plymill.workers.engine.uci import Engine

_HASH_MEGABYTES = 4  # ample for one short search, and quick to clear before each


@takes(BookOptions)
def make_book(dumps: Sequence[str], **keywords: object) -> BuiltBook:
    """Build a book as `plymill book` does. The same arguments give the same bytes."""
    options = read_options(BookOptions, keywords)
    found = find_dumps(dumps, None)
    with Engine(find_engine(options.execution.engine).path) as searcher:

        def evaluate(board: chess.Board) -> Eval:
            searcher.new_game(hash_megabytes=_HASH_MEGABYTES)
            position = UciPosition(
                chess.STARTING_FEN, tuple(move.uci() for move in board.move_stack)
            )
            score = searcher.search(position, Limit(nodes=options.nodes)).best.score
            sign = 1 if board.turn == chess.WHITE else -1
            return score.cp and sign * score.cp, score.mate and sign * score.mate

        lines = list(opening_lines(found, options.min_rating, options.book_plies, options.limit))
        book = build_book(lines, options.min_games, options.max_loss, evaluate)
    if not book.moves:
        raise PlymillError(
            f"{book.games:,} games have both players rated {options.min_rating} or more, and no "
            f"sound first move is in {options.min_games} of them. Lower --min-rating (0 takes "
            "unrated games too) or --min-games."
        )
    return book
