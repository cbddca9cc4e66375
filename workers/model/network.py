"""A small convolutional network over a game's positions, and how its outputs become evals.

Rows must repeat on every host. So the layers multiply and add whole numbers, whose sums do not
depend on their order, and the rest uses only +, -, *, / and square roots, which IEEE 754 fixes
to the last bit. `exp` and `log` differ between maths libraries.
"""

import functools
import itertools
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from plymill.workers.model.inputs import INPUTS

Floats = NDArray[np.float64]


class Outputs(NamedTuple):
    """The network's 12 outputs, in the order of its last layer. Each has a number per position."""

    # How far to move the value towards each of five earlier values.
    toward_1_depth_back: Any
    toward_2_depths_back: Any
    toward_3_depths_back: Any
    toward_first_depth: Any
    toward_previous_pass: Any
    value_shift: Any
    value_stretch: Any  # away from 0
    value_confidence: Any
    # Of the move that was played.
    loss_confidence: Any
    loss_shift: Any
    loss_stretch: Any
    expected_error: Any

    @classmethod
    def of(cls, rows: Any) -> "Outputs":
        return cls(*(rows[number] for number in range(OUTPUTS)))


OUTPUTS = len(Outputs._fields)
# A layer with this reach sees the means of the mover's and of the opponent's positions. That is how
# the network knows how clean each side's play is.
WHOLE_GAME = 0
# A short game says little, so its means include this many positions of zeros.
PRIOR_POSITIONS = 8
# The whole numbers that stand for 1.
_WEIGHT_UNIT, _ACTIVATION_UNIT = 4096, 1024
_WEIGHT_TYPE = np.dtype("<i2")


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The size of a network."""

    inputs: int  # how many it reads, from the first of `inputs.py` on
    channels: int
    reaches: tuple[int, ...]  # how many plies to either side each middle layer looks

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """The shape of each layer's weights. The last row holds the biases."""
        return [
            (self.inputs + 1, self.channels),
            *[(3 * self.channels + 1, self.channels)] * len(self.reaches),
            (self.channels + 1, OUTPUTS),
        ]


class Network(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    weights: bytes  # the layers, row by row, as little-endian 16-bit integers
    error_unit: float  # the expected error that counts as 1
    # The default is for the analyses in older lakes, which do not record a layout.
    layout: Layout = Layout(inputs=50, channels=32, reaches=(1, 2, 4, 8))

    def __post_init__(self) -> None:
        size = sum(rows * columns for rows, columns in self.layout.shapes) * _WEIGHT_TYPE.itemsize
        if len(self.weights) != size or not 0 < self.error_unit < np.inf:
            raise ValueError("its weights or its unit of error are wrong")
        if not 0 < self.layout.inputs <= INPUTS or min(self.layout.reaches, default=0) < 0:
            raise ValueError("its layout is unknown")

    def outputs(self, inputs: Floats) -> Floats:
        """Return a row for each output, from a row of inputs for each position."""
        first, *middle, last = _layers(self.weights, self.layout)
        whole_inputs = np.rint(inputs[:, : self.layout.inputs] * _ACTIVATION_UNIT)
        hidden = np.maximum(_apply(first, whole_inputs), 0)
        for layer, reach in zip(middle, self.layout.reaches, strict=True):
            seen = _with_means(hidden) if reach == WHOLE_GAME else with_neighbours(hidden, reach)
            hidden += np.maximum(_apply(layer, seen), 0)
        return _apply(last, hidden).T / _ACTIVATION_UNIT


def packed(layers: list[Any]) -> bytes:
    """Return trained layers as a `Network`'s weights."""
    scaled = np.concatenate([layer.ravel() for layer in layers]) * _WEIGHT_UNIT
    limits = np.iinfo(_WEIGHT_TYPE)
    return bytes(np.rint(scaled).clip(limits.min, limits.max).astype(_WEIGHT_TYPE))


def unpacked(weights: bytes, layout: Layout) -> list[Floats]:
    """Return a `Network`'s weights as layers.

    Dividing by a power of two is exact, so these floats still add up like whole numbers.
    """
    numbers = np.frombuffer(weights, _WEIGHT_TYPE) / _WEIGHT_UNIT
    ends = itertools.accumulate(rows * columns for rows, columns in layout.shapes)
    return list(map(np.reshape, np.split(numbers, list(ends)), layout.shapes))


@functools.lru_cache(maxsize=4)
def _layers(weights: bytes, layout: Layout) -> list[tuple[Floats, Floats]]:
    return [(layer[:-1], layer[-1] * _ACTIVATION_UNIT) for layer in unpacked(weights, layout)]


def _apply(layer: tuple[Floats, Floats], activations: Floats) -> Floats:
    weights, biases = layer
    return np.rint(activations @ weights + biases)


def with_neighbours(rows: NDArray[Any], distance: int) -> NDArray[Any]:
    """Each row between those `distance` before and after it, with zeros past the ends."""
    joined = np.zeros((len(rows), 3, rows.shape[1]), rows.dtype)
    joined[distance:, 0], joined[:, 1] = rows[:-distance], rows
    joined[:-distance, 2] = rows[distance:]
    return joined.reshape(len(rows), -1)


def _with_means(rows: Floats) -> Floats:
    """Put each row between the mean of its own side's rows and the mean of the other side's."""
    joined = np.empty((len(rows), 3, rows.shape[1]))
    joined[:, 1] = rows
    for side in (0, 1):
        own = rows[side::2]
        mean = np.rint(own.sum(axis=0) / (len(own) + PRIOR_POSITIONS))
        joined[side::2, 0] = joined[1 - side :: 2, 2] = mean
    return joined.reshape(len(rows), -1)


class Beliefs(NamedTuple):
    """What the network expects of each position and of each move, and how firmly.

    Values are from the side to move, so a move's loss is the sum of the values on either side of
    it. The evals are the values that fit both by weighted least squares.
    """

    value: Any
    value_weight: Any
    loss: Any  # of the move that was played from the position
    loss_weight: Any


def beliefs_of(outputs: Any, scores: Floats) -> Beliefs:
    """Turn the network's outputs into beliefs about evals and losses.

    `scores` is `Evidence.scores`. Training calls this too, with arrays that track gradients.
    """
    output = Outputs.of(outputs)
    score, loss, *changes = scores
    value = (
        score + 0.03 * output.value_shift + 0.1 * output.value_stretch * score * (1 - score * score)
    )
    shares = (
        output.toward_1_depth_back,
        output.toward_2_depths_back,
        output.toward_3_depths_back,
        output.toward_first_depth,
        output.toward_previous_pass,
    )
    for share, change in zip(shares, changes, strict=True):
        value = value + 0.2 * share * change
    # No move is played from the last position.
    return Beliefs(
        value=value,
        value_weight=_positive(output.value_confidence) + 0.001,
        loss=(0.02 * output.loss_shift + (0.7 + 0.3 * output.loss_stretch) * loss)[:-1],
        loss_weight=_positive(output.loss_confidence)[:-1],
    )


def expected_errors(outputs: Any) -> Any:
    """How much the error in each position's eval is expected to distort the grades."""
    return _positive(Outputs.of(outputs).expected_error)


def _positive(number: Any) -> Any:
    """Close to `exp` for small numbers."""
    above = (abs(number) + number) / 2
    below = above - number
    return (1 + above * (1 + above / 2)) / (1 + below * (1 + below / 2))


def best_fit(beliefs: Beliefs) -> Floats:
    """Solve the tridiagonal normal equations in plain floats, since LAPACK's bits vary by CPU."""
    values, weights, losses, loss_weights = (array.tolist() for array in beliefs)
    # Forward, each position takes in what the earlier ones say of it.
    for index, (loss, loss_weight) in enumerate(zip(losses, loss_weights, strict=True)):
        carried = weights[index] * loss_weight / (weights[index] + loss_weight)
        weights[index + 1] += carried
        share = carried / weights[index + 1]
        values[index + 1] += share * (loss - values[index] - values[index + 1])
    # Backward, what the later ones say.
    for index in reversed(range(len(losses))):
        share = loss_weights[index] / (weights[index] + loss_weights[index])
        values[index] += share * (losses[index] - values[index + 1] - values[index])
    return np.array(values)
