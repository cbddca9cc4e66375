"""The intervals against formulas that need no jackknife, and against known truths."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from ops.benchmarks.coverage import DESIGNS, NAIVE, coverage
from ops.benchmarks.simulated import CONTENDERS, TRUTH, Design, simulate
from plymill.statistics import bands
from plymill.statistics.jackknife import (
    GROUPS,
    MIN_PLAYERS,
    Interval,
    Sums,
    correlation_within,
)
from plymill.studies.compare.describe import describe
from tests.harness.estimators import estimator_of

ACCURACY = "accuracy_lichess"


def overall(games, sides, seed=0):
    estimator = estimator_of(games, sides, seed)
    return estimator.table("", describe(estimator, "sides", bands.EVERYTHING, CONTENDERS.metrics))


def margin(games, sides, seed=0):
    mean = overall(games, sides, seed).known(statistic="mean", metric=ACCURACY)
    return mean.high - mean.value


def with_column(rows, name, values):
    return rows.set_column(rows.column_names.index(name), name, pa.array(values))


def test_independent_rows_get_about_students_interval():
    games, sides = simulate(Design(games=1500, players=200_000), seed=0)
    whites = sides.slice(0, 1500)
    expected = stats.t.ppf(0.975, 1499) * stats.sem(whites[ACCURACY].to_numpy())
    assert np.mean([margin(games, whites, seed) for seed in range(5)]) == pytest.approx(
        expected, rel=0.12
    )


def test_the_variance_is_that_of_all_pairs_of_rows_that_share_a_player():
    games, sides = simulate(Design(games=1000, players=120), seed=0)
    scores = sides[ACCURACY].to_numpy()
    names = [sides[column].to_numpy() for column in ("player", "opponent")]
    players = np.unique(names, return_inverse=True)[1].reshape(2, -1)
    share = np.any([a[:, None] == b for a in players for b in players], axis=0)
    residuals = scores - scores.mean()
    expected = stats.t.ppf(0.975, 119) * np.sqrt(residuals @ share @ residuals) / len(scores)
    assert expected > 1.4 * 1.96 * stats.sem(scores)
    assert np.mean([margin(games, sides, seed) for seed in range(5)]) == pytest.approx(
        expected, rel=0.12
    )


def test_playing_every_game_ten_times_does_not_narrow_the_interval():
    games, sides = simulate(Design(games=300, players=200), seed=0)
    repeated = pa.concat_tables([sides] * 10)
    assert margin(games, repeated) == pytest.approx(margin(games, sides))


def test_too_few_players_give_no_figure_however_many_games():
    table = overall(*simulate(Design(games=2000, players=MIN_PLAYERS - 1), seed=0))
    assert {(f.value, f.low, f.high, f.note, f.n) for f in table.figures} == {
        (None, None, None, "too little data", 4000)
    }


def test_one_players_archive_is_clustered_by_opponent():
    games, sides = simulate(Design(games=400, players=5000, sampled=1), seed=0)
    by_game = sides[ACCURACY].to_numpy().reshape(2, -1).mean(axis=0)
    assert margin(games, sides) == pytest.approx(1.97 * stats.sem(by_game), rel=0.2)


def dominated(opponents_by_player):
    """400 games, of which each named player has as White one against each of their opponents."""
    games, sides = simulate(Design(games=400, players=100_000), seed=0)
    white, black = games["white"].to_pylist(), games["black"].to_pylist()
    pairs = [(name, other) for name, others in opponents_by_player.items() for other in others]
    for number, (name, other) in enumerate(pairs):
        white[number], black[number] = name, other or black[number]
    games = with_column(with_column(games, "white", white), "black", black)
    return games, with_column(
        with_column(sides, "player", white + black), "opponent", black + white
    )


@pytest.mark.parametrize(
    ("opponents", "is_withheld"),
    [
        ({"a": [None] * 360}, True),
        ({"a": [None] * 160, "b": [None] * 160}, True),
        ({"a": [None] * 130, "b": [None] * 130}, False),
        ({"a": ["b"] * 200}, False),  # each is in half of the games, but in the same half
        ({"a": [None] * 400}, False),  # the study is of that player
        ({"a": ["b"] * 320 + [None] * 80}, True),
    ],
)
def test_a_figure_that_rests_on_one_or_two_players_is_withheld(opponents, is_withheld):
    figures = overall(*dominated(opponents)).where(statistic="mean")
    assert {figure.value is None for figure in figures} == {is_withheld}


def test_the_wide_interval_of_a_dominant_player_keeps_to_the_possible_scores():
    games, sides = dominated({"a": [None] * 260})
    is_theirs = np.tile(np.arange(400) < 260, 2)
    sides = with_column(sides, "acpl", np.where(is_theirs, 10.0, 90.0))
    table = overall(games, with_column(sides, ACCURACY, np.where(is_theirs, 95.0, 60.0)))
    acpl, accuracy, _ = table.where(statistic="mean")
    assert (acpl.value, acpl.low) == (38, 0)
    assert (accuracy.value, accuracy.low, accuracy.high) == (82.75, 0, 100)


def test_a_share_of_none_is_no_certainty_and_a_constant_has_no_correlation():
    games, sides = simulate(Design(games=100, players=100), seed=0)
    estimator = estimator_of(games, with_column(sides, "acpl", np.zeros(200)))
    terms = ["acpl", ACCURACY]
    products = [("acpl", "acpl"), ("acpl", ACCURACY), (ACCURACY, ACCURACY)]
    (sums,) = estimator.sums(
        "products", ["speed"], source="sides", terms=terms, products=products
    ).by_key.values()
    none = sums.share(sums.mean("acpl"))
    assert (none.value, none.low) == (0, 0)
    assert 0.02 < none.high < 0.1
    assert sums.correlation(correlation_within([sums], *terms)) == Interval()


def test_a_corrected_correlation_above_1_is_withheld():
    estimator = estimator_of(*simulate(Design(games=100, players=100), seed=0))
    (sums,) = estimator.sums(
        "products", ["speed"], source="sides", terms=["acpl"], products=[]
    ).by_key.values()
    ones = sums.mean("acpl") / sums.mean("acpl")[0]
    assert sums.correlation(0.5 * ones).value == pytest.approx(0.5)
    assert sums.correlation(1.2 * ones) == Interval()


def test_a_variance_is_covered_where_a_centred_interval_falls_short():
    centred, skewed, own = [], [], np.arange(GROUPS) < 40
    for scores in np.random.default_rng(0).standard_normal((2000, GROUPS)) * own:
        terms = {"n": own * 1.0, "x*x": scores**2}
        replicates = {
            k: v.sum() - np.concatenate([[0], v, np.zeros(GROUPS)]) for k, v in terms.items()
        }
        sums = Sums(replicates, terms["n"])
        for hits, interval in (centred, sums.interval), (skewed, sums.skewed):
            found = interval(sums.mean("x*x"))
            hits.append(found.low <= 1 <= found.high)
    assert np.mean(centred) < 0.925 < 0.935 < np.mean(skewed) < 0.97


@pytest.mark.parametrize("interval", [Sums.interval, Sums.skewed])
def test_an_interval_stays_within_what_its_statistic_can_be(interval):
    estimator = estimator_of(*simulate(Design(games=100, players=100), seed=0))
    (sums,) = estimator.sums(
        "products", ["speed"], source="sides", terms=["acpl"], products=[]
    ).by_key.values()
    replicates = sums.mean("acpl") - sums.mean("acpl")[0] + 0.5
    free, held = interval(sums, replicates), interval(sums, replicates, least=0, most=1)
    assert free.low < 0 < 1 < free.high
    assert held == Interval(0.5, 0, 1)
    assert interval(sums, replicates - 1, least=0).value == 0


@pytest.mark.slow
@pytest.mark.parametrize("design", [Design(300, 60), Design(400, 600, unevenness=1.0, sampled=60)])
def test_95_of_100_intervals_cover_where_naive_ones_do_not(design):
    """Each study poses as a month, so that one query does them all."""
    studies = [simulate(design, seed) for seed in range(300)]
    games = pa.concat_tables(games for games, _ in studies)
    sides = pa.concat_tables(
        with_column(sides, "month", [str(seed)] * len(sides))
        for seed, (_, sides) in enumerate(studies)
    )
    estimator = estimator_of(games, sides)
    table = estimator.table("", describe(estimator, "sides", bands.MONTH, CONTENDERS.metrics))
    for statistic, metric in ("mean", ACCURACY), ("mean", "acpl"), ("median", "acpl"):
        truth = TRUTH["distributions", statistic, metric]
        figures = table.where(statistic=statistic, metric=metric, note=None)
        assert len(figures) > 290
        assert 0.915 <= np.mean([f.low <= truth <= f.high for f in figures]) <= 0.99
    scores = np.array([sides[ACCURACY].to_numpy() for _, sides in studies])
    assert np.mean(abs(scores.mean(axis=1) - 75) <= 1.96 * stats.sem(scores, axis=1)) < 0.85


@pytest.mark.slow
def test_every_kind_of_figure_finds_its_known_answer():
    hits = coverage(DESIGNS["club"], studies=20)
    del hits[NAIVE]
    assert hits.keys() == TRUTH.keys()
    assert min(map(sum, hits.values())) >= 16
    assert 0.9 <= np.mean([*hits.values()]) < 1
