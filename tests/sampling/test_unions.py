"""Several samples of the same games, whose weights must still add up to the population."""

import statistics

import pytest

import plymill
from tests.harness.dumps import dump
from tests.harness.inline import grade_embedded
from tests.query.test_weights import OTHER, weights
from tests.sampling.test_budget import stopped_after
from tests.sampling.test_designs import GAMES, listed, text

pytestmark = pytest.mark.slow  # each test grades several samples

MANY_PLAYERS = {"sample_players": 90, "games_per_player": 2}
MANY_GAMES = {"sample_players": 25, "games_per_player": 10}


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    return dump(tmp_path_factory.mktemp("unions") / "month.pgn", map(text, GAMES))


@pytest.fixture
def lake(tmp_path):
    return tmp_path / "lake"


def test_samples_that_do_not_nest_add_up_to_the_population_on_average(month, lake):
    totals = []
    for seed in range(4):
        designs = (MANY_PLAYERS, MANY_GAMES)
        runs = [grade_embedded(month, lake, seed=seed, **design).run for design in designs]
        totals.append(sum(weights(lake, run=runs).values()))
    assert statistics.mean(totals) == pytest.approx(len(GAMES), rel=0.05)


def test_an_unfinished_budget_does_not_nest_with_a_smaller_sample(month, lake):
    grade_embedded(month, lake, per_band=50)
    stopped = stopped_after(10, month, lake, per_band=150)
    assert stopped.state == "stopped"
    assert sum(weights(lake).values()) == pytest.approx(len(GAMES), rel=0.08)


@pytest.mark.parametrize("larger", [MANY_GAMES, {"sample_players": 25}, {}])
def test_a_sample_within_another_leaves_its_weights_as_they_are(month, lake, larger):
    grade_embedded(month, lake, sample_players=10, games_per_player=3)
    run = grade_embedded(month, lake, **larger).run
    assert weights(lake) == pytest.approx(listed(lake, run))


def test_samples_of_different_games_keep_their_weights(month, lake):
    runs = [
        grade_embedded(month, lake, speeds=speed, **MANY_PLAYERS).run
        for speed in ("blitz", "rapid")
    ]
    assert weights(lake) == pytest.approx(listed(lake, runs[0]) | listed(lake, runs[1]))


def test_overlapping_samples_of_different_populations_have_unknown_chances(month, lake):
    grade_embedded(month, lake, **MANY_PLAYERS)
    grade_embedded(month, lake, max_rating=1200, **MANY_GAMES)
    assert set(weights(lake).values()) == {1}
    assert any("not all of their chances" in each for each in plymill.calibrate(lake).caveats)


def test_a_run_from_samples_that_do_not_nest_inherits_their_union(month, lake):
    runs = [
        grade_embedded(month, lake, sample_players=players, games_per_player=games).run
        for players, games in ((6, 1), (2, 4))
    ]
    regraded = plymill.grade(None, lake, from_run=runs, nodes=1, jobs=1).run
    assert weights(lake, run=regraded) == pytest.approx(weights(lake, run=runs))


@pytest.mark.parametrize(
    ("second", "are_known"),
    [
        ([{"per_band": 8}, {}], True),
        ([{"per_band": 4, "seed": 1}, {}], False),
        ([{"per_band": 8}, {"sample": 0.5}], False),
    ],
)
def test_runs_from_different_samples_are_weighted_only_if_they_nest(month, lake, second, are_known):
    for design, again in ([{"per_band": 4}, {}], second):
        source = grade_embedded(month, lake, **design).run
        plymill.grade(None, lake, from_run=source, nodes=1, jobs=1, **again)
    found = weights(lake, analysis="nodes").values()
    assert sum(found) == pytest.approx(len(GAMES) if are_known else len(found))


def test_a_sample_that_does_not_nest_cannot_correct_another(month, lake):
    grade_embedded(month, lake, analysis=OTHER, **MANY_PLAYERS)
    grade_embedded(month, lake, **MANY_GAMES)
    with pytest.raises(plymill.UsageError, match="neither sample lies within the other"):
        plymill.calibrate(lake, "other", correct_with="embedded")
