"""What `estimate` clusters by, against intervals that are worked out here from the rows."""

import numpy as np
import pytest
from scipy import stats

import plymill
from tests.harness import league
from tests.studies.estimate.answers import figures, rows_of


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    folder = tmp_path_factory.mktemp("match")
    league.grade([league.game(n, players=(1 + n % 2, 2 - n % 2)) for n in range(12)], folder)
    return folder / "lake"


def t_interval(values):
    return stats.t.interval(0.95, len(values) - 1, np.mean(values), stats.sem(values))


def test_a_match_has_the_t_interval_of_its_games(match):
    results = plymill.estimate(match, "accuracy_lichess", by="player")
    query = "SELECT arg_max(accuracy_lichess, player) - arg_min(accuracy_lichess, player)"
    gaps = [gap for (gap,) in rows_of(match, f"{query} FROM player_games GROUP BY game_id")]
    found = figures(results, "mean_difference")["Player2"]
    assert (found["low"], found["high"]) == pytest.approx(t_interval(gaps), rel=1e-5)
    assert {row["cluster"] for row in results.tables["estimate"].to_pylist()} == {"game"}
    assert "describes these players" in results.findings[0]
    assert "intervals, clustered by game." in str(results)
    assert "clustered by player" not in results._repr_html_()


def test_with_too_few_games_there_is_still_a_mean(match):
    results = plymill.estimate(match, "acpl", where="game_id < 's0000003'", by="color")
    [(mean,)] = rows_of(match, "SELECT avg(acpl) FROM player_games WHERE game_id < 's0000003'")
    found = figures(results)["all"]
    assert (found["value"], found["low"], found["cluster"]) == (pytest.approx(mean), None, None)
    assert figures(results, "mean_difference")["white"]["value"] is not None
    assert "(no interval)" in results.findings[0]
    assert "needs about 10 games" in results.caveats[0]


def test_asking_for_players_gives_a_match_no_interval(match):
    results = plymill.estimate(match, "acpl", cluster="player")
    assert figures(results)["all"]["low"] is None
    assert "give --cluster game" in results.caveats[0]


def test_only_the_figures_with_few_players_are_clustered_by_game(lake):
    question = {"expression": "acpl", "by": "rating < 1260"}  # five players
    results = plymill.estimate(lake, **question)
    by = {unit: plymill.estimate(lake, **question, cluster=unit) for unit in ("player", "game")}
    for level, unit in {"all": "player", "false": "player", "true": "game"}.items():
        assert figures(results)[level] == figures(by[unit])[level]
    assert figures(by["game"])["all"]["low"] > figures(results)["all"]["low"]
    marked = [line.split()[0] for line in str(results).splitlines() if ")*" in line]
    assert marked == ["The", "true"]


def test_an_expression_names_the_clusters(lake):
    block = "right(game_id, 1)"  # ten blocks of a hundred games
    found = figures(plymill.estimate(lake, "acpl", cluster=block))["all"]
    means = [
        mean for (mean,) in rows_of(lake, f"SELECT avg(acpl) FROM player_games GROUP BY {block}")
    ]
    assert (found["low"], found["high"]) == pytest.approx(t_interval(means), rel=1e-5)
    assert found["cluster"] == block


@pytest.mark.slow
def test_a_corrected_mean_needs_some_deep_games(designed):
    lake, _ = designed
    query = "SELECT game_id, count(*) FROM games GROUP BY 1 ORDER BY 1"
    analyses = dict(rows_of(lake, query, analysis="all"))
    deep, cheap = (next(game for game, n in analyses.items() if n == count) for count in (2, 1))
    only = f"game_id IN ('{deep}', '{cheap}')"
    found = figures(
        plymill.estimate(lake, "acpl", only=only, by="game_id", correct_with="embedded")
    )
    query = f"SELECT avg(acpl) FROM player_games WHERE game_id = '{deep}'"
    assert found[deep]["value"] == pytest.approx(rows_of(lake, query, analysis="embedded")[0][0])
    assert found[cheap]["value"] is None
    assert found[cheap]["uncorrected"] is not None


@pytest.mark.slow
def test_a_plan_from_few_players_is_for_more_of_their_games(match):
    pilot = figures(plymill.estimate(match, "accuracy_lichess"))["all"]
    results = plymill.estimate(match, "accuracy_lichess", plan=True, games=48, population=100)
    [planned] = results.tables["plan"].to_pylist()
    assert planned["margin"] == pytest.approx((pilot["high"] - pilot["low"]) / 4)
    assert "more games of the same players" in results.caveats[-1]
