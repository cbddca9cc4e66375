"""The network of `model/network.py` in a form that autograd can differentiate."""

from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd.extend import defvjp, primitive
from scipy.linalg import solveh_banded

from plymill.workers.model.network import DILATIONS, Beliefs, with_neighbours

Array = Any  # numpy's, or autograd's wrapper of one


def outputs_of(layers: list[Array], inputs: Array, inside: Array, dropout: Array) -> Array:
    """Games lie end to end. `inside` is 0 in the rows between them, which act as padding."""
    first, *middle, last = layers
    hidden = _rectified(_apply(first, inputs), inside)
    for layer, dilation in zip(middle, DILATIONS, strict=True):
        hidden = hidden + _rectified(_apply(layer, _with_neighbours(hidden, dilation)), inside)
    return _doubled(_apply(last, hidden * dropout)).T


def best_fit(beliefs: Beliefs, linked: Array) -> Array:
    """`linked` is 0 for the moves that would join two games."""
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
