"""What training minimises. Every term compares one position or one move with the reference.

The terms' weights were chosen by cross-validation on the games that the shipped models learn from.
"""

from typing import NamedTuple

import autograd.numpy as anp
import numpy as np
from autograd.tracer import getval

from plymill.workers.model.evidence import HALFWAY_CP, LARGEST_ESTIMATE
from plymill.workers.model.network import beliefs_of, expected_errors
from plymill.workers.passes.adaptive import DECIDED_CP
from plymill.workers.tuning.examples import Example, move_accuracy, win_percent
from plymill.workers.tuning.gradients import Array, best_fit

_BLUNDER = 15  # points of win percent
_MATE_BLUNDER_CP = 700  # below this, allowing or missing a mate is a blunder
_USUAL_LENGTH = 75
# Among players with the same reference loss, the search gives stronger ones too large a loss.
# So the bias of a move's loss is made to rise a little with the mover's usual loss: by this many
# centipawns for each standard deviation. That makes the bias the same at all ratings.
_TILT_CP = 1.5
_MEAN_USUAL_LOSS, _SD_USUAL_LOSS = 2.8, 1.2


class Evals(NamedTuple):
    """Of the positions and the moves of a batch, as the grading methods see them."""

    cp: Array
    mate: Array
    win: Array
    cp_loss: Array
    win_loss: Array  # negative for a gain

    @classmethod
    def of(cls, cp: Array, mate: Array) -> "Evals":
        win = win_percent(cp, anp)
        return cls(cp, mate, win, anp.maximum(cp[:-1] + cp[1:], 0), win[:-1] + win[1:])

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


class BatchCost(NamedTuple):
    cost: Array
    biases: Array  # for each move, a row each: the quantities whose means should be 0


def score_batch(outputs: Array, scales: Array, batch: Example, inside: Array) -> BatchCost:
    """`scales` has a row for each source but the first: how its centipawns differ from those."""
    values = best_fit(beliefs_of(outputs, batch.scores.T.astype(float)), inside[:-1] * inside[1:])
    values = anp.clip(values, -LARGEST_ESTIMATE, LARGEST_ESTIMATE)
    of_source = anp.dot(scales.T, np.eye(len(scales) + 1)[1:, batch.source])
    scale = anp.exp(of_source[0] + of_source[1] * batch.material + of_source[2] * values**2)
    cp = scale * HALFWAY_CP * values / anp.sqrt(1 - values**2)
    estimated = batch.mate == 0
    clamped = anp.clip(cp, -DECIDED_CP, DECIDED_CP) * estimated + 1.0 * DECIDED_CP * batch.mate
    ours, true = Evals.of(clamped, ~estimated), Evals.of(batch.true_cp * 1.0, batch.true_mate)
    # Past the clamp, no other term would pull an estimate back.
    overshoot = anp.maximum(anp.abs(cp) - DECIDED_CP, 0) * estimated * (abs(true.cp) < DECIDED_CP)
    errors = expected_errors(outputs)
    distortions = _distortions(Evals(*map(getval, ours)), true, batch)
    of_positions = (
        2.1 * _robust(ours.win - true.win, 30)
        + 0.02 * overshoot
        # The gamma deviance, whose minimum is at the mean.
        + 2 * (anp.log(errors) + distortions / errors) * batch.searchable
    )
    compared = batch.known[:-1] & batch.known[1:]
    cp_errors = (ours.cp_loss - true.cp_loss) / 10
    of_moves = (
        7 * _robust(_severity(ours.win_loss) - _severity(true.win_loss), 30)
        + 6.3 * _robust(cp_errors, 100)
        + 7 * _robust(_harmonic_errors(ours, true, batch), 30) * _shortness(batch)
    )
    cost = (anp.sum(of_positions * batch.known) + anp.sum(of_moves * compared)) / len(cp)
    # Squared errors alone shrink losses toward their mean, which understates weak players' losses.
    # The mover's other moves stand in for the rating.
    weakness = (batch.usual_loss[:-1] - _MEAN_USUAL_LOSS) / _SD_USUAL_LOSS
    biases = anp.array([cp_errors, (cp_errors - _TILT_CP / 10 * weakness) * weakness])
    return BatchCost(cost, biases * compared * _shortness(batch))


def _robust(error: Array, limit: float) -> Array:
    """Quadratic up to about `limit` and linear beyond. A lower limit would fit the median, and
    the median of a move's loss is well below its mean."""
    return anp.sqrt(error**2 + limit**2)


def _severity(win_loss: Array) -> Array:
    loss = anp.maximum(win_loss, 0.1 * win_loss)
    return loss + 0.015 * loss**2


def _shortness(batch: Example) -> Array:
    return _USUAL_LENGTH / (batch.length[:-1] + 10)


def _harmonic_errors(ours: Evals, true: Evals, batch: Example) -> Array:
    """The error in a move's term of accuracy's harmonic mean, scaled to win percent."""
    ours_inverse, true_inverse = (1 / move_accuracy(each.win_loss, anp) for each in (ours, true))
    return 41 * (ours_inverse - true_inverse) * batch.usual_accuracy[:-1] ** 2


def _distortions(ours: Evals, true: Evals, batch: Example) -> Array:
    """How wrong each move's grade is, shared between its two positions by their errors."""
    smaller, larger = np.sort([ours.win_loss, true.win_loss], axis=0).clip(0)
    of_moves = (
        (larger - smaller).clip(max=30) * (0.5 + 0.03 * larger)
        + 0.4 * abs(_harmonic_errors(ours, true, batch)).clip(max=60)
    ) * _shortness(batch) ** 0.3 + 45 * (ours.blunders() != true.blunders())
    of_moves *= batch.known[:-1] & batch.known[1:]
    errors = abs(ours.win - true.win) + 1e-6
    first_share = errors[:-1] / (errors[:-1] + errors[1:])
    shared = np.append(of_moves * first_share, 0) + np.append(0, of_moves * (1 - first_share))
    return 0.1 + shared / 2
