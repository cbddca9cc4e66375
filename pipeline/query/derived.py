"""Layers that follow from a part's own rows with no engine: scores, and another book."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from plymill.pipeline.grading.book.book import Book
from plymill.pipeline.grading.book.marking import book_plies, mark_book
from plymill.pipeline.grading.book.openings import Openings
from plymill.pipeline.grading.scores import (
    method_layer,
    score_fitted,
    score_games,
    score_method,
    scores_layer,
)
from plymill.schemas.method import Method
from plymill.schemas.records import Layer
from plymill.schemas.scores import BOOK_PLIES
from plymill.schemas.tables import conform


@dataclass(frozen=True)
class Derivation:
    """A layer of one table, named by the layer's `kind`, and how a part's rows of it are made."""

    layer: Layer
    derive: Callable[[pa.Table, pa.Table], pa.Table]  # from `games` and `plies`


def built_in_scores(book: Book | None) -> Derivation:
    return Derivation(
        scores_layer(book.digest if book else None),
        lambda games, plies: score_games(games, _marked(games, plies, book)),
    )


def method_scores(method: Method, book: Book | None, *, by_phase: bool) -> Derivation:
    kind = "method_phases" if by_phase else "method_scores"
    return Derivation(
        method_layer(kind, [method], book.digest if book else None),
        lambda games, plies: score_method(
            games, _marked(games, plies, book), method, by_phase=by_phase
        ),
    )


def fitted_scores(method: Method, book: Book | None) -> Derivation:
    return Derivation(
        method_layer(f"{method.measure}s", [method], book.digest if book else None),
        lambda games, plies: score_fitted(games, _marked(games, plies, book), method),
    )


def opening_names(openings: Openings) -> Derivation:
    layer = Layer(openings.digest, "opening_names", {"openings": openings.digest})
    return Derivation(layer, openings.names_of)


def book_lengths(book: Book) -> Derivation:
    def derive(games: pa.Table, plies: pa.Table) -> pa.Table:
        lengths = pa.array(book_plies(games, plies, book))
        return conform(games.append_column("book_plies", lengths), BOOK_PLIES)

    return Derivation(Layer(book.digest, "book_plies", {"book": book.digest}), derive)


def _marked(games: pa.Table, plies: pa.Table, book: Book | None) -> pa.Table:
    return mark_book(games, plies, book) if book else plies
