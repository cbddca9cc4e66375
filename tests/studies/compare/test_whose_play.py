"""Whose play a metric measures, on simulated scores whose mix is known."""

from dataclasses import replace

import numpy as np
import pytest

from ops.benchmarks.simulated import CONTENDERS, Design, designed, simulate
from plymill.schemas.tables import with_columns
from plymill.statistics.figures import UNTYPICAL_RESULTS
from plymill.studies.compare.tables import (
    whose_play,
)

DESIGN = Design(games=6000, players=3000)


def with_results(sides, shortfall):
    """Favourites of uneven games score `shortfall` less than Elo's formula predicts."""
    white, black = sides["rating"].to_numpy().reshape(2, -1)
    chance = 1 / (1 + 10 ** ((black - white) / 400)) - shortfall * np.sign(white - black)
    wins = np.random.default_rng(0).random(len(white)) < chance
    return with_columns(sides, {"score": np.concatenate([wins, ~wins]).astype(float)})


def figures(games, sides, shortfall=0, design=DESIGN):
    found = whose_play.figures(
        designed(design, games, with_results(sides, shortfall), seed=0), CONTENDERS
    )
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


@pytest.mark.parametrize(("shortfall", "note"), [(0.09, None), (0.25, UNTYPICAL_RESULTS)])
def test_the_tests_are_withheld_among_upsets_but_not_at_the_usual_shortfall(shortfall, note):
    found = figures(*simulate(DESIGN, seed=0), shortfall)
    excess = found["favourite_excess", None]
    assert excess.low < -shortfall < excess.high
    for statistic in ("own_share", "picks_stronger"):
        assert found[statistic, "acpl"].note == note
    assert found["sides_correlation", "acpl"].value is not None


def test_a_small_correcting_subsample_does_not_hide_the_upsets():
    design = replace(DESIGN, deep_share=0.006)
    found = figures(*simulate(design, seed=0), 0.25, design)
    assert found["favourite_score", None].value is not None
    assert found["own_share", "acpl"].note == UNTYPICAL_RESULTS
