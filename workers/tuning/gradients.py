"""The network of `model/network.py` in a form that autograd can differentiate."""

from collections.abc import Sequence
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd.extend import defvjp, primitive
from scipy.linalg import solveh_banded

from plymill.workers.model.network import PRIOR_POSITIONS, WHOLE_GAME, Beliefs, with_neighbours

Array = Any  # numpy's, or autograd's wrapper of one


def outputs_of(
    layers: list[Array], reaches: Sequence[int], inputs: Array, sides: Array, dropout: Array
) -> Array:
    """Return the network's outputs for games that lie end to end.

    `sides` has two columns for each game, which mark the rows of its two sides. The rows between
    games have no mark, and act as padding.
    """
    first, *middle, last = layers
    inside = sides.sum(axis=1, keepdims=True)
    hidden = _rectified(_apply(first, inputs), inside)
    for layer, reach in zip(middle, reaches, strict=True):
        if reach == WHOLE_GAME:
            added = _apply_with_means(layer, hidden, sides)
        else:
            added = _apply(layer, _with_neighbours(hidden, reach))
        hidden = hidden + _rectified(added, inside)
    return _doubled(_apply(last, hidden * dropout)).T


def _apply_with_means(layer: Array, rows: Array, sides: Array) -> Array:
    of_mover, of_row, of_opponent = anp.split(layer[:-1], 3)
    means = anp.dot((sides / (sides.sum(axis=0) + PRIOR_POSITIONS)).T, rows)
    opponents = np.arange(sides.shape[1]) ^ 1
    by_side = anp.dot(means, of_mover) + anp.dot(means[opponents], of_opponent) + layer[-1]
    return anp.dot(rows, of_row) + anp.dot(sides, by_side)


def best_fit(beliefs: Beliefs, linked: Array) -> Array:
    """Solve for the evals that fit the beliefs best.

    `linked` is 0 for the moves that would join two games.
    """
    links = beliefs.loss_weight * linked

    def on_both_sides(of_moves: Array) -> Array:
        return anp.append(of_moves, 0) + anp.append(0, of_moves)

    return _solve(
        beliefs.value_weight + on_both_sides(links),
        links,
        beliefs.value_weight * beliefs.value + on_both_sides(links * beliefs.loss),
    )


# Autograd would derive most of what follows, but its gradient of a slice is ten times as slow.

_apply = primitive(lambda layer, rows: rows @ layer[:-1] + layer[-1])
defvjp(
    _apply,
    lambda _, layer, rows: lambda gradient: np.vstack([rows.T @ gradient, gradient.sum(0)]),
    lambda _, layer, rows: lambda gradient: gradient @ layer[:-1].T,
)

_rectified = primitive(lambda rows, inside: np.maximum(rows, 0) * inside)
defvjp(_rectified, lambda result, *_: lambda gradient: gradient * (result > 0))

_doubled = primitive(lambda rows: rows.astype(np.float64))
defvjp(_doubled, lambda *_: lambda gradient: gradient.astype(np.float32))


def _from_neighbours(gradient: Array, distance: int) -> Array:
    before, own, after = gradient.reshape(len(gradient), 3, -1).swapaxes(0, 1)
    total = own.copy()
    total[:-distance] += before[distance:]
    total[distance:] += after[:-distance]
    return total


_with_neighbours = primitive(with_neighbours)
defvjp(_with_neighbours, lambda _, rows, distance: lambda g: _from_neighbours(g, distance))

# A symmetric tridiagonal system.
_solve = primitive(
    lambda diagonal, beside, right: solveh_banded([np.append(0, beside), diagonal], right)
)


def _beside_gradient(solution: Array, adjoint: Array) -> Array:
    return -adjoint[1:] * solution[:-1] - adjoint[:-1] * solution[1:]


defvjp(
    _solve,
    lambda x, diagonal, beside, _: lambda g: -_solve(diagonal, beside, g) * x,
    lambda x, diagonal, beside, _: lambda g: _beside_gradient(x, _solve(diagonal, beside, g)),
    lambda x, diagonal, beside, _: lambda g: _solve(diagonal, beside, g),
)
