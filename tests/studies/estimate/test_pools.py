"""`estimate` on games whose ratings are of several pools, and whose players have several names."""

import pytest

import plymill
from tests.harness import league
from tests.studies.estimate.answers import figures

BAND = "rating // 400"
GAP = "SELECT *, rating - opponent_rating AS gap FROM player_games"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pools")
    elsewhere = [league.game(n, site="https://www.chess.com/game/live/") for n in range(6, 10)]
    league.grade([*(league.game(n, players=range(50)[n::7]) for n in range(6)), *elsewhere], folder)
    return folder / "lake"


@pytest.mark.parametrize(
    ("question", "games"),
    [
        ({"by": BAND}, 6),
        ({"by": "color", "adjust_for": BAND}, 6),
        ({"slope": "opponent_elo", "of": "moves", "only": "ply <= 2", "expression": "ply"}, 6),
        ({"slope": "gap", "of": GAP}, 6),
        ({"expression": "rating"}, 6),
        ({"by": BAND, "adjust_for": "rating_pool"}, 6),
        ({"by": "color", "of": GAP}, 10),
        ({"by": ["rating_pool", BAND]}, 10),
        ({"slope": "rating", "adjust_for": "rating_pool"}, 10),
        ({"by": BAND, "only": "rating_pool = 'chess.com'"}, 4),
    ],
    ids=str,
)
def test_figures_on_ratings_keep_to_one_pool(mixed, question, games):
    results = plymill.estimate(mixed, **{"expression": "acpl"} | question)
    assert figures(results)["all"]["n"] == 2 * games
    assert ("only the games of lichess.org" in str(results.caveats)) == (games == 6)


def test_grouping_by_a_name_that_is_two_players_brings_a_warning(tmp_path, lake):
    sites = ("https://lichess.org/", "https://www.chess.com/game/live/")
    league.grade([league.game(n, (1, 2), site) for n, site in enumerate(sites)], tmp_path)
    assert "use player_id" in plymill.estimate(tmp_path / "lake", "acpl", by="player").caveats[0]
    assert "use player_id" not in str(plymill.estimate(lake, "acpl", by="player").caveats)
