"""Making the rows of each `DerivedKind`, which follow from a part's own rows with no engine."""

import functools
from collections.abc import Callable, Sequence
from typing import cast

import pyarrow as pa

from plymill.pipeline.grading.book.book import Book
from plymill.pipeline.grading.book.marking import book_plies, mark_book
from plymill.pipeline.grading.book.openings import Openings
from plymill.pipeline.grading.catalog import find_method
from plymill.pipeline.grading.scores import (
    SCORED_COLUMNS,
    method_layer,
    score_fitted,
    score_games,
    score_method,
    scores_layer,
)
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.snapshot import Derivation
from plymill.schemas.layers import DERIVED_KINDS, DerivedKind
from plymill.schemas.method import Method
from plymill.schemas.records import Layer
from plymill.schemas.tables import conform

_Maker = Callable[[DerivedKind, Scope, str], Derivation]


def _built_in_scores(kind: DerivedKind, scope: Scope, method: str) -> Derivation:
    book = scope.book
    return Derivation(
        scores_layer(book.digest if book else None),
        lambda games, plies: score_games(games, _marked(games, plies, book)),
    )


def _scores_by(
    score: Callable[[pa.Table, pa.Table, Method], pa.Table],
    ply_columns: Sequence[str] | None = None,
) -> _Maker:
    """Return the maker of a table that takes a method's name."""

    def make(kind: DerivedKind, scope: Scope, method: str) -> Derivation:
        chosen, book = find_method(method, scope.methods), scope.book
        return Derivation(
            method_layer(kind.name, [chosen], book.digest if book else None),
            lambda games, plies: score(games, _marked(games, plies, book), chosen),
            ply_columns,
        )

    return make


def _opening_names(kind: DerivedKind, scope: Scope, method: str) -> Derivation:
    openings = cast(Openings, scope.openings)
    return Derivation(_file_layer(kind, "openings", openings.digest), openings.names_of)


def _book_plies(kind: DerivedKind, scope: Scope, method: str) -> Derivation:
    book = cast(Book, scope.book)

    def derive(games: pa.Table, plies: pa.Table) -> pa.Table:
        lengths = pa.array(book_plies(games, plies, book))
        return conform(games.append_column("book_plies", lengths), kind.schema)

    return Derivation(_file_layer(kind, "book", book.digest), derive)


def _file_layer(kind: DerivedKind, setting: str, digest: str) -> Layer:
    """Identify the layer made from a user's file. Lakes hold version 1 under the file's digest."""
    settings = {setting: digest}
    return Layer(digest, kind.name, settings) if kind.version == 1 else kind.layer(**settings)


def _marked(games: pa.Table, plies: pa.Table, book: Book | None) -> pa.Table:
    return mark_book(games, plies, book) if book else plies


# For each of DERIVED_KINDS, what gives its layer and its rows.
_MAKERS: dict[str, _Maker] = {
    "player_games": _built_in_scores,
    "method_scores": _scores_by(score_method, SCORED_COLUMNS),
    "method_phases": _scores_by(functools.partial(score_method, by_phase=True), SCORED_COLUMNS),
    "strengths": _scores_by(score_fitted),
    "skills": _scores_by(score_fitted),
    "book_plies": _book_plies,
    "opening_names": _opening_names,
}


def derivation_of(table: str, scope: Scope, method: str) -> Derivation:
    """Say how a connection makes a derived table. `method` is empty unless the table takes one."""
    return _MAKERS[table](DERIVED_KINDS[table], scope, method)
