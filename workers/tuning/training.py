"""Fitting the network to examples, by Adam."""

from collections.abc import Sequence

import numpy as np
from autograd import grad

from plymill.workers.model.network import Layout, Network, packed, unpacked
from plymill.workers.tuning.batches import Batch, Sampler
from plymill.workers.tuning.examples import SearchedGame
from plymill.workers.tuning.gradients import Array, outputs_of
from plymill.workers.tuning.objective import cost_of

_MOST_STEPS = 7000
# Weights that have been fitted already take smaller steps, so that they forget little.
_RATE_AFRESH, _RATE_ONWARD = 0.004, 0.0005
_WEIGHT_DECAY = 0.1
# Dropout biases the evals, so it ends after this share of the steps.
_DROPOUT, _DROPOUT_UNTIL = 0.15, 0.6
# The weights vary around the best ones, so those of the last steps are averaged.
_AVERAGED_SHARE = 0.3


def train(
    games: Sequence[SearchedGame],
    budgets: Sequence[int],
    start: Network,
    seed: int,
    *,
    afresh: bool,
) -> Network:
    """Fit a network like `start`, from its weights or `afresh`. `budgets` is as for `Sampler`."""
    random, layout = np.random.default_rng(seed), start.layout
    sampler = Sampler(games, budgets, layout, random)
    steps = min(200 + 2 * len(games), _MOST_STEPS)
    layers, rate = unpacked(start.weights, layout), _RATE_ONWARD
    if afresh:
        layers = [random.normal(0, 0.8 / np.sqrt(shape[0]), shape) for shape in layout.shapes]
        layers[-1] *= 0
        rate = _RATE_AFRESH
    optimiser = _Adam([*layers, np.zeros((sampler.sources, 3))])
    averaged = round(_AVERAGED_SHARE * steps)
    mean = [np.zeros_like(layer) for layer in layers]
    for step in range(steps):
        batch = sampler.batch()
        share = np.float32(_DROPOUT if afresh and step < _DROPOUT_UNTIL * steps else 0)
        kept = random.random((len(batch.sides), layout.channels), np.float32) >= share
        gradients = grad(_cost)(optimiser.parameters, layout, batch, kept / (1 - share))
        optimiser.step(gradients, rate * min((step + 1) / 50, 1 - 0.9 * step / steps))
        if step >= steps - averaged:
            for total, layer in zip(mean, optimiser.parameters, strict=False):
                total += layer / averaged
    return Network(packed(mean), error_unit=1.0, layout=layout)


def _cost(parameters: list[Array], layout: Layout, batch: Batch, dropout: Array) -> Array:
    *layers, scales = parameters
    inputs = batch.rows.inputs[:, : layout.inputs].astype(np.float32)
    return cost_of(outputs_of(layers, layout.reaches, inputs, batch.sides, dropout), scales, batch)


class _Adam:
    """The Adam optimiser, with weight decay on all but the last array, the scales."""

    def __init__(self, parameters: list[Array]) -> None:
        self.parameters = [array.astype(np.float32) for array in parameters]
        self._moments = [np.zeros((2, *array.shape)) for array in parameters]
        self._steps = 0

    def step(self, gradients: list[Array], rate: float) -> None:
        self._steps += 1
        for layer in self.parameters[:-1]:
            layer *= 1 - rate * _WEIGHT_DECAY
        for array, gradient, (mean, square) in zip(
            self.parameters, gradients, self._moments, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            array -= rate * mean / (np.sqrt(square / (1 - 0.99**self._steps)) + 1e-6)
