"""What is known of a game's positions from its moves and the searches so far.

Changing an input changes every model's meaning, so inputs may only be added.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plymill.workers.engine.search import LONGEST_MATE, MATE, Trace
from plymill.workers.model.inputs import SearchInputs, SmallLossInputs
from plymill.workers.model.network import Floats
from plymill.workers.model.replay import ReplayedGame
from plymill.workers.model.scale import Scale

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
    """Squeeze numbers between -1 and 1, so that a few huge differences do not hide the usual small
    ones.
    """
    return numbers / (np.abs(numbers) + halfway)


def _log_like(nodes: Floats) -> Floats:
    """Take an eighth root in place of a logarithm, whose last bits differ between hosts."""
    root: Floats = np.sqrt(np.sqrt(np.sqrt(nodes + 100)))
    return root * 2 - 4.7


class _Choices(NamedTuple):
    """The `SearchInputs` that compare moves: numbers for one position, or columns for a game."""

    played_best_move: Any
    played_best_move_and_reply: Any
    played_recent_best_move: Any
    played_to_best_square: Any
    best_move_changed: Any
    best_move_instability: Any
    best_move_capture_worth: Any


_FORCED_MOVE = _Choices(True, True, True, False, False, 0, 0)


class Evidence:
    """Arrays with a row for each position, from the side to move."""

    def __init__(self, replayed: ReplayedGame, scale: Scale | None = None) -> None:
        self.replayed, self._scale = replayed, scale
        count = len(replayed.positions)
        self.traces: list[list[Trace]] = [[] for _ in range(count)]
        self._searches = np.zeros((count, _NUMBERS))
        self._previous_pass = np.zeros(count)
        self._total_nodes = np.zeros(count)
        self._times_searched = np.zeros(count)
        self._sum_of_values = np.zeros(count)
        self._times_best = np.zeros(count)  # how often the played move was the first choice
        self._choices = np.zeros((count, len(_Choices._fields)))
        self._best = np.full((count, 2), "", object)  # the move and the reply
        self._forced = sorted(replayed.game.forced, reverse=True)
        self._choices[self._forced] = _FORCED_MOVE
        if replayed.final:
            final_value = -1 if replayed.final.cp is None else 0  # checkmate, or a draw
            self._searches[-1, _SCORES] = self._previous_pass[-1] = final_value
            self._searches[-1, _DEPTH] = _FULL_DEPTH

    @property
    def values(self) -> Floats:
        """The scores of the last search and of the two depths before it, a column each."""
        return self._searches[:, :3]

    @property
    def unfinished(self) -> NDArray[np.bool_]:
        """Where the search was too short for even depth 1, so that its score means little."""
        return self._searches[:, _DEPTH] < 1

    def add(self, indices: Sequence[int], traces: Sequence[Trace]) -> None:
        """Record one pass of searches."""
        numbers = np.array([trace[:_NUMBERS] for trace in traces], float)
        scores = numbers[:, _SCORES]
        numbers[:, _SCORES] = value_of(self._scale.convert(scores) if self._scale else scores)
        rows = np.array(indices)
        searched_before = self._times_searched[rows] > 0
        self._previous_pass[rows] = np.where(
            searched_before, self._searches[rows, 0], numbers[:, 0]
        )
        self._searches[rows] = numbers
        self._total_nodes[rows] += numbers[:, _NODES]
        self._times_searched[rows] += 1
        self._sum_of_values[rows] += numbers[:, 0]
        self._choices[rows] = list(map(self._add_trace, indices, traces))
        self._best[rows] = [(trace.best_move, trace.best_reply) for trace in traces]
        for index in self._forced:
            self._searches[index] = self._searches[index + 1]
            self._searches[index, : _BOUND + 1] *= -1
            self._searches[index, _DEPTH] = max(self._searches[index, _DEPTH], 1)
            self._previous_pass[index] = -self._previous_pass[index + 1]

    def _add_trace(self, index: int, trace: Trace) -> _Choices:
        """Keep the trace, and say how the engine's choices relate to the moves that were played."""
        played, reply = self.replayed.next_moves[index]
        best, earlier = trace.best_move, self.traces[index]
        best_before = earlier[-1].best_move if earlier else best
        earlier.append(trace)
        self._times_best[index] += (best == played) + trace.earlier_moves.count(played) / 3
        return _Choices(
            played_best_move=best == played,
            played_best_move_and_reply=best == played and trace.best_reply == reply,
            played_recent_best_move=played in (best, best_before, *trace.earlier_moves),
            played_to_best_square=best[2:4] == played[2:4],
            best_move_changed=best != best_before,
            best_move_instability=(3 - trace.earlier_moves.count(best)) / 2,
            best_move_capture_worth=self.replayed.worth_of_capture(index, best) / 5,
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
        """The network's inputs, with a row for each position."""
        scores = self.scores()
        columns = [*self._search_inputs(scores), *self.replayed.board_inputs]
        return np.array([*columns, *self._small_loss_inputs(scores)]).T

    def _small_loss_inputs(self, scores: Floats) -> SmallLossInputs:
        value, loss = scores[:2]
        times = np.maximum(self._times_searched, 1)
        change = (self._sum_of_values / times - value) * (self._times_searched > 0)
        expected = np.zeros(len(value))
        expected[1:] = _Choices(*self._choices.T).played_best_move_and_reply[:-1]
        return SmallLossInputs(
            share_played_best_move=self._times_best / times - 1,
            change_mean_of_passes=2 * _squashed(change, 0.04),
            last_search_nodes=_log_like(self._searches[:, _NODES]),
            played_expected_reply=expected,
            tiny_loss=_squashed(loss, 0.01),
        )

    def _search_inputs(self, scores: Floats) -> SearchInputs:
        searches = self._searches
        value, loss = scores[:2]
        changes, small_loss = 2 * _squashed(scores[2:], 0.06), _squashed(loss, 0.04)
        distances = np.abs(changes)
        depth = np.minimum(searches[:, _DEPTH], _FULL_DEPTH)
        choices = _Choices(*self._choices.T)
        moves, replies = self._best.T
        reply_confirmed, same_best_move = np.zeros((2, len(value)))
        reply_confirmed[:-1] = (replies[:-1] == moves[1:]) * choices.played_best_move[:-1]
        same_best_move[2:] = moves[2:] == moves[:-2]
        return SearchInputs(
            value=value,
            value_squared=2 * value * value - 1,
            value_near_zero=_squashed(value, 0.1),
            is_mate=np.abs(value) == 1,
            is_zero=value == 0,
            change_1_depth_back=changes[0],
            change_2_depths_back=changes[1],
            change_3_depths_back=changes[2],
            change_first_depth=changes[3],
            change_previous_pass=changes[4],
            distance_1_depth_back=distances[0],
            distance_2_depths_back=distances[1],
            distance_3_depths_back=distances[2],
            distance_first_depth=distances[3],
            distance_previous_pass=distances[4],
            small_loss=small_loss,
            small_loss_size=np.abs(small_loss),
            large_loss=2 * _squashed(loss, 0.3),
            bound=searches[:, _BOUND],
            depth=depth / 4 - 1.5,
            extra_selective_depth=(searches[:, _SELECTIVE_DEPTH] - depth).clip(-4, 12) / 4,
            line_length=np.minimum(searches[:, _LINE_LENGTH], 16) / 4 - 1,
            nodes=_log_like(self._total_nodes),
            was_searched_again=self._times_searched > 1,
            **choices._asdict(),
            best_reply_confirmed=reply_confirmed,
            same_best_move_as_last_turn=same_best_move,
        )
