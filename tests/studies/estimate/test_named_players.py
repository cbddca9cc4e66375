"""Estimates that describe certain players, and not a sample of players."""

import pytest

import plymill
from tests.harness import league
from tests.studies.estimate.answers import figures, rows_of


def test_one_players_rows_are_clustered_by_opponent_as_with_the_player_filter(lake):
    only = "player = 'Player7'"
    filtered = figures(plymill.estimate(lake, "acpl", only=only, players=["Player7"]))["all"]
    results = plymill.estimate(lake, "acpl", only=only)
    assert filtered["low"] is not None
    assert figures(results)["all"] == pytest.approx(filtered)
    assert "treats only the opponents as a sample" in results.caveats[0]
    everyone = figures(plymill.estimate(lake, "acpl", by="player"))
    for key in ("value", "low", "high"):
        assert everyone["Player7"][key] == pytest.approx(filtered[key])
    one_game = plymill.estimate(lake, "acpl", by="game_id = 's0000001' AND color = 'white'")
    assert not any("opponents" in caveat for caveat in one_game.caveats)
    assert everyone["all"] == figures(plymill.estimate(lake, "acpl"))["all"]


@pytest.mark.parametrize("names", [["player7"], ["Player7", "Player8", "Player9"]])
@pytest.mark.parametrize(
    ("of", "value", "who"), [("player_games", "acpl", "player"), ("moves", "cp_loss", "mover")]
)
def test_named_players_are_not_averaged_with_their_opponents(lake, names, of, value, who):
    found = figures(plymill.estimate(lake, value, of=of, players=names))["all"]
    query = f"SELECT avg({value}), count(*) FROM {of} WHERE {who} IN {[n.title() for n in names]}"
    [(mean, count)] = rows_of(lake, query)
    assert (found["value"], found["n"]) == (pytest.approx(mean), count)
    assert found["low"] < mean < found["high"]


@pytest.mark.slow
def test_a_named_players_mean_is_weighted_and_corrected_from_their_own_rows(designed):
    names = [league.name(number) for number in range(1, 30)]
    question = {"correct_with": "embedded", "expression": "acpl"}
    named = figures(plymill.estimate(designed[0], players=names, **question))["all"]
    chosen = figures(plymill.estimate(designed[0], only=f"player IN {names}", **question))["all"]
    for key in ("n", "value", "uncorrected"):
        assert named[key] == pytest.approx(chosen[key])
    assert named["value"] != named["uncorrected"]


def test_a_named_player_with_few_opponents_is_clustered_by_game(lake):
    question = {"players": ["Player7"], "only": "color = 'white'"}
    results = plymill.estimate(lake, "acpl", **question)
    assert figures(results)["all"]["cluster"] == "game"
    assert "only the opponents as a sample" not in str(results.caveats)
    insisting = plymill.estimate(lake, "acpl", cluster="player", **question)
    assert "needs about 20 different opponents" in insisting.caveats[0]


@pytest.mark.slow
def test_compare_describes_a_named_players_own_play(lake):
    with league.two_methods():
        tables = plymill.compare(lake, players=["Player7"]).tables
    own = figures(plymill.estimate(lake, "acpl", players=["Player7"]))["all"]
    mean = league.figure(tables["distributions"], statistic="mean", metric="acpl")
    assert [mean[key] for key in ("n", "value", "low")] == pytest.approx(
        [own[key] for key in ("n", "value", "low")]
    )
    query = """SELECT count(*), count(DISTINCT game_id) FROM moves
        WHERE mover = 'Player7' AND lichess_phase = 'opening'"""
    [(moves, games)] = rows_of(lake, query)
    opening = {"level": "opening", "statistic": "blunder_rate", "metric": "lichess"}
    assert league.figure(tables["errors_by_phase"], **opening)["n"] == moves
    opening |= {"statistic": "mean", "metric": "acpl"}
    assert league.figure(tables["phases"], **opening)["n"] == games
