"""Fitting a method's `[skill]`: what each loss costs, and what people usually lose.

A loss's cost is the sum of a step for each band of loss that it reaches. So a game's skill is
linear in the steps, and least squares finds those with which it best predicts rating. No step is
negative, so a larger loss never costs less. Only sums are kept, so memory does not grow with the
lake.
"""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa
from scipy import linalg, optimize, sparse

from plymill.base.errors import PlymillError
from plymill.pipeline.grading.scores import skill_bands
from plymill.schemas.skill import BANDS, COST_TABLES, TYPICAL_MOVES, USUAL_TABLES, Skill, row_labels
from plymill.studies.fit.ridge import Floats
from plymill.studies.fit.sides import HELD_OUT_PERCENT, Examples, side_numbers
from plymill.studies.fit.situations import Factors, Moves, shape_of, usual_values

Value = TypeVar("Value")

_STEPS = len(BANDS["loss"].labels) - 1  # in a row of costs, where the first band is free
_ROWS = {name: len(row_labels(facts)) for name, facts in COST_TABLES.items()}
_ALL_STEPS = _STEPS * sum(_ROWS.values())

# These were chosen by cross-validation on the players that the built-in model learned from.
# The target is the rating plus this many times the lead over the opponent. That favours the losses
# which tell the two sides apart over those which describe the game.
_LEAD_WEIGHT = 5
# Penalties, in player-games: on the differences between neighbouring rows, and on each step.
_SMOOTHING, _SHRINKAGE = 40_000, 400
# A difference between the colours counts this many times as much as any other error.
_COLOR_PENALTY = 100


class _Sums:
    """One analysis's weighted sums of products of the columns of `_side_rows`."""

    def __init__(self, examples: Examples, usual: Sequence[Factors]) -> None:
        products = np.zeros((_ALL_STEPS + 4, _ALL_STEPS + 4))
        for games, plies, sides in examples.batches():
            rows = _side_rows(games, plies, sides, usual)
            rows *= np.sqrt(sides["weight"].to_numpy() / examples.sides.mean_weight)[:, None]
            products += rows.T @ rows
        self.player_games, means = products[0, 0], products[0, 1:] / products[0, 0]
        covariances = products[1:, 1:] / self.player_games - np.outer(means, means)
        self.among_steps: Floats = covariances[3:, 3:]
        self.with_rating, self.with_lead, self.with_color = covariances[:3, 3:]
        self.mean_rating, self.rating_variance = float(means[0]), float(covariances[0, 0])


def fit_skill(examples: Examples, more: Sequence[Examples]) -> Skill:
    """The costs are learned from all analyses alike. The zero and the unit are the first one's."""
    moves = Moves.to_learn_from(examples)
    usual_reach = [usual_values(moves, moves.loss_bands > step) for step in range(_STEPS)]
    sums = [_Sums(each, usual_reach) for each in (examples, *more)]
    steps = _best_steps(sums)
    if (covariance := sums[0].with_rating @ steps) <= 0:
        raise PlymillError(
            "In these games, those who lose more are not rated lower, so there is nothing to "
            "learn. Use more games, of players with a wider range of ratings."
        )
    # So that skill rises by 1 for each point of rating.
    costs = _cost_tables(steps * sums[0].rating_variance / covariance)
    cost_of_moves = (costs[n][moves.rows(f), moves.loss_bands] for n, f in COST_TABLES.items())
    usual = usual_values(moves, np.sum(list(cost_of_moves), axis=0))
    return Skill(
        analysis=examples.analysis,
        speeds=tuple(examples.sides.speeds),
        pool=tuple(examples.sides.pools),
        player_games=examples.sides.player_games,
        held_out_percent=HELD_OUT_PERCENT,
        held_out_by_id=True,
        mean_rating=round(sums[0].mean_rating),
        mean_cost=round(usual.mean, 4),
        costs={n: _by_row(f, map(tuple, costs[n].tolist())) for n, f in COST_TABLES.items()},
        usual={n: _by_row(f, usual.tables[n].round(4).tolist()) for n, f in USUAL_TABLES.items()},
    )


def _side_rows(
    games: pa.Table, plies: pa.Table, sides: pa.Table, usual: Sequence[Factors]
) -> Floats:
    """Make a row for each side: 1, its rating, its lead, its colour, and its skill if only one step
    were 1.
    """
    bands = skill_bands(games, plies)
    moves, owners = Moves(bands), side_numbers(bands["game_id"], bands["color"])
    has_choice = bands["has_choice"].to_numpy()
    # How much less often than usual each move reaches each band.
    credits = np.column_stack(
        [has_choice * (usual[step].of(moves) - (moves.loss_bands > step)) for step in range(_STEPS)]
    )
    counts, wanted = np.bincount(owners, minlength=2 * len(games)), sides["side"].to_numpy()
    columns = []
    for name, facts in COST_TABLES.items():
        places, size = owners * _ROWS[name] + moves.rows(facts), len(counts) * _ROWS[name]
        sums = np.column_stack([np.bincount(places, each, size) for each in credits.T])
        columns.append(sums.reshape(len(counts), -1)[wanted])
    scales = 2 * TYPICAL_MOVES / (counts[wanted] + TYPICAL_MOVES)
    facts_of_sides = [np.ones(len(sides)), sides["rating"], sides["lead"], 1 - 2 * (wanted % 2)]
    return np.column_stack([*facts_of_sides, np.hstack(columns) * scales[:, None]])


def _best_steps(sums: Sequence[_Sums]) -> Floats:
    gram = np.mean(
        [s.among_steps + _COLOR_PENALTY * np.outer(s.with_color, s.with_color) for s in sums],
        axis=0,
    )
    target = np.mean([s.with_rating + _LEAD_WEIGHT * s.with_lead for s in sums], axis=0)
    penalties = _SMOOTHING * _roughness() + _SHRINKAGE * np.eye(_ALL_STEPS)
    root = linalg.cholesky(gram + penalties / sums[0].player_games)
    steps, _ = optimize.nnls(root, linalg.solve_triangular(root, target, trans="T"))
    return np.asarray(steps)


def _roughness() -> Floats:
    """The quadratic form that sums the squared differences between neighbouring rows' steps."""
    blocks = []
    for name, facts in COST_TABLES.items():
        size = _ROWS[name] * _STEPS
        cells = np.eye(size).reshape(*shape_of(facts), _STEPS, size)
        pairs = [np.diff(cells, axis=axis).reshape(-1, size) for axis in range(len(facts))]
        differences = sparse.csr_array(np.vstack(pairs))
        blocks.append(differences.T @ differences)
    return np.asarray(sparse.block_diag(blocks).toarray())


def _cost_tables(steps: Floats) -> dict[str, Floats]:
    costs = np.pad(steps.reshape(-1, _STEPS).cumsum(axis=1), ((0, 0), (1, 0))).round(2)
    return dict(zip(_ROWS, np.split(costs, np.cumsum(list(_ROWS.values()))[:-1]), strict=True))


def _by_row(facts: Sequence[str], values: Iterable[Value]) -> dict[str, Value]:
    return dict(zip(row_labels(facts), values, strict=True))
