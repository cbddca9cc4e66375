"""Moves by their situation, and the usual value of any quantity in each situation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from plymill.base.sqltext import render_sql
from plymill.schemas.skill import BANDS, USUAL_TABLES
from plymill.studies.fit.ridge import Floats
from plymill.studies.fit.sides import Examples

# Each row counts as if it had this many more average moves. It is small, since it leaves a bias.
_PRIOR_MOVES = 3
_ROUNDS = 20


class Moves:
    """Each is one move, or `counts` moves that have all their bands in common."""

    def __init__(self, bands: pa.Table, counts: ArrayLike = 1.0) -> None:
        self._bands = {name: bands[f"{name}_band"].to_numpy() for name in BANDS}
        self.loss_bands: NDArray[np.integer] = self._bands["loss"]
        self.counts: Floats = np.broadcast_to(np.asarray(counts, float), len(bands))

    @classmethod
    def to_learn_from(cls, examples: Examples) -> Self:
        query = render_sql("studies/fit/sql/situations.sql", bands=BANDS)
        rows = examples.connection.sql(query).to_arrow_table()
        return cls(rows, rows["weight"].to_numpy() / examples.sides.mean_weight)

    def rows(self, facts: Sequence[str]) -> NDArray[np.intp]:
        """Each move's row in a table by these facts."""
        bands = [self._bands[fact] for fact in facts]
        return np.asarray(np.ravel_multi_index(bands, shape_of(facts)))


@dataclass(frozen=True)
class Factors:
    """A usual value is `mean` times a factor from each of USUAL_TABLES."""

    mean: float
    tables: dict[str, Floats]

    def of(self, moves: Moves) -> Floats:
        factors = [self.tables[name][moves.rows(facts)] for name, facts in USUAL_TABLES.items()]
        return np.asarray(self.mean * np.prod(factors, axis=0))


def usual_values(moves: Moves, values: NDArray[np.floating] | NDArray[np.bool_]) -> Factors:
    """Fit the usual value in each situation, by iterative proportional fitting.

    In the end, the usual values of the moves in any row of any table add up to their real values.
    So being in such a situation earns nothing.
    """
    mean = float(np.average(values, weights=moves.counts))
    tables = {name: np.ones(np.prod(shape_of(facts))) for name, facts in USUAL_TABLES.items()}
    rows = {name: moves.rows(facts) for name, facts in USUAL_TABLES.items()}

    def sums(name: str, terms: Floats) -> Floats:
        return np.asarray(np.bincount(rows[name], terms, len(tables[name])) + _PRIOR_MOVES * mean)

    real = {name: sums(name, moves.counts * values) for name in tables}
    usual = moves.counts * mean
    for _ in range(_ROUNDS if mean else 0):
        for name in tables:
            usual /= tables[name][rows[name]]
            tables[name] = real[name] / sums(name, usual)
            usual *= tables[name][rows[name]]
    return Factors(mean, tables)


def shape_of(facts: Sequence[str]) -> tuple[int, ...]:
    return tuple(len(BANDS[fact].labels) for fact in facts)
