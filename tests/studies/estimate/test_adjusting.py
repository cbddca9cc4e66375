"""`estimate --adjust-for`, against regressions that are worked out here from the rows."""

import pytest

import plymill
from tests.harness import league
from tests.studies.estimate.answers import figures, regression_within_strata, rows_of


@pytest.mark.parametrize("stratum", ["speed", "player", "ply_count + rating // 100"])
def test_an_adjusted_difference_is_that_of_a_weighted_regression(designed, stratum):
    lake, run = designed
    results = plymill.estimate(lake, "acpl", run=run, by="score = 1", adjust_for=stratum)
    query = f"""SELECT score = 1, {stratum}, acpl, weight
        FROM player_games JOIN (SELECT game_id, weight FROM run_games) USING (game_id)"""
    rows = rows_of(lake, query, run=run)
    assert len({row[3] for row in rows}) > 1
    found = figures(results, "mean_difference")["true"]
    assert found["value"] == pytest.approx(regression_within_strata(rows), rel=1e-6)


@pytest.mark.slow
def test_one_stratum_gives_the_plain_difference_and_its_interval(designed):
    question = {"of": "moves", "by": "game_speed", "correct_with": "embedded"}
    plain, adjusted = (
        figures(plymill.estimate(designed[0], "cp_loss", **question, **more), "mean_difference")
        for more in ({}, {"adjust_for": "1"})
    )
    assert plain["bullet"]["value"] != plain["bullet"]["uncorrected"]
    assert adjusted["bullet"] == pytest.approx(plain["bullet"])


def test_adjusting_removes_a_confounder(lake):
    """Weaker players lose more, and this split is mostly by strength."""
    by = "rating + hash(game_id) % 500 > 1750"
    plain = figures(plymill.estimate(lake, "acpl", by=by), "mean_difference")["true"]
    results = plymill.estimate(lake, "acpl", by=by, adjust_for="player")
    adjusted = figures(results, "mean_difference")["true"]
    assert plain["high"] < -5
    assert adjusted["low"] < 0 < adjusted["high"]


def test_it_counts_the_rows_that_had_nothing_to_be_compared_with(lake):
    stratum = "nullif(rating // 100, 15)"
    results = plymill.estimate(lake, "acpl", by="rating > 1450", adjust_for=stratum)
    query = """SELECT count(*) FILTER (rating // 100 <> 14),
        count(*) FILTER (rating BETWEEN 1451 AND 1499) FROM player_games"""
    [(uncompared, compared)] = rows_of(lake, query)
    assert any(c.startswith(f"{uncompared:,} of 2,000 player-games had") for c in results.caveats)
    assert figures(results, "mean_difference")["true"]["n"] == compared


@pytest.mark.slow
def test_errors_by_clock_compares_moves_at_the_same_speed_and_win_percent(lake, compared):
    table = compared.tables["errors_by_clock"]
    query = """SELECT clock_before_seconds < 5, game_speed || floor(win_percent_before / 5),
        is_blunder, 1 FROM moves WHERE counted AND clock_before_seconds IS NOT NULL"""
    wanted = {"statistic": "blunder_rate_excess", "metric": "lichess", "level": "[0,5)"}
    expected = regression_within_strata(rows_of(lake, query))
    assert league.figure(table, **wanted)["value"] == pytest.approx(expected, rel=1e-6)
