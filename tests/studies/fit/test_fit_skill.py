"""`plymill fit --skill`, on a league whose weaker players swing the eval more."""

import shutil
import tomllib

import numpy as np
import pytest

import plymill
from tests.harness import league
from tests.studies.selection.test_designs import grade_cheaply

pytestmark = pytest.mark.slow

LEARNED = "NOT _is_held_out({}, 30)"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return league.season_lake(tmp_path_factory)


@pytest.fixture(scope="module")
def fitted(lake, tmp_path_factory):
    path = tmp_path_factory.mktemp("skill") / "club.toml"
    return path, plymill.fit(lake, output=path, skill=True)


def ask(lake, path, query, analysis=None):
    with plymill.connect(lake, analysis, method_files=[path]) as connection:
        return connection.sql(query).fetchall()


def test_it_rises_by_one_for_each_point_of_rating_and_tracks_unseen_players(lake, fitted):
    path, summary = fitted
    query = (
        f"SELECT regr_slope(skill_club, rating) FROM player_games WHERE {LEARNED.format('player')}"
    )
    assert ask(lake, path, query) == [(pytest.approx(1, abs=0.1),)]
    own, acpl, _ = summary.errors
    assert (own.metric, acpl.metric) == ("skill_club", "acpl")
    assert own.r2 > 0.2


@pytest.mark.parametrize(
    "situation",
    ["color", "phase", "move_number < 7", "opponent_captured", "opponent_cp_loss >= 100"],
)
def test_being_in_a_situation_earns_nothing(lake, fitted, situation):
    query = f"""
        SELECT avg(skill), stddev(skill) FROM method_moves('club')
        WHERE {LEARNED.format("mover")} GROUP BY ({situation})::VARCHAR HAVING count(*) > 2000
    """
    means, deviations = np.transpose(ask(lake, fitted[0], query))
    assert len(means) > 1
    assert abs(means / deviations).max() < 0.01


def test_it_leaves_the_built_in_skill_alone_and_can_be_compared(lake, fitted):
    query = "SELECT sum(skill) FROM player_games"
    with plymill.connect(lake) as connection:
        assert ask(lake, fitted[0], query) == connection.sql(query).fetchall()
    found = plymill.estimate(lake, "skill_club - skill", method_files=[fitted[0]])
    assert found.tables["estimate"]["value"][0].as_py() != 0


def test_a_second_analysis_shapes_the_costs_but_not_the_zero(lake, fitted, tmp_path):
    both, path = shutil.copytree(lake, tmp_path / "lake"), tmp_path / "club.toml"
    grade_cheaply(lake.parent / "league.pgn", both)
    summary = plymill.fit(both, "embedded", output=path, skill=True, also="cheap")
    assert "with the evals that came with them and" in summary.description
    costs = [tomllib.loads(file.read_text())["skill"]["costs"] for file in (path, fitted[0])]
    assert costs[0] != costs[1]
    query = f"""SELECT avg(skill) / stddev(skill) FROM method_moves('club')
        WHERE {LEARNED.format("mover")}"""
    [(own,)], [(other,)] = (ask(both, path, query, name) for name in ("embedded", "cheap"))
    assert other < -0.1 < -0.01 < own < 0.01
    with pytest.raises(plymill.UsageError, match="Add --skill"):
        plymill.fit(both, "embedded", output=path, also="cheap")


def test_a_file_in_which_a_larger_loss_costs_less_is_refused(lake, fitted, tmp_path):
    edited = tmp_path / "club.toml"
    edited.write_text(fitted[0].read_text().replace("= [   0.00,", "= [9999.00,", 1))
    with pytest.raises(plymill.UsageError, match="smaller than the one before"):
        plymill.connect(lake, method_files=[edited])
