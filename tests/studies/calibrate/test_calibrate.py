"""`plymill calibrate` on games whose true curve is known."""

import math

import numpy as np
import pytest
from scipy import optimize, special

import plymill
from plymill.api import statistics
from plymill.studies.compare import answer as compare_answer
from plymill.studies.render.charts import Picture
from tests.harness import league
from tests.harness.league import figure

PUBLISHED = 0.00368208


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return league.season_lake(tmp_path_factory)


@pytest.fixture(scope="module")
def results(lake):
    return plymill.calibrate(lake)


def positions(games):
    pairs = [(cp, game.result == "1-0") for game in games for cp in game.evals if abs(cp) <= 1000]
    return np.array(pairs, float).T


def test_the_slope_is_the_one_that_scipy_finds_likeliest(results):
    cp, won = positions(game for game in league.season() if game.time_control == "300+0")
    best = optimize.minimize_scalar(
        lambda slope: -special.log_expit(slope * cp * (2 * won - 1)).sum(),
        bounds=(0, 0.01),
        options={"xatol": 1e-11},
    )
    row = figure(results.tables["slopes"], statistic="slope", subset="blitz")
    assert (row["value"], row["n"]) == (pytest.approx(best.x, rel=1e-5), len(cp))


def test_the_interval_holds_the_true_slope_and_not_the_published_one(results):
    row = figure(results.tables["slopes"], statistic="slope")
    assert row["low"] < league.SLOPE < row["high"] < PUBLISHED
    # All of a game's plies share one result, so they say far less than as many games would.
    cp, _ = positions(league.season())
    information = (
        cp**2 * special.expit(league.SLOPE * cp) * special.expit(-league.SLOPE * cp)
    ).sum()
    assert row["high"] - row["value"] > 3 * 1.96 / math.sqrt(information)
    assert results.findings[0].startswith("An advantage wins less often here")


def test_held_out_games_show_where_the_published_curve_is_off(results):
    cp, won = positions(league.season())
    slopes, curve = results.tables["slopes"], results.tables["curve"]

    def brier(slope):
        return np.mean((won - special.expit(slope * cp)) ** 2)

    assert figure(slopes, statistic="published_brier")["value"] == pytest.approx(brier(PUBLISHED))
    in_sample = brier(figure(slopes, statistic="slope")["value"])
    assert in_sample + 1e-6 < figure(slopes, statistic="held_out_brier")["value"] < brier(PUBLISHED)
    assert figure(slopes, statistic="held_out_brier_gain")["low"] > 0
    ahead = (cp >= 300) & (cp < 500)
    observed = figure(curve, statistic="observed_score", level="[300,500)")
    assert observed["value"] == pytest.approx(won[ahead].mean())
    assert figure(curve, statistic="published_miss", level="[300,500)")["low"] > 0


def test_the_written_method_grades_with_the_fitted_slope(cli, lake, results, tmp_path):
    file = tmp_path / "2024 Blitz.toml"
    done = cli("calibrate", "--lake", lake, "--speed", "blitz", "--write-method", file)
    assert max(map(len, done.stdout.splitlines())) <= 100
    slope = figure(results.tables["slopes"], statistic="slope", subset="blitz")["value"]
    with plymill.connect(lake, method_files=[file]) as connection:
        (win,) = connection.sql(
            "SELECT win_percent(300, method := 'fitted_2024_blitz')"
        ).fetchall()[0]
    assert win == pytest.approx(100 * special.expit(300 * slope))


def test_too_little_data_writes_no_method_but_keeps_the_tables(cli, sample_lake, tmp_path):
    with pytest.raises(plymill.IncompleteError, match="no method file was written") as raised:
        plymill.calibrate(sample_lake, write_method=tmp_path / "fit.toml")
    assert "too little data" in raised.value.summary.findings[0]
    flags = ("--lake", sample_lake, "--write-method", tmp_path / "fit.toml")
    assert cli("calibrate", *flags, expect=1).stdout == str(raised.value.summary)
    assert not (tmp_path / "fit.toml").exists()


def test_a_method_file_that_cannot_be_written_fails_before_the_lake_is_opened(tmp_path):
    with pytest.raises(plymill.PlymillError, match="Cannot write"):
        plymill.calibrate(tmp_path / "no lake", write_method=tmp_path / "no folder" / "fit.toml")


@pytest.mark.slow
def test_the_report_fits_the_same_games_as_calibrate(lake, results, monkeypatch):
    monkeypatch.setattr(compare_answer, "COMPARE_PLY_GAMES", 5)
    monkeypatch.setattr(Picture, "svg", b"")
    assert results.findings[0].split("The slope")[1][:60] in statistics.report(lake)
