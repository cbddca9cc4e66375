"""Comparing an analysis with a reference on the games that they share."""

from dataclasses import dataclass
from importlib import resources

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.fidelity.bootstrap import Bootstrap, Estimate, Floats
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.method import Method

# Graded at a time, which bounds the memory: about 150,000 plies for each analysis.
BATCH_GAMES = 2000


@dataclass(frozen=True)
class Question:
    reference: str
    baseline: str | None  # another analysis, whose figures are subtracted game by game
    method: Method
    run: str | None
    seed: int


@dataclass(frozen=True)
class Figure:
    measure: str
    estimate: Estimate
    difference: Estimate | None = None  # from the baseline's


@dataclass(frozen=True)
class Comparison:
    analysis: str
    games: int
    figures: tuple[Figure, ...]

    def __getitem__(self, measure: str) -> Figure:
        return next(figure for figure in self.figures if figure.measure == measure)


def compare(
    connection: duckdb.DuckDBPyConnection, state: LakeState, analysis: str, question: Question
) -> Comparison | None:
    """None if no game is shared. `connection` must see every analysis of the lake."""
    baseline = question.baseline if question.baseline != analysis else None
    sides = [analysis, baseline] if baseline else [analysis]
    names = {"analyses": [question.reference, *sides]}
    connection.execute(_sql("ratios"))
    connection.execute(_sql("shared"), names | {"run": question.run, "batch_games": BATCH_GAMES})
    games = len(connection.table("shared"))
    if not games:
        return None
    bootstraps: dict[str, Bootstrap] = {}
    for batch in range(-(-games // BATCH_GAMES)):
        asked = {"batch": batch, "reference": question.reference, "method": question.method.name}
        rows: pa.Table = connection.sql(_sql("agreement"), params=names | asked).to_arrow_table()
        measures = rows.column_names[1:]
        for side in sides:
            bootstrap = bootstraps.setdefault(side, Bootstrap(len(measures), question.seed))
            bootstrap.add(_pairs(rows.filter(pc.field("analysis") == side).select(measures)))
    own = bootstraps[analysis]
    differences = own.estimates(minus=bootstraps[baseline]) if baseline else [None] * len(measures)
    measures = [name.replace("score", question.method.move.measure) for name in measures]
    figures = [
        *map(Figure, measures, own.estimates(), differences),
        Figure("cpu_ms_per_ply", _cpu_ms_per_ply(state, analysis)),
        Figure("reference_cpu_ms_per_ply", _cpu_ms_per_ply(state, question.reference)),
    ]
    return Comparison(analysis, games, tuple(figures))


def _sql(name: str) -> str:
    return (resources.files(__package__) / f"{name}.sql").read_text("utf-8")


def _pairs(rows: pa.Table) -> Floats:
    columns = [pc.list_flatten(column).to_numpy().reshape(-1, 2) for column in rows.columns]
    return np.stack(columns, axis=1)


def _cpu_ms_per_ply(state: LakeState, analysis: str) -> Estimate:
    """Over all of its games, since the log keeps CPU time by file and not by game."""
    parts = state.parts(analysis)
    seconds = sum(part.games.cpu_seconds for part in parts)
    plies = sum(part.plies.rows for part in parts)
    return Estimate(round(1000 * seconds / plies, 6) if seconds and plies else None)
