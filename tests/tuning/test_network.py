"""The network that grades is the network that was trained, and its sums are exact."""

from fractions import Fraction

import numpy as np
import pytest
from autograd.test_util import check_grads

from plymill.workers.model import network
from plymill.workers.model.network import INPUTS, WHOLE_GAME, Beliefs, Layout, Network, packed
from plymill.workers.tuning import gradients

RANDOM = np.random.default_rng(0)
LAYOUT = Layout(INPUTS, 16, (1, WHOLE_GAME, 8))
LAYERS = [RANDOM.normal(0, 1 / np.sqrt(shape[0]), shape) for shape in LAYOUT.shapes]
BELIEFS = Beliefs(*RANDOM.uniform(0.1, 1, (2, 9)), *RANDOM.uniform(0.1, 1, (2, 8)))


def sides_of(positions, game):
    return np.eye(4)[2 * game + np.arange(positions) % 2]


@pytest.mark.parametrize("positions", [1, 3, 40])
def test_grading_computes_what_training_did_whatever_game_came_before(positions):
    before, own = RANDOM.normal(size=(5, INPUTS)), RANDOM.normal(size=(positions, INPUTS))
    inputs = np.vstack([before, np.zeros((8, INPUTS)), own])
    sides = np.vstack([sides_of(5, 0), np.zeros((8, 4)), sides_of(positions, 1)])
    trained = gradients.outputs_of(LAYERS, LAYOUT.reaches, inputs, sides, 1)[:, -positions:]
    assert Network(packed(LAYERS), 1.0, LAYOUT).outputs(own) == pytest.approx(trained, abs=0.03)


def test_a_position_is_judged_by_play_that_is_far_from_it():
    inputs = RANDOM.normal(size=(60, INPUTS))
    changed = np.vstack([inputs[:30], 3 * inputs[30:]])
    for reaches, sees_it in (((1, WHOLE_GAME, 8), True), ((1, 2, 8), False)):
        model = Network(packed(LAYERS), 1.0, Layout(INPUTS, 16, reaches))
        assert (model.outputs(inputs)[:, 0] != model.outputs(changed)[:, 0]).any() == sees_it


def test_a_layer_is_exact_so_that_no_order_of_adding_can_change_it():
    layer = weights, biases = network._layers(packed(LAYERS), LAYOUT)[1]
    activations = RANDOM.integers(0, 2**24, (1, len(weights)))
    exact = [
        round(sum(int(a) * Fraction(w) for a, w in zip(activations[0], column, strict=True)) + bias)
        for column, bias in zip(weights.T, map(Fraction, biases), strict=True)
    ]
    assert network._apply(layer, activations.astype(float))[0].tolist() == exact


def test_the_evals_are_the_least_squares_fit_of_the_beliefs():
    equations = np.vstack([np.eye(9), np.eye(8, 9) + np.eye(8, 9, 1)])
    wanted = np.concatenate([BELIEFS.value, BELIEFS.loss])
    scale = np.sqrt(np.concatenate([BELIEFS.value_weight, BELIEFS.loss_weight]))
    solution = np.linalg.lstsq(equations * scale[:, None], wanted * scale)[0]
    assert network.best_fit(BELIEFS) == pytest.approx(solution)
    assert gradients.best_fit(BELIEFS, np.ones(8)) == pytest.approx(solution)


def test_the_hand_written_gradients_agree_with_finite_differences():
    check = check_grads(
        lambda arrays: gradients.best_fit(Beliefs(*arrays), 1), modes=["rev"], order=1
    )
    check(list(BELIEFS))
    inputs = RANDOM.normal(size=(12, INPUTS))
    check_grads(
        lambda layers: (
            gradients.outputs_of(layers, LAYOUT.reaches, inputs, sides_of(12, 0), 1) / 1000
        ),
        modes=["rev"],
        order=1,
    )(LAYERS)
