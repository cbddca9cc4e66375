"""Fitting the network to examples, by Adam, with constraints that keep move losses unbiased."""

from collections.abc import Sequence
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import grad_and_aux
from autograd.tracer import getval

from plymill.workers.model.network import CHANNELS, DILATIONS, SHAPES, packed
from plymill.workers.tuning.examples import Example, SearchedGame
from plymill.workers.tuning.gradients import Array, outputs_of
from plymill.workers.tuning.objective import score_batch

_MOST_STEPS = 5000
_LEARNING_RATE, _WEIGHT_DECAY = 0.004, 0.05
# Dropout shifts the biases, so it ends after this share of the steps.
_DROPOUT, _DROPOUT_UNTIL = 0.1, 0.6
# The weights vary around the best ones, and the biases around 0, so the last steps are averaged.
_AVERAGED_SHARE = 0.3
_MULTIPLIER_RATE, _DAMPING = 0.03, 0.6
# Games in a batch, for each preset.
_RECENT_GAMES, _OLDER_GAMES = 5, 7
_PADDING = max(DILATIONS)


def train(presets: Sequence[Sequence[SearchedGame]], seed: int) -> bytes:
    """A network's weights, from the games that each preset searched."""
    random = np.random.default_rng(seed)
    sampler = _Sampler(presets, random)
    steps = min(200 + 2 * max(map(len, presets)), _MOST_STEPS)
    sources = max(game.source for games in presets for game in games)
    layers = [random.normal(0, 0.8 / np.sqrt(rows), (rows, columns)) for rows, columns in SHAPES]
    layers[-1] *= 0
    optimiser = _Adam([*layers, np.zeros((sources, 3))])
    # One Lagrange multiplier for each of a preset's two biases, and their recent values.
    multipliers, recent = np.zeros((2, 2, len(presets)))
    averaged = round(_AVERAGED_SHARE * steps)
    mean = [np.zeros_like(layer) for layer in layers]
    for step in range(steps):
        batch, inside, constrained = sampler.batch()
        share = np.float32(_DROPOUT if step < _DROPOUT_UNTIL * steps else 0)
        dropout = (random.random((len(inside), CHANNELS), np.float32) >= share) / (1 - share)
        penalties = multipliers + _DAMPING * recent
        gradients, biases = grad_and_aux(_cost)(
            optimiser.parameters, batch, inside, dropout, constrained, penalties
        )
        optimiser.step(gradients, _LEARNING_RATE * min((step + 1) / 50, 1 - 0.9 * step / steps))
        multipliers += _MULTIPLIER_RATE * biases
        recent += 0.1 * (biases - recent)
        if step >= steps - averaged:
            for total, layer in zip(mean, optimiser.parameters, strict=False):
                total += layer / averaged
    return packed(mean)


def _cost(
    parameters: list[Array],
    batch: Example,
    inside: Array,
    dropout: Array,
    constrained: Array,
    penalties: Array,
) -> tuple[Array, Array]:
    *layers, scales = parameters
    outputs = outputs_of(layers, batch.inputs.astype(np.float32), inside[:, None], dropout)
    score = score_batch(outputs, scales, batch, inside)
    sums = anp.dot(score.biases, constrained[:-1])
    biases = getval(sums) / (constrained.sum(axis=0) + 1)
    return score.cost + anp.sum(penalties * sums) / len(inside), biases


class _Sampler:
    """Every batch has the same mix of games, however many there are of each kind."""

    def __init__(self, presets: Sequence[Sequence[SearchedGame]], random: np.random.Generator):
        self._random, self._presets = random, len(presets)
        self._groups = [
            (number, group, _OLDER_GAMES if older else _RECENT_GAMES)
            for number, games in enumerate(presets)
            for older in (False, True)
            if (group := [game for game in games if game.older == older])
        ]

    def batch(self) -> tuple[Example, Array, Array]:
        """Examples end to end; which rows are positions; and whose biases each row counts in."""
        examples: list[tuple[Any, ...]] = []
        for preset, games, count in self._groups:
            for number in self._random.integers(len(games), size=count):
                *earlier, last = games[number].passes
                is_last = self._random.random() < 0.6
                example = last if is_last else earlier[self._random.integers(len(earlier))]
                constrained = np.zeros((len(example.known), self._presets))
                constrained[:, preset] = is_last and not games[number].older
                examples.append((*example, np.ones(len(example.known), np.float32), constrained))
        *columns, inside, constrained = map(_padded, zip(*examples, strict=True))
        return Example(*columns), inside, constrained


def _padded(arrays: Sequence[Array]) -> Array:
    padding = np.zeros((_PADDING, *arrays[0].shape[1:]), arrays[0].dtype)
    return np.concatenate([rows for array in arrays for rows in (array, padding)])


class _Adam:
    """With weight decay on all but the last array, the scales."""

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
