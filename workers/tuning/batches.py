"""Drawing batches of examples, from every dump and every budget."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plymill.workers.model.network import Layout
from plymill.workers.tuning.examples import Example, SearchedGame, win_percent
from plymill.workers.tuning.gradients import Array

_GAMES = 24  # in a batch
# The pass that ends a budget gives the stored evals. The others only have to steer the next one.
_SHARE_OF_LAST_PASSES = 0.7


class Batch(NamedTuple):
    """Games that lie end to end, with rows of padding between them."""

    rows: Example
    sides: Array  # two columns for each game, which mark the rows of its two sides
    older: Array  # a column for each dump, which marks its rows if an older engine gave its evals
    level: Array  # for each row, the mean loss of win percent in its dump


class _Group(NamedTuple):
    """The games of one dump that were searched with one budget, or with a larger one."""

    games: list[SearchedGame]
    passes: range  # those that this budget adds to the smaller ones
    level: float


class Sampler:
    def __init__(
        self,
        games: Sequence[SearchedGame],
        budgets: Sequence[int],
        layout: Layout,
        random: np.random.Generator,
    ) -> None:
        """Group the games for training.

        `budgets` has the number of passes of each budget, with the scan, smallest first.
        """
        self._random, self._padding = random, max(layout.reaches)
        self.sources = 1 + max(game.source for game in games)
        self._groups = []
        for source in sorted({game.source for game in games}):
            own = [game for game in games if game.source == source]
            for first, end in itertools.pairwise([0, *budgets]):
                if searched := [game for game in own if len(game.passes) >= end]:
                    self._groups.append(_Group(searched, range(first, end), _mean_loss(own)))
        # Small groups are drawn more often than their size asks, but not so often as to be learned
        # by heart.
        shares = np.array([len(group.games) for group in self._groups]) ** 0.6
        self._shares = shares / shares.sum()

    def batch(self) -> Batch:
        examples, sides, older, levels = [], [], [], []
        drawn = self._random.choice(len(self._groups), _GAMES, p=self._shares)
        for place, number in enumerate(drawn):
            group = self._groups[number]
            game = group.games[self._random.integers(len(group.games))]
            *earlier, last = group.passes
            is_last = self._random.random() < _SHARE_OF_LAST_PASSES
            example = game.passes[last if is_last else self._random.choice(earlier)]
            count = len(example.known)
            examples.append(example)
            sides.append(np.eye(2 * _GAMES, dtype=np.float32)[2 * place + np.arange(count) % 2])
            older.append(np.eye(self.sources)[np.full(count, game.source)] * game.older)
            levels.append(np.full(count, group.level))
        rows = Example(*map(self._padded, zip(*examples, strict=True)))
        level = np.maximum(self._padded(levels), min(group.level for group in self._groups))
        return Batch(rows, self._padded(sides), self._padded(older), level)

    def _padded(self, arrays: Sequence[Array]) -> Array:
        padding = np.zeros((self._padding, *arrays[0].shape[1:]), arrays[0].dtype)
        return np.concatenate([rows for array in arrays for rows in (array, padding)])


def _mean_loss(games: Sequence[SearchedGame]) -> float:
    """Return the reference's mean loss of win percent, which is never taken to be under 0.5."""
    losses = []
    for game in games:
        wins, known = win_percent(game.passes[0].true_cp), game.passes[0].known
        losses.append((wins[:-1] + wins[1:])[known[:-1] & known[1:]].clip(0, 20))
    joined = np.concatenate(losses)
    return max(float(joined.sum()) / max(len(joined), 1), 0.5)
