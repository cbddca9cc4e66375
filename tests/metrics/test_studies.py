"""`--metric` in `compare`, `report` and `estimate`, and the table that ranks the metrics."""

from unittest import mock

import pytest

import plymill
from plymill.base.errors import UsageError
from plymill.studies.compare.tables import whose_play
from tests.harness import league
from tests.studies.report.test_brute_force import games, grade

pytestmark = pytest.mark.slow

# ACPL in another unit, for the longer games alone. Its names are those of columns in our own SQL.
LONG = "weight=CASE WHEN max(ply) > 30 THEN avg(cp_loss) / 1000 END"
EVEN = "level=CASE WHEN any_value(right(game_id, 1)::INT) % 2 = 0 THEN avg(cp_loss) END"
TABLES = ("distributions", "tracking", "reliability", "whose_play", "winners", "correlations")
OF_SIDES = {"mean", "sd", "median", "p90"}


@pytest.fixture(scope="module", autouse=True)
def few_methods():
    # The league's results ignore its ratings, for which two tests would be withheld.
    with league.two_methods(), mock.patch.object(whose_play, "_FAR_MISS", 1):
        yield


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """A sample with unequal weights, and a deeper search of some of it."""
    folder = tmp_path_factory.mktemp("metrics")
    (folder / "league.pgn").write_text("".join(game.text for game in games().values()))
    cheap = grade(folder, "cheap", {"per_band": 130})
    grade(folder, "deep", {"from_run": True, "sample": 0.6}, cheap)
    return folder / "lake"


def compare(lake, **keywords):
    found = plymill.compare(lake, correct_with="deep", tables=TABLES, **keywords)
    assert found.provenance["weighted"]
    keys = ("statistic", "metric", "versus", "subset", "split", "level")
    return {
        (name, *(row[key] for key in keys)): row
        for name, rows in found.tables.items()
        for row in rows.to_pylist()
    }


@pytest.fixture(scope="module")
def compared(lake):
    return compare(lake, metrics=[LONG, EVEN])


def ends(row, scale=1):
    return [row[key] and row[key] * scale for key in ("value", "low", "high", "uncorrected")]


def test_a_metric_that_is_often_null_changes_no_other_figure(lake, compared):
    for key, row in compare(lake).items():
        assert compared[key]["n"] == row["n"]
        assert ends(compared[key]) == pytest.approx(ends(row), abs=1e-4), key


def test_it_has_the_figures_of_its_own_games_with_weights_and_the_correction(lake, compared):
    same_games = compare(lake, where="ply_count > 30")
    statistics = {*OF_SIDES, "pearson", "better_side_wins", "picks_stronger", "own_share"}
    checked = set()
    for (table, statistic, metric, versus, *place), row in same_games.items():
        if metric == "acpl" and statistic in statistics and row["unit"] != "player":
            own = compared[table, statistic, "weight", versus, *place]
            scale = 1000 if statistic in OF_SIDES else 1
            # Quantiles come from rounded values, and the two are rounded differently.
            tolerance = 0.2 if statistic in ("median", "p90") else 1e-4
            assert own["n"] == row["n"]
            assert ends(own, scale) == pytest.approx(ends(row), abs=tolerance), (statistic, place)
            checked |= {statistic} if row["value"] else set()
    assert checked == statistics


def test_each_difference_is_paired_on_the_games_that_have_both_metrics(compared):
    def wins(metric, versus):
        return compared["winners", "better_side_wins_difference", metric, versus, *["all"] * 3]

    pairs = [wins("weight", "acpl"), wins("level", "acpl"), wins("level", "weight")]
    assert [ends(row) for row in pairs] == [[0, 0, 0, 0]] * 3
    assert wins("skill", "acpl")["n"] > pairs[0]["n"] > pairs[1]["n"] > pairs[2]["n"] > 100


def test_a_players_mean_leaves_out_the_games_without_a_value(lake):
    constant = "own=CASE WHEN max(ply) > 30 THEN -any_value(mover_rating) END"
    found = plymill.compare(lake, "cheap", metrics=constant, tables=["tracking", "reliability"])
    five = league.figure(found.tables["tracking"], statistic="pearson", metric="own", level="5")
    halves = {"statistic": "split_half", "metric": "own", "level": "10"}
    assert five["value"] == pytest.approx(1, abs=1e-6)
    assert league.figure(found.tables["reliability"], **halves)["value"] == pytest.approx(1)


def test_estimate_gives_the_same_mean_as_compare(lake, compared):
    found = plymill.estimate(lake, "weight", metrics=[LONG], correct_with="deep")
    mean = compared["distributions", "mean", "weight", None, *["all"] * 3]
    assert ends(league.figure(found.tables["estimate"], statistic="mean")) == pytest.approx(
        ends(mean), rel=1e-4
    )


def test_the_ranking_ties_equal_metrics_and_follows_the_direction_of_a_file(lake, tmp_path):
    (oracle := tmp_path / "oracle.toml").write_text(
        "expression = 'any_value(mover_rating)'\nhigher_is_better = true\ndescription = 'It knows.'"
    )
    metrics = [oracle, "twin=any_value(mover_rating)", "noise=any_value(hash(game_id, color) % 9)"]
    found = plymill.compare(lake, "cheap", metrics=metrics, tables="ranking")

    def places(statistic, metric):
        row = league.figure(found.tables["ranking"], statistic=f"{statistic}_place", metric=metric)
        return row["low"], row["high"]

    assert places("held_out_r2", "oracle") == places("held_out_r2", "twin") == (1, 2)
    assert places("held_out_r2", "noise") == (7, 7)
    # Lower is better by default, so the twin always picks the weaker player.
    assert places("picks_stronger", "oracle") == (1, 1)
    assert places("picks_stronger", "twin") == (7, 7)
    assert "oracle: It knows. Higher is better." in str(found)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("expression = 'avg(cp_loss)'\nrange = [0, 1]", "outside its range of 0 to 1"),
        ("expression = 'avg(cp_loss)'\nonly = 'ply > 500'", "NULL for all"),
    ],
)
def test_a_metric_that_cannot_be_compared_is_refused(lake, tmp_path, text, advice):
    (file := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(UsageError, match=advice):
        plymill.compare(lake, "cheap", metrics=file)


def test_a_report_opens_with_the_ranking_and_keeps_a_metrics_text_as_text(lake, tmp_path):
    hostile = "mine=avg(cp_loss / 400) FILTER (mover <> '</pre><script>Player7')"
    page = plymill.report(lake, "cheap", metrics=hostile)
    assert page.index("<table") > page.index('id="ranking"') < page.index('id="answer"')
    assert "<script>" not in page
    assert "Player7&#39;" in page
    plymill.report(lake, "cheap", metrics=hostile, pseudonymise=True, bundle=tmp_path)
    assert (tmp_path / "metrics/mine.toml").exists()
    files = (file for file in tmp_path.rglob("*") if file.is_file())
    assert not [file for file in files if "Player7" in file.read_text()]
