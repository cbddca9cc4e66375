"""Fitting a method's `[strength]` to a lake, part by part."""

from collections.abc import Iterator

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace
from scipy import sparse

from plymill.base.errors import PlymillError
from plymill.pipeline.grading.catalog import built_in_methods
from plymill.pipeline.grading.macros import render_sql
from plymill.pipeline.grading.scores import strength_cells
from plymill.pipeline.query.fitted import POOL_SQL
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.research.fitting.ridge import CELLS, Floats, Moments, fit_points
from plymill.schemas.method import Method
from plymill.schemas.strength import TABLES, Rows, Strength

HELD_OUT_PERCENT = 30
MIN_PLAYER_GAMES = 200


def fit_method(
    connection: duckdb.DuckDBPyConnection, snapshot: Snapshot, condition: str, name: str
) -> Method:
    """`condition` chooses among `games`."""
    base, analysis = built_in_methods()[0], snapshot.analyses[0].name
    facts = choose_sides(connection, condition).to_pylist()[0]
    if facts["player_games"] < MIN_PLAYER_GAMES or not facts["held_out"]:
        raise PlymillError(
            f"A fit needs {MIN_PLAYER_GAMES} scored player-games with a name and a rating, and "
            f"more of other players to test it. These games have {facts['player_games']:,} and "
            f"{facts['held_out']:,}. Grade more; 20,000 games of many players give a good fit."
        )
    learning, validating = Moments(), Moments()
    for counts, sides in _counts(connection, snapshot, base):
        validates, ratings = sides["validates"].to_numpy(), sides["rating"].to_numpy()
        for moments, rows in ((validating, validates), (learning, ~validates)):
            moments.add(counts[rows], ratings[rows])
    start, points = fit_points(learning, validating)
    strength = Strength(
        analysis,
        tuple(facts["speeds"]),
        tuple(facts["pool"]),
        facts["player_games"],
        HELD_OUT_PERCENT,
        (facts["lowest"], facts["highest"]),
        round(start, 2),
        **_tables(points),
    )
    description = (
        f"Rating points, fitted to {strength.player_games:,} player-games under {analysis}."
    )
    no_accuracy = replace(base.game, mean="none")
    return replace(base, name=name, description=description, game=no_accuracy, strength=strength)


def choose_sides(connection: duckdb.DuckDBPyConnection, condition: str) -> pa.Table:
    values = {"condition": condition, "held_out_percent": HELD_OUT_PERCENT, "pool": POOL_SQL}
    return connection.sql(
        render_sql("pipeline/research/fitting/sides.sql", **values)
    ).to_arrow_table()


def held_out_errors(connection: duckdb.DuckDBPyConnection, method: Method) -> pa.Table:
    """After `choose_sides`, on a connection that has the method."""
    query = render_sql("pipeline/research/fitting/held_out.sql", column=method.score_column)
    return connection.sql(query).to_arrow_table()


def _counts(
    connection: duckdb.DuckDBPyConnection, snapshot: Snapshot, method: Method
) -> Iterator[tuple[sparse.csr_array, pa.Table]]:
    """Some sides that the fit learns from, with their numbers of moves in each cell."""
    for games, plies in snapshot.read_in_batches():
        connection.register("batch", games.select(["game_id"]))
        query = "FROM fit_sides SEMI JOIN batch USING (game_id) WHERE NOT is_held_out"
        if not (sides := connection.sql(query).to_arrow_table()):
            continue
        cells = strength_cells(games, plies, method)
        numbers = np.concatenate([cells[table].to_numpy() - 1 for table in TABLES])
        rows = np.tile(_side_numbers(cells["game_id"], cells["color"]), len(TABLES))
        counts = sparse.csr_array((np.ones(len(rows)), (rows, numbers)), (2 * len(games), CELLS))
        games_of_sides = pc.index_in(sides["game_id"], games["game_id"])
        yield counts[_side_numbers(games_of_sides, sides["color"])], sides


def _side_numbers(games: pa.ChunkedArray, colors: pa.ChunkedArray) -> np.typing.NDArray[np.int64]:
    return np.asarray(2 * games.to_numpy() + pc.equal(colors, "black").to_numpy())


def _tables(points: Floats) -> dict[str, Rows]:
    values = iter(points.round(2).tolist())
    return {
        name: {label: tuple(next(values) for _ in columns) for label in labels}
        for name, (labels, _, columns) in TABLES.items()
    }
