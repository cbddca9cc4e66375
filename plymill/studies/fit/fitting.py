"""Fitting a method to a lake, and its `[strength]` part by part."""

from collections.abc import Iterator, Sequence

import duckdb
import numpy as np
import pyarrow as pa
from msgspec.structs import replace
from scipy import sparse

from plymill.base.sqltext import render_sql
from plymill.pipeline.grading.catalog import built_in_methods
from plymill.pipeline.grading.scores import strength_cells
from plymill.schemas.analysis import EMBEDDED
from plymill.schemas.method import Method
from plymill.schemas.strength import TABLES, Rows, Strength
from plymill.studies.fit.ridge import CELLS, Floats, Moments, fit_points
from plymill.studies.fit.sides import HELD_OUT_PERCENT, Examples, side_numbers
from plymill.studies.fit.skill import fit_skill


def fit_method(
    examples: Examples, more: Sequence[Examples], name: str, *, is_skill: bool
) -> Method:
    """Fit a metric to the players' ratings. Only skill learns from `more` analyses."""
    base, unit = built_in_methods()[0], "Skill" if is_skill else "Rating points"
    description = f"{unit}, fitted to {' and '.join(map(_described, (examples, *more)))}."
    if examples.sides.is_weighted:
        description += " The games are weighted back to their population."
    no_accuracy = replace(base.game, mean="none")
    method = replace(base, name=name, description=description, game=no_accuracy)
    if is_skill:
        return replace(method, skill=fit_skill(examples, more))
    return replace(method, strength=_fit_strength(examples))


def _described(examples: Examples) -> str:
    is_embedded = examples.analysis == EMBEDDED.name
    how = "with the evals that came with them" if is_embedded else f"of {examples.analysis}"
    return f"{examples.sides.player_games:,} player-games {how}"


def _fit_strength(examples: Examples) -> Strength:
    learning, validating, sides = Moments(), Moments(), examples.sides
    for counts, batch in _counts(examples, built_in_methods()[0]):
        validates, ratings = batch["validates"].to_numpy(), batch["rating"].to_numpy()
        # The penalties are made for weights of about 1. Rounding makes equal weights exactly 1.
        weights = (batch["weight"].to_numpy() / sides.mean_weight).round(8)
        for moments, rows in ((validating, validates), (learning, ~validates)):
            moments.add(counts[rows], ratings[rows], weights[rows])
    start, points = fit_points(learning, validating)
    return Strength(
        examples.analysis,
        tuple(sides.speeds),
        tuple(sides.pools),
        sides.player_games,
        HELD_OUT_PERCENT,
        (sides.lowest_rating, sides.highest_rating),
        round(start, 2),
        held_out_by_id=True,
        **_tables(points),
    )


def held_out_errors(connection: duckdb.DuckDBPyConnection, method: Method) -> pa.Table:
    """Measure a fitted method's errors on the held-out players.

    The connection must have the method and the table `fit_sides`.
    """
    query = render_sql("studies/fit/sql/held_out.sql", method=method)
    return connection.sql(query).to_arrow_table()


def _counts(examples: Examples, method: Method) -> Iterator[tuple[sparse.csr_array, pa.Table]]:
    """Yield each batch's moves, counted by cell, with the sides that the fit learns from."""
    for games, plies, sides in examples.batches():
        cells = strength_cells(games, plies, method)
        # Each move counts once in every table. The SQL numbers the cells from 1.
        columns = np.concatenate([cells[table].to_numpy() - 1 for table in TABLES])
        rows = np.tile(side_numbers(cells["game_id"], cells["color"]), len(TABLES))
        counts = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (2 * len(games), CELLS))
        yield counts[sides["side"].to_numpy()], sides


def _tables(points: Floats) -> dict[str, Rows]:
    values = iter(points.round(2).tolist())
    return {
        name: {label: tuple(next(values) for _ in columns) for label in labels}
        for name, (labels, _, columns) in TABLES.items()
    }
