"""Weighted ridge regression of rating on how many of a player's moves fall in each cell.

Only sums of products are kept, so memory does not grow with the lake.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from plymill.schemas.strength import TABLES

Floats = NDArray[np.float64]

CELLS = sum(len(labels) * len(columns) for labels, _, columns in TABLES.values())
PENALTIES = (100, 300, 1_000, 3_000, 10_000, 30_000, 100_000)


@dataclass
class Moments:
    """The weighted sums of products of these columns: 1, each cell's count, and the rating."""

    products: Floats = field(default_factory=lambda: np.zeros((CELLS + 2, CELLS + 2)))

    def add(self, counts: sparse.csr_array, ratings: NDArray[np.int32], weights: Floats) -> None:
        rows = sparse.hstack([np.ones((len(ratings), 1)), counts, ratings[:, None]], "csr", float)
        self.products += (rows.T @ sparse.diags_array(weights) @ rows).toarray()

    def squared_error(self, coefficients: Floats) -> float:
        residual = np.append(coefficients, -1)
        return float(residual @ self.products @ residual)


def fit_points(learning: Moments, validating: Moments) -> tuple[float, Floats]:
    """The start and each cell's points, with the penalty that predicts `validating` best."""
    basis = _basis()
    errors = {p: validating.squared_error(_solved(learning.products, basis, p)) for p in PENALTIES}
    penalty = min(PENALTIES, key=lambda each: errors[each])
    best = _solved(learning.products + validating.products, basis, penalty)
    return float(best[0]), best[1:]


def _solved(products: Floats, basis: sparse.csr_array, penalty: float) -> Floats:
    gram = basis.T @ (basis.T @ products[:-1, :-1]).T
    penalties = np.full(len(gram), float(penalty))
    penalties[0] = 1e-9  # the start is not shrunk
    gram[np.diag_indices_from(gram)] += penalties
    return np.asarray(
        basis @ linalg.solve(gram, basis.T @ products[:-1, -1], assume_a="pos", check_finite=False)
    )


def _basis() -> sparse.csr_array:
    """A cell's points are its own term plus shared terms, so a rare cell follows similar ones.

    Cells of a table share a term if they have the same column and their rows' names have a phrase
    in common, such as "ply 1-12". The matrix has a row for each cell and a column for each term.
    The first row and column are the start's.
    """
    terms: dict[object, int] = {"start": 0}
    entries, cell = [(0, 0)], 0
    for table, (labels, _, columns) in TABLES.items():
        for label in labels:
            for column in columns:
                cell += 1
                for phrase in dict.fromkeys([label, *label.split(", ")]):
                    term = terms.setdefault((table, phrase, column), len(terms))
                    entries.append((cell, term))
    return sparse.csr_array((np.ones(len(entries)), tuple(np.transpose(entries))))
