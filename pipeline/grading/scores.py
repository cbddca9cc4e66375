"""The scores of a part's games, and the layers under which they are stored."""

from collections.abc import Sequence
from typing import Any

import duckdb
import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.sqltext import quoted
from plymill.pipeline.grading.batch import GradingBatch, batch_of, bounded_batches
from plymill.pipeline.grading.catalog import built_in_methods
from plymill.schemas.analysis import digest
from plymill.schemas.layers import DERIVED_KINDS, SCORES_LAYER
from plymill.schemas.method import Method
from plymill.schemas.records import Layer
from plymill.schemas.scores import (
    FITTED_SCORES,
    GAME_FACTS,
    METHOD_PHASES,
    METHOD_SCORES,
    PLAYER_GAMES,
)
from plymill.schemas.tables import conform, with_columns

# The columns of a part's plies that one method's scores follow from. Older parts lack some.
SCORED_COLUMNS = (
    *("analysis", "game_id", "ply", "color", "uci", "best_uci", "eval_cp", "eval_mate"),
    *("legal_moves", "lichess_phase", "is_book"),
    *("mover_cp_before", "mover_mate_before", "seconds_spent"),
)

_IN_ORDER = "CREATE TEMP TABLE in_order AS FROM steps ORDER BY _row"
_BUILT_IN_SCORES = """
    WITH scores AS (FROM _built_in_scores('games', 'bounded'))
    FROM _with_game_facts('scores', 'games', 'bounded')
    ORDER BY game_id, color DESC
"""
_SKILL_BANDS = r"""
    SELECT game_id, color, legal_moves > 1 AS has_choice, COLUMNS('^_(.*_band)$') AS '\1'
    FROM _with_bands('in_order')
    WHERE _lichess_cp_loss IS NOT NULL
"""
_GAME_FACTS = """
    WITH sides AS (FROM _sides('games'))
    FROM _with_game_facts('sides', 'games', 'bounded')
    ORDER BY game_id, color DESC
"""


def scores_layer(book: str | None = None) -> Layer:
    """The layer of `score_games`. `book` is the digest of a book other than the bundled one."""
    return method_layer(SCORES_LAYER.name, built_in_methods(), book)


def method_layer(kind: str, methods: Sequence[Method], book: str | None = None) -> Layer:
    settings: dict[str, Any] = {
        "sql_version": DERIVED_KINDS[kind].version,
        "methods": list(map(_stored_parameters, methods)),
        "book": book,
    }
    return Layer(digest([kind, settings], 16), kind, settings)


def _stored_parameters(method: Method) -> dict[str, Any]:
    """Return the parameters that a layer's key is made from.

    A newer key is left out while it is unset, so that the scores of older lakes keep their layer.
    """
    parameters = method.parameters
    if method.skip.after_plies is None:
        del parameters["skip"]["after_plies"]
    return parameters


def score_games(games: pa.Table, plies: pa.Table) -> pa.Table:
    """The `player_games` rows of the built-in methods: two a game, in the order of `games`."""
    batches = bounded_batches(games, plies, built_in_methods())
    return pa.concat_tables([PLAYER_GAMES.empty_table(), *map(score_batch, batches)])


def score_batch(batch: GradingBatch) -> pa.Table:
    """Return the `player_games` rows of one of `bounded_batches`."""
    games = batch.games
    scores = _rows(games, batch.connection, _BUILT_IN_SCORES, PLAYER_GAMES)
    twice = np.repeat(np.arange(len(games)), 2)
    columns = {f"game_{name}": values.take(twice) for name, values in _details(games).items()}
    columns["site_accuracy"] = pa.array(_site_accuracies(games).ravel(), from_pandas=True)
    return conform(with_columns(scores, columns), PLAYER_GAMES)


def game_facts(games: pa.Table, plies: pa.Table) -> pa.Table:
    """The GAME_FACTS of `score_games`' rows, without scoring the games."""
    schema, batches = pa.schema(GAME_FACTS), bounded_batches(games, plies, built_in_methods())
    facts = (_rows(batch.games, batch.connection, _GAME_FACTS, schema) for batch in batches)
    return pa.concat_tables([schema.empty_table(), *facts])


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
    """Read White's and Black's accuracy from each game's tags. It is NaN where none is stated."""
    sides = []
    for color in ("White", "Black"):
        texts = pc.map_lookup(games["tags"], f"{color}Accuracy", "last")
        is_percent = pc.match_substring_regex(texts, r"^(100|\d\d?)(\.\d+)?$")
        sides.append(pc.if_else(is_percent, texts, None).cast(pa.float64()).to_numpy())
    return np.column_stack(sides)


def score_method(
    games: pa.Table, plies: pa.Table, method: Method, *, by_phase: bool = False
) -> pa.Table:
    """Return one method's `method_scores` rows, or its `method_phases` rows.

    `plies` has the columns of PLIES, or SCORED_COLUMNS, which is faster.
    """
    query = (
        f"FROM _side_scores('games', 'bounded', {quoted(method.name)}, {by_phase}) "
        "ORDER BY game_id, color DESC, lichess_phase DESC"
    )
    schema = METHOD_PHASES if by_phase else METHOD_SCORES
    is_stored = set(SCORED_COLUMNS) <= set(plies.column_names)
    view = "stored_scored_steps" if is_stored else "scored_steps"
    batches = bounded_batches(games, plies, (method,), view)
    scores = (_rows(batch.games, batch.connection, query, schema) for batch in batches)
    return pa.concat_tables([schema.empty_table(), *scores])


def score_fitted(games: pa.Table, plies: pa.Table, method: Method) -> pa.Table:
    """A fitted method's score for each colour that has one."""
    table = f"{method.measure}s"
    query = f"FROM _{table}('in_order', {quoted(method.name)}) ORDER BY game_id, color DESC"
    with batch_of(games, plies, (method,)) as batch:
        batch.execute(_IN_ORDER)
        return _rows(games, batch, query, FITTED_SCORES[table])


def strength_cells(games: pa.Table, plies: pa.Table, method: Method) -> pa.Table:
    """Return a row for each counted move, with its game's row as `game_id`, its `color` and its
    four cells.
    """
    with batch_of(games, plies, (method,)) as batch:
        batch.execute(_IN_ORDER)
        cells = batch.sql(f"FROM _strength_cells('in_order', {quoted(method.name)})")
        return cells.to_arrow_table()


def skill_bands(games: pa.Table, plies: pa.Table) -> pa.Table:
    """Return a row for each move with a loss, with its game's row as `game_id`, its `color` and its
    bands.
    """
    with batch_of(games, plies, built_in_methods()) as batch:
        batch.execute(_IN_ORDER)
        return batch.sql(_SKILL_BANDS).to_arrow_table()


def _rows(
    games: pa.Table, batch: duckdb.DuckDBPyConnection, query: str, schema: pa.Schema
) -> pa.Table:
    """The query's rows, under their games' own analysis and id."""
    # Through a table, since a relation would bind a large query a second time.
    batch.execute(f"CREATE OR REPLACE TEMP TABLE result AS {query}")
    rows = batch.table("result").to_arrow_table()
    keys = games.select(["analysis", "game_id"]).take(rows["game_id"])
    return conform(with_columns(rows, {name: keys[name] for name in keys.column_names}), schema)
