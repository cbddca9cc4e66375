"""What the moves and the searches so far say of a game's positions: all that a model sees.

Changing an input changes every model's meaning, and so needs a new tag for the `Adaptive` plan.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from plymill.workers.engine.search import LONGEST_MATE, MATE, Trace
from plymill.workers.model.network import Floats
from plymill.workers.model.replay import ReplayedGame

# A *value* is a score between -1 and 1, which are mates. With this many centipawns at 0.71, it
# is close to Lichess's curve of winning chances, and needs no `exp`.
HALFWAY_CP = 500
# Estimates end at about 2,500 centipawns.
LARGEST_ESTIMATE = 0.98
# The columns of `_searches`, which are the numbers of a `Trace`.
_SCORES, _BOUND, _DEPTH, _SELECTIVE_DEPTH, _NODES, _LINE_LENGTH = slice(5), 5, 6, 7, 8, 9
_NUMBERS = 10
_FULL_DEPTH = 20  # greater depths come from trivial positions, and tell nothing more


def value_of(cp: Floats) -> Floats:
    values = cp / np.sqrt(cp * cp + HALFWAY_CP**2)
    return np.where(np.abs(cp) > MATE - LONGEST_MATE, np.sign(cp), values)


def cp_of(values: Floats) -> Floats:
    values = values.clip(-LARGEST_ESTIMATE, LARGEST_ESTIMATE)
    return HALFWAY_CP * values / np.sqrt(1 - values * values)


def _squashed(numbers: Floats, halfway: float) -> Floats:
    """Between -1 and 1, so that a few huge differences do not hide the usual small ones."""
    return numbers / (np.abs(numbers) + halfway)


class Evidence:
    """Arrays with a row for each position, from the side to move."""

    def __init__(self, replayed: ReplayedGame) -> None:
        self.replayed = replayed
        count = len(replayed.positions)
        self.traces: list[list[Trace]] = [[] for _ in range(count)]
        self._searches = np.zeros((count, _NUMBERS))
        self._previous_pass = np.zeros(count)
        self._effort = np.zeros((count, 2))  # nodes in all, and searches
        self._choices = np.zeros((count, 7))
        self._best = np.full((count, 2), "", object)  # the move and the reply
        self._forced = sorted(replayed.game.forced, reverse=True)
        self._choices[self._forced, :3] = 1
        if replayed.final:
            self._searches[-1, _SCORES] = self._previous_pass[-1] = -(replayed.final.cp is None)
            self._searches[-1, _DEPTH] = _FULL_DEPTH

    @property
    def values(self) -> Floats:
        """Of the last search and of the two depths before it, a column each."""
        return self._searches[:, :3]

    @property
    def unfinished(self) -> NDArray[np.bool_]:
        """Where the search was too short for even depth 1, so that its score means little."""
        return self._searches[:, _DEPTH] < 1

    def add(self, indices: Sequence[int], traces: Sequence[Trace]) -> None:
        """Take in one pass."""
        numbers = np.array([trace[:_NUMBERS] for trace in traces], float)
        numbers[:, _SCORES] = value_of(numbers[:, _SCORES])
        rows = np.array(indices)
        searched_before = self._effort[rows, 1] > 0
        self._previous_pass[rows] = np.where(
            searched_before, self._searches[rows, 0], numbers[:, 0]
        )
        self._searches[rows] = numbers
        self._effort[rows, 0] += numbers[:, _NODES]
        self._effort[rows, 1] += 1
        self._choices[rows] = list(map(self._add_trace, indices, traces))
        self._best[rows] = [(trace.best_move, trace.best_reply) for trace in traces]
        for index in self._forced:
            self._searches[index] = self._searches[index + 1]
            self._searches[index, : _BOUND + 1] *= -1
            self._searches[index, _DEPTH] = max(self._searches[index, _DEPTH], 1)
            self._previous_pass[index] = -self._previous_pass[index + 1]

    def _add_trace(self, index: int, trace: Trace) -> tuple[float, ...]:
        """Keep it, and say how the engine's choices relate to the moves that were played."""
        played, reply = self.replayed.next_moves[index]
        best, earlier = trace.best_move, self.traces[index]
        best_before = earlier[-1].best_move if earlier else best
        earlier.append(trace)
        return (
            best == played,
            best == played and trace.best_reply == reply,
            played in (best, best_before, *trace.earlier_moves),
            best[2:4] == played[2:4],
            best != best_before,
            (3 - trace.earlier_moves.count(best)) / 2,
            self.replayed.worth_of_capture(index, best) / 5,
        )

    def scores(self) -> Floats:
        """A row each: the value, the move's loss, and how five earlier values differ from it."""
        rows = np.zeros((7, len(self._searches)))
        rows[0] = value = self._searches[:, 0]
        rows[1, :-1] = value[:-1] + value[1:]
        rows[2:6] = self._searches[:, 1:5].T - value
        rows[6] = self._previous_pass - value
        return rows

    def inputs(self) -> Floats:
        """The network's, each roughly between -2 and 2."""
        scores, searches = self.scores(), self._searches
        value, loss = scores[:2]
        differences, small_loss = 2 * _squashed(scores[2:].T, 0.06), _squashed(loss, 0.04)
        depth = np.minimum(searches[:, _DEPTH], _FULL_DEPTH)
        moves, replies = self._best.T
        line_holds, same_plan = np.zeros((2, len(value)))
        line_holds[:-1] = (replies[:-1] == moves[1:]) * self._choices[:-1, 0]
        same_plan[2:] = moves[2:] == moves[:-2]
        columns = (
            *(value, 2 * value * value - 1, _squashed(value, 0.1), np.abs(value) == 1, value == 0),
            *(differences, np.abs(differences)),
            *(small_loss, np.abs(small_loss), 2 * _squashed(loss, 0.3)),
            searches[:, _BOUND],
            depth / 4 - 1.5,
            (searches[:, _SELECTIVE_DEPTH] - depth).clip(-4, 12) / 4,
            np.minimum(searches[:, _LINE_LENGTH], 16) / 4 - 1,
            np.sqrt(np.sqrt(np.sqrt(self._effort[:, 0] + 100))) * 2 - 4.7,
            self._effort[:, 1] > 1,
            *(self._choices, line_holds, same_plan),
            self.replayed.facts,
        )
        return np.column_stack(columns)
