"""`estimate --plan`."""

import pytest

import plymill
from plymill.studies.plan import planning
from tests.harness.inline import grade_embedded
from tests.studies.estimate.answers import figures


@pytest.mark.slow
def test_a_plan_is_for_the_first_difference_and_stops_at_the_population(dump, tmp_path):
    grade_embedded(dump, tmp_path, sample_games=400)
    question = {"expression": "acpl", "by": "speed"}
    pilot = figures(plymill.estimate(tmp_path, **question), "mean_difference")["bullet"]
    results = plymill.estimate(tmp_path, **question, plan=True, core_hours=1000)
    first = results.tables["plan"].to_pylist()[0]
    assert (first["statistic"], first["level"], first["games"]) == (
        "mean_difference",
        "bullet",
        1000,
    )
    assert first["margin"] == pytest.approx((pilot["high"] - pilot["low"]) / 2 * 0.4**0.5)
    assert "stops at the population of 1,000 games" in results.caveats[1]
    larger = plymill.estimate(
        tmp_path, **question, plan=True, population=9000, plan_for="mean:blitz"
    )
    first = larger.tables["plan"].to_pylist()[0]
    assert (first["statistic"], first["level"], first["games"]) == ("mean", "blitz", 4000)
    with pytest.raises(plymill.UsageError, match="Did you mean `mean_difference`"):
        plymill.estimate(tmp_path, **question, plan=True, plan_for="mean_diference")


@pytest.mark.slow
def test_a_plan_is_never_worse_than_the_deep_search_alone_for_its_own_figure(designed, monkeypatch):
    def plan(expression, deep_seconds, **size):
        costs = {"cheap": 1, "embedded": deep_seconds}
        monkeypatch.setattr(planning, "_seconds_a_game", lambda _, analysis: costs[analysis])
        results = plymill.estimate(
            designed[0], expression, correct_with="embedded", plan=True, **size
        )
        return results.findings[0], results.tables["plan"].to_pylist()[0]

    _, split = plan("acpl", 50, core_hours=100, population=10**9)
    assert 100 <= split["deep_games"] < split["games"]
    assert split["core_hours"] == pytest.approx(100, rel=0.001)
    assert split["margin"] < split["deep_alone_margin"]
    # The cheap search says nothing about this expression.
    words, alone = plan("hash(acpl) % 100", 50, core_hours=100, population=10**9)
    assert "under embedded alone" in words
    assert alone["games"] == alone["deep_games"] == 100 * 3600 / 50
    _, capped = plan("acpl", 50, core_hours=5)
    assert (capped["games"], capped["deep_games"]) == (1000, (5 * 3600 - 1000) // 50)
