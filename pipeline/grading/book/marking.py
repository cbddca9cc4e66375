"""Which plies are book: the unbroken run of book moves from the standard start."""

import itertools

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.grading.batch import game_numbers
from plymill.pipeline.grading.book.book import Book, bundled_book
from plymill.schemas.tables import PLIES


def mark_book(games: pa.Table, plies: pa.Table, book: Book | None = None) -> pa.Table:
    """Return `plies` with `is_book`, by the bundled book unless another is given."""
    lengths = book_plies(games, plies, book or bundled_book())
    is_book = plies["ply"].to_numpy() <= lengths[game_numbers(games, plies)]
    index = plies.column_names.index("is_book")
    return plies.set_column(index, PLIES.field("is_book"), pa.array(is_book))


def book_plies(games: pa.Table, plies: pa.Table, book: Book) -> npt.NDArray[np.int32]:
    """How long each game stays in the book. A game's plies are adjacent and in order."""
    lengths = np.zeros(len(games), np.int32)
    starts = np.flatnonzero(plies["ply"].to_numpy() == 1)
    ends = np.append(starts[1:], len(plies))
    owners = game_numbers(games, plies)[starts]
    is_standard = pc.fill_null(pc.equal(games["variant"], "standard"), False).to_numpy()
    moves = plies["uci"].combine_chunks()

    # All games advance one ply at a time, so only moves at the book's edge become Python strings.
    inside = np.flatnonzero(is_standard[owners])
    positions = [book.start] * len(inside)
    depth = 0
    while len(inside):
        played = moves.take(starts[inside] + depth).to_pylist()
        reached = list(map(book.follow, positions, played))
        depth += 1
        inside = inside[[position is not None for position in reached]]
        lengths[owners[inside]] = depth
        goes_on = starts[inside] + depth < ends[inside]
        positions = list(itertools.compress(filter(None, reached), goes_on))
        inside = inside[goes_on]
    return lengths
