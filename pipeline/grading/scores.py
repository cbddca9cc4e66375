"""The scores of a part's games, and the layers under which they are stored."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.grading.batch import batch_of, game_numbers
from plymill.pipeline.grading.catalog import built_in_methods
from plymill.pipeline.grading.macros import quoted
from plymill.schemas.analysis import digest
from plymill.schemas.method import Method
from plymill.schemas.records import Layer
from plymill.schemas.scores import (
    METHOD_PHASES,
    METHOD_SCORES,
    PLAYER_GAMES,
    SQL_VERSION,
    STRENGTHS,
)
from plymill.schemas.tables import conform, with_columns

# A batch takes about 250 bytes a ply, and 0.2 s to plan whatever its size.
_BATCH_PLIES = 500_000
_BOUNDED = "CREATE TEMP TABLE bounded AS FROM bounded_in_order"
_IN_ORDER = "CREATE TEMP TABLE in_order AS FROM steps ORDER BY _row"


def scores_layer(book: str | None = None) -> Layer:
    """The layer of `score_games`. `book` is the digest of a book other than the bundled one."""
    return method_layer("player_games", built_in_methods(), book)


def method_layer(kind: str, methods: Sequence[Method], book: str | None = None) -> Layer:
    settings: dict[str, Any] = {
        "sql_version": SQL_VERSION,
        "methods": [method.parameters for method in methods],
        "book": book,
    }
    return Layer(digest([kind, settings], 16), kind, settings)


def score_games(games: pa.Table, plies: pa.Table) -> pa.Table:
    """The `player_games` rows of the built-in methods: two a game, in the order of `games`."""
    query = "FROM _built_in_scores('games', 'bounded') ORDER BY game_id, color DESC"
    scores = _score(games, plies, built_in_methods(), query, PLAYER_GAMES)
    twice = np.repeat(np.arange(len(games)), 2)
    columns = {f"game_{name}": values.take(twice) for name, values in _details(games).items()}
    columns["site_accuracy"] = pa.array(_site_accuracies(games).ravel(), from_pandas=True)
    return with_columns(scores, columns)


def _details(games: pa.Table) -> dict[str, pa.ChunkedArray]:
    def tag(name: str) -> pa.ChunkedArray:
        values = pc.map_lookup(games["tags"], name, "last")
        return pc.if_else(pc.is_in(values, pa.array(["", "?", "-"])), None, values)

    site = pc.coalesce(tag("Site"), games["url"])
    host = pc.replace_substring_regex(site, r"^https?://(?:www\.)?([^/]+).*", r"\1")
    return {
        "opening": games["opening"],
        "event": games["event"],
        "site": host,
        "round": tag("Round"),
    }


def _site_accuracies(games: pa.Table) -> npt.NDArray[np.float64]:
    """White's and Black's for each game, from its tags; NaN where none is stated."""
    sides = []
    for color in ("White", "Black"):
        texts = pc.map_lookup(games["tags"], f"{color}Accuracy", "last")
        is_percent = pc.match_substring_regex(texts, r"^(100|\d\d?)(\.\d+)?$")
        sides.append(pc.if_else(is_percent, texts, None).cast(pa.float64()).to_numpy())
    return np.column_stack(sides)


def score_method(
    games: pa.Table, plies: pa.Table, method: Method, *, by_phase: bool = False
) -> pa.Table:
    """One method's `method_scores` rows, or its `method_phases` rows."""
    query = (
        f"FROM _side_scores('games', 'bounded', {quoted(method.name)}, {by_phase}) "
        "ORDER BY game_id, color DESC, lichess_phase DESC"
    )
    return _score(games, plies, (method,), query, METHOD_PHASES if by_phase else METHOD_SCORES)


def score_strength(games: pa.Table, plies: pa.Table, method: Method) -> pa.Table:
    """A fitted method's score for each colour that has one."""
    query = f"FROM _strengths('in_order', {quoted(method.name)}) ORDER BY game_id, color DESC"
    return _score(games, plies, (method,), query, STRENGTHS, _IN_ORDER)


def strength_cells(games: pa.Table, plies: pa.Table, method: Method) -> pa.Table:
    """For each counted move: `game_id`, which is the game's row, `color`, and its four cells."""
    with batch_of(games, plies, (method,)) as batch:
        batch.execute(_IN_ORDER)
        cells = batch.sql(f"FROM _strength_cells('in_order', {quoted(method.name)})")
        return cells.to_arrow_table()


def _score(
    games: pa.Table,
    plies: pa.Table,
    methods: tuple[Method, ...],
    query: str,
    schema: pa.Schema,
    preparation: str = _BOUNDED,
) -> pa.Table:
    scored = [schema.empty_table()]
    numbers = game_numbers(games, plies)
    if np.any(np.diff(numbers) < 0):
        order = np.argsort(numbers, kind="stable")
        plies, numbers = plies.take(order), numbers[order]
    batch_games = len(games) // (len(plies) // _BATCH_PLIES + 1) + 1
    for first in range(0, len(games), batch_games):
        some_games = games.slice(first, batch_games)
        start, end = numbers.searchsorted([first, first + batch_games])
        with batch_of(some_games, plies.slice(start, end - start), methods) as batch:
            batch.execute(preparation)
            # Through a table, since a relation would bind this large query a second time.
            batch.execute(f"CREATE TEMP TABLE scored AS {query}")
            rows = batch.table("scored").to_arrow_table()
        keys = some_games.select(["analysis", "game_id"]).take(rows["game_id"])
        for name in keys.column_names:
            rows = rows.set_column(rows.column_names.index(name), name, keys[name])
        scored.append(conform(rows, schema))
    return pa.concat_tables(scored)
