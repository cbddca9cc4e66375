"""Whose play a metric measures, on simulated scores whose mix is known."""

import pytest

from ops.benchmarks.simulated import Design, designed, simulate
from plymill.pipeline.research.statistics.whose_play import whose_play
from plymill.schemas.tables import with_columns

DESIGN = Design(games=6000, players=3000)


def figures(games, sides):
    found = whose_play(designed(DESIGN, games, sides, seed=0))
    return {(f.statistic, f.metric): f for f in found if f.subset == "all" and not f.versus}


def test_the_own_share_and_the_sides_correlation_are_those_of_the_simulation():
    found = figures(*simulate(DESIGN, seed=0))
    # Accuracy is 0.4 of the player's skill, 0.2 of the opponent's and 0.4 of the game's sharpness.
    truths = {"own_share": 0.4 / 0.6, "sides_correlation": 2 * 0.4 * 0.2 + 0.4**2}
    for statistic, truth in truths.items():
        figure = found[statistic, "accuracy_lichess"]
        assert figure.low < truth < figure.high
        assert figure.high - figure.low < 0.08
    assert found["picks_stronger", "acpl"].low > 0.55


def test_a_score_of_the_game_has_half_and_one_that_ignores_rating_has_no_share():
    games, sides = simulate(DESIGN, seed=0)
    accuracy = sides["accuracy_lichess"].to_numpy().reshape(2, -1)
    columns = {"accuracy_lichess": [*accuracy.mean(axis=0)] * 2, "acpl": sides["ply_count"]}
    found = figures(games, with_columns(sides, columns))
    assert found["own_share", "accuracy_lichess"].value == pytest.approx(0.5)
    assert found["picks_stronger", "accuracy_lichess"].value == 0.5
    assert found["own_share", "acpl"].value is None
