"""What training minimises: the errors of positions, moves and games against the reference.

The terms' weights were chosen on a fifth of the games that the shipped model learns from.
"""

from typing import NamedTuple

import autograd.numpy as anp
import numpy as np
from autograd.tracer import getval

from plymill.workers.model.evidence import HALFWAY_CP, LARGEST_ESTIMATE
from plymill.workers.model.network import beliefs_of, expected_errors
from plymill.workers.passes.adaptive import DECIDED_CP
from plymill.workers.tuning.batches import Batch
from plymill.workers.tuning.examples import win_percent
from plymill.workers.tuning.gradients import Array, best_fit

_INACCURACY, _BLUNDER = 5, 15  # points of win percent
_MATE_BLUNDER_CP = 700  # below this, allowing or missing a mate is a blunder
_USUAL_LENGTH = 75
_AMATEURS_LEVEL = 2.8  # their mean loss of win percent


class Evals(NamedTuple):
    """The positions and the moves of a batch, as the grading methods see them."""

    cp: Array
    mate: Array
    win: Array
    cp_loss: Array
    win_loss: Array  # negative for a gain
    accuracy: Array  # Lichess's, up to 1

    @classmethod
    def of(cls, cp: Array, mate: Array) -> "Evals":
        win = win_percent(cp, anp)
        loss = win[:-1] + win[1:]
        # Greater losses than these would dominate a harmonic mean.
        accuracy = 1.031668 * anp.exp(-0.043544 * anp.clip(loss, 0, 60)) - 0.021669
        return cls(cp, mate, win, anp.maximum(cp[:-1] + cp[1:], 0), loss, accuracy)

    def blunders(self) -> Array:
        before, after = self.cp[:-1], -self.cp[1:]
        return np.select(
            [self.mate[:-1] & self.mate[1:], self.mate[1:], self.mate[:-1]],
            [
                before > after,
                (after < 0) & (before >= -_MATE_BLUNDER_CP),
                (before > 0) & (after <= _MATE_BLUNDER_CP),
            ],
            self.win_loss >= _BLUNDER,
        )


class _Sides:
    """The moves of a batch that the reference can judge, by the side that played them."""

    def __init__(self, batch: Batch) -> None:
        self.compared = batch.rows.known[:-1] & batch.rows.known[1:]
        self._of_move = batch.sides[:-1].astype(float)
        self._counted = self._of_move * self.compared[:, None]
        self._volatility = batch.rows.volatility[:-1]
        self.moves = self._counted.sum(axis=0)
        # One move weighs more in the grade of a short game.
        self.shortness = self.for_moves(_USUAL_LENGTH / (2 * self.moves + 10))

    def means(self, of_moves: Array) -> Array:
        """Return each side's mean, which is 1 for a side without moves."""
        return (anp.dot(of_moves, self._counted) + 1e-9) / (self.moves + 1e-9)

    def for_moves(self, of_sides: Array) -> Array:
        return self._of_move @ of_sides

    def accuracies(self, evals: Evals) -> Array:
        weighted = self.means(evals.accuracy * self._volatility) / self.means(self._volatility)
        return 50 * (weighted + 1 / self.means(1 / evals.accuracy))


def cost_of(outputs: Array, scales: Array, batch: Batch) -> Array:
    """Return a batch's cost. `scales` says how each older dump's centipawns differ from ours."""
    rows, sides = batch.rows, _Sides(batch)
    cp, estimated = _estimates(outputs, scales, batch), rows.mate == 0
    clamped = anp.clip(cp, -DECIDED_CP, DECIDED_CP) * estimated + 1.0 * DECIDED_CP * rows.mate
    ours, true = Evals.of(clamped, ~estimated), Evals.of(rows.true_cp * 1.0, rows.true_mate)
    # The same error matters more where the losses are smaller.
    importance = _AMATEURS_LEVEL / batch.level
    # Past the clamp, no other term would pull an estimate back.
    overshoot = anp.maximum(anp.abs(cp) - DECIDED_CP, 0) * estimated * (abs(true.cp) < DECIDED_CP)
    errors = expected_errors(outputs)
    distortions = _distortions(Evals(*map(getval, ours)), true, sides)
    of_positions = (
        2.1 * _robust(ours.win - true.win, 30) * importance
        + 0.02 * overshoot
        # The gamma deviance, whose minimum is at the mean.
        + 2 * (anp.log(errors) + distortions / errors) * rows.searchable
    )
    cp_errors = (ours.cp_loss - true.cp_loss) / 10
    of_moves = (
        7 * _robust(_severity(ours.win_loss) - _severity(true.win_loss), 30)
        + 6.3 * _robust(cp_errors, 100)
        + 7 * _robust(_harmonic_errors(ours, true, sides), 30) * sides.shortness
        + 30 * _label_errors(ours, true)
    ) * importance[:-1]
    # The terms above alone would shrink every side's losses toward the mean of all sides.
    of_sides = (
        _robust(sides.accuracies(ours) - sides.accuracies(true), 2)
        + 3 * _robust(sides.means(cp_errors), 1)
    ) * sides.means(importance[:-1])
    cost = (
        anp.sum(of_positions * rows.known)
        + anp.sum(of_moves * sides.compared)
        + anp.sum(of_sides) * _USUAL_LENGTH / 2
    )
    return cost / len(cp)


def _estimates(outputs: Array, scales: Array, batch: Batch) -> Array:
    """Return each position's centipawns, on the scale of its own dump."""
    inside = batch.sides.sum(axis=1)
    beliefs = beliefs_of(outputs, batch.rows.scores.T.astype(float))
    values = best_fit(beliefs, inside[:-1] * inside[1:])
    values = anp.clip(values, -LARGEST_ESTIMATE, LARGEST_ESTIMATE)
    of_source = anp.dot(scales.T, batch.older.T)
    scale = anp.exp(of_source[0] + of_source[1] * batch.rows.material + of_source[2] * values**2)
    return scale * HALFWAY_CP * values / anp.sqrt(1 - values**2)


def _robust(error: Array, limit: float) -> Array:
    """Return a cost that is quadratic up to about `limit`, and linear beyond.

    A lower limit would fit the median, and the median of a move's loss is well below its mean.
    """
    return anp.sqrt(error**2 + limit**2)


def _severity(win_loss: Array) -> Array:
    loss = anp.maximum(win_loss, 0.1 * win_loss)
    return loss + 0.015 * loss**2


def _label_errors(ours: Evals, true: Evals) -> Array:
    """Return a smooth count of the moves that are errors by only one of the two."""
    is_error = true.win_loss >= _INACCURACY
    called_error = 0.5 + 0.5 * anp.tanh((ours.win_loss - _INACCURACY) / 2)
    # F1 is highest if a move is called an error at a chance of under a third.
    return np.where(is_error, -2.5, 1) * called_error


def _harmonic_errors(ours: Evals, true: Evals, sides: _Sides) -> Array:
    """Return the error in a move's term of accuracy's harmonic mean, scaled to win percent."""
    usual_accuracy = sides.for_moves(1 / sides.means(1 / true.accuracy))
    return 41 * (1 / ours.accuracy - 1 / true.accuracy) * usual_accuracy**2


def _distortions(ours: Evals, true: Evals, sides: _Sides) -> Array:
    """Return how wrong each move's grade is, shared between its two positions by their errors."""
    smaller, larger = np.sort([ours.win_loss, true.win_loss], axis=0).clip(0)
    of_moves = (
        (larger - smaller).clip(max=30) * (0.5 + 0.03 * larger)
        + 0.4 * abs(_harmonic_errors(ours, true, sides)).clip(max=60)
    ) * sides.shortness**0.3
    of_moves += 45 * (ours.blunders() != true.blunders())
    of_moves += 10 * ((smaller < _INACCURACY) & (larger >= _INACCURACY))
    of_moves *= sides.compared
    errors = abs(ours.win - true.win) + 1e-6
    first_share = errors[:-1] / (errors[:-1] + errors[1:])
    shared = np.append(of_moves * first_share, 0) + np.append(0, of_moves * (1 - first_share))
    return 0.1 + shared / 2
