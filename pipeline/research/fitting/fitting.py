"""Fitting a method's `[strength]` to a lake, part by part."""

from collections.abc import Iterator

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace
from scipy import sparse

from plymill.pipeline.grading.catalog import built_in_methods
from plymill.pipeline.grading.macros import render_sql
from plymill.pipeline.grading.scores import strength_cells
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.research.fitting.ridge import CELLS, Floats, Moments, fit_points
from plymill.pipeline.research.fitting.sides import HELD_OUT_PERCENT, FitSides
from plymill.schemas.method import Method
from plymill.schemas.strength import TABLES, Rows, Strength


def fit_method(
    connection: duckdb.DuckDBPyConnection, snapshot: Snapshot, sides: FitSides, name: str
) -> Method:
    """Needs `fit_sides`."""
    base, analysis = built_in_methods()[0], snapshot.analyses[0].name
    learning, validating = Moments(), Moments()
    for counts, batch in _counts(connection, snapshot, base):
        validates, ratings = batch["validates"].to_numpy(), batch["rating"].to_numpy()
        # The penalties are made for weights of about 1. Rounding makes equal weights exactly 1.
        weights = (batch["weight"].to_numpy() / sides.mean_weight).round(8)
        for moments, rows in ((validating, validates), (learning, ~validates)):
            moments.add(counts[rows], ratings[rows], weights[rows])
    start, points = fit_points(learning, validating)
    strength = Strength(
        analysis,
        tuple(sides.speeds),
        tuple(sides.pools),
        sides.player_games,
        HELD_OUT_PERCENT,
        (sides.lowest_rating, sides.highest_rating),
        round(start, 2),
        **_tables(points),
    )
    description = f"Rating points, fitted to {sides.player_games:,} player-games under {analysis}."
    if sides.is_weighted:
        description += " The games are weighted back to their population."
    no_accuracy = replace(base.game, mean="none")
    return replace(base, name=name, description=description, game=no_accuracy, strength=strength)


def held_out_errors(connection: duckdb.DuckDBPyConnection, method: Method) -> pa.Table:
    """Needs `fit_sides`, on a connection that has the method."""
    query = render_sql("pipeline/research/fitting/held_out.sql", column=method.score_column)
    return connection.sql(query).to_arrow_table()


def _counts(
    connection: duckdb.DuckDBPyConnection, snapshot: Snapshot, method: Method
) -> Iterator[tuple[sparse.csr_array, pa.Table]]:
    """For each batch, the sides that the fit learns from, and their moves counted by cell."""
    for games, plies in snapshot.read_in_batches():
        connection.register("batch", games.select(["game_id"]))
        query = "FROM fit_sides SEMI JOIN batch USING (game_id) WHERE NOT is_held_out"
        if not (sides := connection.sql(query).order("game_id, color").to_arrow_table()):
            continue
        cells = strength_cells(games, plies, method)
        # Each move counts once in every table. The SQL numbers the cells from 1.
        columns = np.concatenate([cells[table].to_numpy() - 1 for table in TABLES])
        rows = np.tile(_side_numbers(cells["game_id"], cells["color"]), len(TABLES))
        counts = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (2 * len(games), CELLS))
        games_of_sides = pc.index_in(sides["game_id"], games["game_id"])
        yield counts[_side_numbers(games_of_sides, sides["color"])], sides


def _side_numbers(games: pa.ChunkedArray, colors: pa.ChunkedArray) -> np.typing.NDArray[np.int64]:
    """White and Black of the batch's game number n are the sides 2n and 2n + 1."""
    return np.asarray(2 * games.to_numpy() + pc.equal(colors, "black").to_numpy())


def _tables(points: Floats) -> dict[str, Rows]:
    values = iter(points.round(2).tolist())
    return {
        name: {label: tuple(next(values) for _ in columns) for label in labels}
        for name, (labels, _, columns) in TABLES.items()
    }
