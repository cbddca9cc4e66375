"""`estimate --slope`, against regressions with a dummy for each stratum."""

import json
import os
import subprocess
import sys

import pytest

import plymill
from tests.release.test_data_frames import LIBRARIES
from tests.studies.estimate.answers import figures, regression_within_strata, rows_of

WEIGHTED = "player_games JOIN (SELECT game_id, weight FROM run_games) USING (game_id)"
X = "opponent_rating / 100"
STATSMODELS = """
import json, sys
import pandas, statsmodels.formula.api as formulas
rows = pandas.DataFrame(json.load(sys.stdin), columns=["x", "stratum", "y", "weight", "game"])
model = formulas.wls("y ~ x + C(stratum)", rows, weights=rows.weight)
fit = model.fit(cov_type="cluster", cov_kwds={"groups": rows.game.factorize()[0]})
print(json.dumps([fit.params["x"], *fit.conf_int().loc["x"]]))
"""


@pytest.mark.slow
@pytest.mark.skipif(not (LIBRARIES / "statsmodels").exists(), reason="`make test` installs it")
def test_the_slope_and_its_interval_are_those_of_statsmodels(designed):
    lake, run = designed
    rows = rows_of(lake, f"SELECT {X}, player, acpl, weight, game_id FROM {WEIGHTED}", run=run)
    output = subprocess.check_output(
        [sys.executable, "-c", STATSMODELS],
        input=json.dumps(rows).encode(),
        env=os.environ | {"PYTHONPATH": str(LIBRARIES)},
    )
    slope, low, high = json.loads(output)
    results = plymill.estimate(lake, "acpl", run=run, slope=X, adjust_for="player", cluster="game")
    found = figures(results, "slope")["all"]
    assert found["value"] == pytest.approx(slope, rel=1e-6)
    # A jackknife over hashed groups and a sandwich estimate the same variance.
    assert found["high"] - found["low"] == pytest.approx(high - low, rel=0.15)


@pytest.mark.parametrize("stratum", ["1", "ply_count + rating // 20"])
def test_each_groups_slope_is_that_of_a_weighted_regression(designed, stratum):
    lake, run = designed
    results = plymill.estimate(lake, "acpl", run=run, slope=X, by="color", adjust_for=stratum)
    expected = {}
    for color in ("black", "white"):
        query = f"SELECT {X}, {stratum}, acpl, weight FROM {WEIGHTED} WHERE color = '{color}'"
        expected[color] = regression_within_strata(rows_of(lake, query, run=run))
    slopes = figures(results, "slope")
    assert {color: row["value"] for color, row in slopes.items()} == pytest.approx(expected)
    gap = figures(results, "slope_difference")["white"]
    assert gap["value"] == pytest.approx(expected["white"] - expected["black"])
    assert gap["low"] < gap["value"] < gap["high"]


@pytest.mark.slow
def test_the_correction_adds_the_difference_of_the_searches_slopes(designed):
    lake, run = designed
    results = plymill.estimate(lake, "acpl", slope=X, adjust_for="speed", correct_with="embedded")
    query = f"SELECT {X}, speed, acpl, weight, game_id FROM {WEIGHTED}"
    whole, deep = rows_of(lake, query, run=run), rows_of(lake, query, analysis="embedded")
    weights = {row[4]: row[3] for row in deep}
    cheap = [(*row[:3], weights[row[4]]) for row in whole if row[4] in weights]
    of_whole, of_deep, of_cheap = (
        regression_within_strata([row[:4] for row in rows]) for rows in (whole, deep, cheap)
    )
    found = figures(results, "slope")["all"]
    assert found["uncorrected"] == pytest.approx(of_whole)
    assert found["value"] == pytest.approx(of_whole + of_deep - of_cheap)
    assert found["value"] != pytest.approx(of_whole)


def test_a_slope_on_moves_does_not_depend_on_where_x_starts(lake):
    usual, shifted = (
        figures(plymill.estimate(lake, "cp_loss", of="moves", slope=x), "slope")["all"]
        for x in ("ply", "ply + 1e12")
    )
    [(expected,)] = rows_of(lake, "SELECT regr_slope(cp_loss, ply) FROM moves")
    assert usual["value"] == pytest.approx(expected)
    assert [shifted[end] for end in ("low", "high")] == pytest.approx([usual["low"], usual["high"]])


def test_an_x_that_never_varies_within_strata_has_no_slope(lake):
    results = plymill.estimate(lake, "acpl", slope="rating / 7", adjust_for="player")
    assert figures(results, "slope")["all"]["value"] is None
    assert results.findings[1].startswith("There is no slope")
    assert results.caveats[0].startswith("2,000 of 2,000 player-games had nothing")


def test_a_slope_that_rests_on_one_game_has_no_interval(lake):
    results = plymill.estimate(lake, "acpl", slope="if(game_id = 's0000001', 1000, ply_count % 4)")
    found = figures(results, "slope")["all"]
    assert found["value"] is not None
    assert found["low"] is None


def test_rows_without_x_are_counted_and_left_out(lake):
    results = plymill.estimate(lake, "acpl", slope="if(color = 'white', ply_count, NULL)")
    assert figures(results)["all"]["n"] == figures(results, "slope")["all"]["n"] == 1000
    assert "--slope is NULL for 1,000 player-games" in results.caveats[0]
