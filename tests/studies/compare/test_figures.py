"""The estimates against SciPy and NumPy, on the very rows that the SQL sums."""

import itertools
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from ops.benchmarks.simulated import CONTENDERS, Design, simulate
from plymill.pipeline.grading.catalog import built_in_methods
from plymill.statistics import bands
from plymill.studies.compare.describe import QUANTILES, describe
from plymill.studies.compare.metrics import Contenders
from plymill.studies.compare.tables import (
    correlations,
    disagreement,
    reliability,
    tracking,
    winners,
)
from tests.harness.estimators import estimator_of

ACCURACY = "accuracy_lichess"


def everything(estimator):
    return {
        table.name: table
        for table in (
            estimator.table(
                "rating", describe(estimator, "sides", bands.RATING, CONTENDERS.metrics)
            ),
            estimator.table("correlations", correlations.figures(estimator, CONTENDERS)),
            estimator.table("tracking", tracking.figures(estimator, CONTENDERS)),
            estimator.table("reliability", reliability.figures(estimator, CONTENDERS)),
            estimator.table("winners", winners.figures(estimator, CONTENDERS)),
            estimator.table("disagreement", disagreement.figures(estimator, CONTENDERS)),
        )
    }


@pytest.fixture(scope="module")
def simulated():
    """Two speeds, in which the same rating goes with very different scores."""
    games, sides = simulate(Design(games=3000, players=150, unevenness=0.5), seed=1)
    bullet = np.tile(np.arange(3000) % 3 == 0, 2)
    for name, values in {
        "speed": np.where(bullet, "bullet", "blitz"),
        "acpl": sides["acpl"].to_numpy() + 30 * bullet,
        "rating": (sides["rating"].to_numpy() + 150 * bullet).astype(np.int32),
    }.items():
        sides = sides.set_column(sides.column_names.index(name), name, pa.array(values))
    return games, sides


@pytest.fixture(scope="module")
def study(simulated):
    estimator = estimator_of(*simulated)
    tables = everything(estimator)
    sides = simulated[1]
    columns = {name: sides[name].to_numpy() for name in sides.column_names}
    keys = estimator.whole.connection.sql(
        "SELECT player_key(player_id, NULL, NULL) AS key, draw(game_id) AS draw FROM player_games"
    ).to_arrow_table()
    assert len(keys) == len(sides)
    return tables, columns | {name: keys[name].to_numpy() for name in keys.column_names}


def value(table, statistic, metric, **where):
    return table.known(statistic=statistic, metric=metric, **where).value


def histories(rows, speed):
    """Each player's rows at one speed, in the seed's order."""
    own = defaultdict(list)
    for row in np.argsort(rows["draw"]):
        if rows["speed"][row] == speed:
            own[rows["key"][row]].append(row)
    return own


def test_means_deviations_and_quantiles_are_numpys(study):
    tables, rows = study
    band = rows["acpl"][rows["rating"] // 200 == 7]

    def of(statistic):
        return value(tables["rating"], statistic, "acpl", level="[1400,1600)")

    assert of("mean") == pytest.approx(band.mean())
    assert of("sd") == pytest.approx(band.std(ddof=1))
    assert tables["rating"].known(level="[1400,1600)").n == len(band)
    for name, share in QUANTILES.items():
        assert of(name) == round(np.quantile(band, share, method="inverted_cdf"), 1)


def test_a_rating_band_is_described_within_each_speed(simulated, study):
    estimator, rows = estimator_of(*simulated), study[1]
    figures = describe(estimator, "sides", bands.RATING, CONTENDERS.metrics, within=bands.SPEED)
    table = estimator.table("", figures)
    band = rows["acpl"][(rows["rating"] // 200 == 7) & (rows["speed"] == "bullet")]
    where = {"subset": "bullet", "level_low": 1400, "level_high": 1600}
    assert value(table, "mean", "acpl", **where) == pytest.approx(band.mean())
    median = np.quantile(band, 0.5, method="inverted_cdf")
    assert value(table, "median", "acpl", **where) == round(median, 1)


def test_correlations_are_scipys(study):
    tables, rows = study
    for name, reference in {"pearson": stats.pearsonr, "spearman": stats.spearmanr}.items():
        expected = reference(rows["acpl"], rows[ACCURACY]).statistic
        assert value(tables["correlations"], name, ACCURACY) == pytest.approx(expected, abs=2e-5)


def test_tracking_within_a_speed_is_scipys_even_with_tied_ratings(study):
    tables, rows = study
    blitz = rows["speed"] == "blitz"
    for name, reference in {"pearson": stats.pearsonr, "spearman": stats.spearmanr}.items():
        expected = -reference(rows["acpl"][blitz], rows["rating"][blitz]).statistic
        found = value(tables["tracking"], name, "acpl", subset="blitz", split="all")
        assert found == pytest.approx(expected, abs=2e-5)


def test_a_difference_between_speeds_does_not_pass_for_tracking(study):
    tables, rows = study
    centred = {name: rows[name].astype(float) for name in ("acpl", "rating")}
    for values, speed in itertools.product(centred.values(), ("bullet", "blitz")):
        values[rows["speed"] == speed] -= values[rows["speed"] == speed].mean()
    within = -stats.pearsonr(*centred.values()).statistic
    assert within > 0.2 > 0.1 > -stats.pearsonr(rows["acpl"], rows["rating"]).statistic
    found = value(tables["tracking"], "pearson", "acpl", subset="all", split="all")
    assert found == pytest.approx(within)


@pytest.mark.parametrize("games", [1, 5, 20])
def test_players_are_predicted_by_lines_that_never_saw_them(study, games):
    tables, rows = study
    own = {key: r[:games] for key, r in histories(rows, "blitz").items() if len(r) >= games}
    score, rating = (
        np.array([rows[c][r].mean() for r in own.values()]) for c in (ACCURACY, "rating")
    )
    rank, fold = stats.rankdata(score.round(3)), np.array([int(key) % 5 for key in own])
    errors, baseline = np.zeros((2, len(own)))
    for held in (fold == number for number in range(5)):
        line = stats.linregress(rank[~held], rating[~held])
        errors[held] = rating[held] - line.intercept - line.slope * rank[held]
        baseline[held] = rating[held] - rating[~held].mean()
    where = {"subset": "blitz", "level": str(games), "n": len(own), "unit": "player"}
    explained = value(tables["tracking"], "held_out_r2", ACCURACY, **where)
    assert explained == pytest.approx(1 - (errors @ errors) / (baseline @ baseline), abs=1e-6)
    missed = value(tables["tracking"], "held_out_rmse", ACCURACY, **where)
    assert missed == pytest.approx(np.sqrt((errors**2).mean()))


def test_reliability_weighs_players_alike_and_follows_spearman_and_brown(study):
    tables, rows = study
    halves, weights = [], []
    for own in histories(rows, "blitz").values():
        for start in range(0, len(own) - 9, 10):
            scores = rows[ACCURACY][own[start : start + 10]]
            halves.append((scores[::2].mean(), scores[1::2].mean()))
            weights.append(1 / (len(own) // 10))
    (a, ab), (_, b) = np.cov(np.transpose(halves), aweights=weights)
    r = ab / np.sqrt(a * b)
    single = r / (5 - 4 * r)

    def of(statistic):
        return value(tables["reliability"], statistic, ACCURACY, subset="blitz", level="10")

    assert of("split_half") == pytest.approx(r)
    assert of("reliability") == pytest.approx(2 * r / (1 + r))
    games = of("games_needed")
    assert games * single / (1 + (games - 1) * single) == pytest.approx(0.8)


def test_a_loss_index_pools_the_moves_of_a_players_games(simulated, study):
    rows = study[1]
    with_mq = Contenders.of([m for m in built_in_methods() if m.name == "mq"])
    estimator = estimator_of(*simulated, contenders=with_mq)

    def pooled(games):
        return np.average(rows["loss_index"][games], weights=rows["total_weight"][games])

    own = [games for games in histories(rows, "blitz").values() if len(games) >= 5]
    r = stats.pearsonr([pooled(g[:5]) for g in own], [rows["rating"][g[:5]].mean() for g in own])
    table = estimator.table("", tracking.figures(estimator, with_mq))
    found = value(table, "pearson", "loss_index", subset="blitz", level="5")
    assert found == pytest.approx(-r.statistic)
    sets = [(g[n : n + 10], len(g) // 10) for g in own for n in range(0, len(g) - 9, 10)]
    halves = [(pooled(games[::2]), pooled(games[1::2])) for games, _ in sets]
    (a, ab), (_, b) = np.cov(np.transpose(halves), aweights=[1 / count for _, count in sets])
    table = estimator.table("", reliability.figures(estimator, with_mq))
    found = value(table, "split_half", "loss_index", subset="blitz", level="10")
    assert found == pytest.approx(ab / np.sqrt(a * b))


def test_verdicts_are_counted_by_game(study):
    tables, rows = study
    lead = {c: np.subtract(*np.split(rows[c], 2)) for c in ("acpl", ACCURACY, "score")}
    decisive = lead["score"] != 0
    right = {
        column: np.mean(sign * lead[column][decisive] * lead["score"][decisive] > 0)
        for column, sign in (("acpl", -1), (ACCURACY, 1))
    }
    wins = tables["winners"]
    assert value(wins, "better_side_wins", "acpl", n=decisive.sum()) == pytest.approx(right["acpl"])
    difference = value(wins, "better_side_wins_difference", ACCURACY, versus="acpl")
    assert difference == pytest.approx(right[ACCURACY] - right["acpl"])
    opposed = lead["acpl"] * lead[ACCURACY] > 0
    short = rows["ply_count"][:3000] < 20
    for level, games in ("all", opposed), ("[0,20)", opposed[short]):
        found = value(tables["disagreement"], "opposite_verdicts", ACCURACY, level=level)
        assert found == pytest.approx(games.mean())


def test_the_shift_is_the_difference_of_percentiles(study):
    tables, rows = study
    shift = 100 * (stats.rankdata(rows[ACCURACY]) - stats.rankdata(-rows["acpl"])) / 6000
    table = tables["disagreement"]
    distance = value(table, "percentile_distance", ACCURACY, level="all")
    assert distance == pytest.approx(abs(shift).mean(), abs=1e-3)
    decided = value(table, "percentile_gap", ACCURACY, level="[0.6,inf)")
    assert decided == pytest.approx(shift[rows["decided_share"] >= 0.6].mean(), abs=1e-3)


def test_threads_and_row_order_change_no_digit(simulated, study):
    shuffled = [rows.take(np.random.default_rng(0).permutation(len(rows))) for rows in simulated]
    pieces = [pa.Table.from_batches(rows.to_batches(500)) for rows in shuffled]
    assert everything(estimator_of(*pieces, threads=3)) == study[0]
