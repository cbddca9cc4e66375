"""`plymill fit`, on a league whose weaker players swing the eval more."""

import json
import math
import re
import shutil
import tomllib

import msgspec
import numpy as np
import pytest

import plymill
from plymill.api import fitting
from plymill.pipeline.grading.catalog import load_methods
from plymill.schemas.analysis import Analysis
from plymill.studies.compare.metrics import Contenders
from tests.harness import league
from tests.harness.inline import grade_embedded


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return league.season_lake(tmp_path_factory)


@pytest.fixture(scope="module")
def fitted(cli, lake, tmp_path_factory):
    path = tmp_path_factory.mktemp("fit") / "club.toml"
    return path, json.loads(cli("fit", "--lake", lake, "--output", path, "--json").stdout)


def rows(lake, path, query):
    with plymill.connect(lake, method_files=[path]) as connection:
        return connection.sql(query).fetchall()


def test_the_printed_figures_are_those_of_players_it_never_saw(lake, fitted):
    path, printed = fitted
    query = "SELECT rating, strength_club FROM player_games WHERE _is_held_out(player, 30)"
    ratings, strengths = np.transpose(rows(lake, path, query))
    own, acpl, mean = printed["errors"]
    assert [row["metric"] for row in (own, acpl, mean)] == ["strength_club", "acpl", "mean rating"]
    assert own["mean_error"] == pytest.approx(np.mean(abs(ratings - strengths)), abs=0.01)
    assert own["r2"] > 0.2 and own["mean_error"] < mean["mean_error"]
    learned = tomllib.loads(path.read_text())["strength"]["player_games"]
    assert learned + len(ratings) == 2000


def test_held_out_players_have_no_say_in_the_points(cli, lake, fitted, tmp_path):
    query = "SELECT DISTINCT player FROM player_games WHERE _is_held_out(player, 30)"
    unseen = {name for (name,) in rows(lake, fitted[0], query)}
    changed = [
        league.game(
            number,
            **{
                f"{side}Elo": 3000
                for side in ("White", "Black")
                if getattr(game, side.lower()) in unseen
            },
        )
        for number, game in enumerate(league.season())
    ]
    league.grade(changed, tmp_path)
    cli("fit", "--lake", tmp_path / "lake", "--output", tmp_path / "club.toml")
    assert unseen and (tmp_path / "club.toml").read_text() == fitted[0].read_text()


def test_a_reader_can_add_up_a_game_from_the_file(lake, fitted):
    fit = tomllib.loads(fitted[0].read_text())["strength"]
    tables = {name: list(value.values()) for name, value in fit.items() if name.startswith("by_")}
    query = """SELECT ply, san, win_percent_before, win_loss, cp_loss FROM moves
        WHERE game_id LIKE '%s0000003' ORDER BY ply"""
    totals, last_loss = [fit["start"]] * 2, 0
    for ply, san, win, win_loss, cp_loss in rows(lake, fitted[0], query):
        loss = sum(cp_loss >= edge for edge in (1, 8, 16, 32, 64, 128, 256, 512))
        win, move = min(math.floor(win / 10), 9), 2 * ("NBRQKO".find(san[0]) + 1) + ("x" in san)
        totals[1 - ply % 2] += (
            tables["by_position"][8 * win + (ply - 1) // 12][loss]
            + tables["by_reply"][3 * win + (last_loss >= 3) + (last_loss >= 10)][loss]
            + tables["by_piece"][move][loss]
            + tables["by_piece_and_ply"][2 * move + san.endswith("+")][(ply - 1) // 4]
        )
        last_loss = win_loss
    query = (
        "SELECT strength_club FROM player_games WHERE game_id LIKE '%s0000003' ORDER BY color DESC"
    )
    scored = [strength for (strength,) in rows(lake, fitted[0], query)]
    assert scored == pytest.approx(np.clip(totals, *fit["ratings"]).tolist())


def test_scoring_sees_no_rating_name_result_or_clock(lake, fitted, tmp_path):
    text = league.game(3, White="A", Black="B", WhiteElo=2900, BlackElo=700).text
    text = re.sub(r"1-0|0-1", "1/2-1/2", re.sub(r"\[%clk .*?\]", "", text))
    (tmp_path / "one.pgn").write_text(text)
    plymill.grade(tmp_path / "one.pgn", tmp_path / "lake", evals="embedded", jobs=1)
    query = "SELECT strength_club FROM player_games WHERE game_id LIKE '%s0000003' ORDER BY color"
    assert rows(tmp_path / "lake", fitted[0], query) == rows(lake, fitted[0], query) != []


def test_a_player_has_the_mean_of_their_games(lake, fitted):
    query = "SELECT avg(strength_club) FROM {} WHERE player = 'Player7'"
    [(of_games,)], [(of_player,)] = (
        rows(lake, fitted[0], query.format(view)) for view in ("player_games", "players")
    )
    assert of_player == pytest.approx(of_games) and 1200 <= of_player <= 1788


def test_compare_judges_it_on_unseen_players_alone(lake, fitted):
    path, _ = fitted
    [(unseen,)] = rows(
        lake, path, "SELECT count(*) FROM player_games WHERE _is_held_out(player, 30)"
    )
    table = plymill.compare(lake, method_files=[path]).tables["tracking"].to_pylist()
    judged = [r for r in table if (r["metric"], r["unit"]) == ("strength_club", "player-game")]
    assert judged and max(row["n"] for row in judged) <= unseen < 1000


def test_a_file_says_that_it_held_out_ids_and_an_older_one_held_out_names(fitted, tmp_path):
    text = fitted[0].read_text()
    (older := tmp_path / "older.toml").write_text(
        text.replace("held_out_by_id = true\n", "").replace('name = "club"', 'name = "older"')
    )
    for files, columns in (([fitted[0]], ["player_id"]), ([older], ["player"])):
        assert Contenders.of(load_methods(files)).held_out_by == columns


def test_a_player_who_dominates_only_the_held_out_rows_brings_a_warning(lake, fitted, tmp_path):
    query = "SELECT name FROM (SELECT 'Guest' || range AS name FROM range(900)) WHERE {} ORDER BY 1"
    unseen, seen = (
        [name for (name,) in rows(lake, fitted[0], query.format(f"{no} _is_held_out(name, 30)"))]
        for no in ("", "NOT")
    )
    whites = [unseen[0]] * 8 + unseen[1:33] + seen[100:160]
    league.grade([league.game(n, White=whites[n], Black=seen[n]) for n in range(100)], tmp_path)
    said = " ".join(plymill.compare(tmp_path / "lake", method_files=[fitted[0]]).caveats)
    assert "hold 20% of the held-out player-games" in said
    assert "One player is in" not in said


@pytest.fixture(scope="module")
def banded(tmp_path_factory):
    """A sample by band of games of which one in ten is rated 1000 higher, but played no better."""
    games = [
        league.game(
            n, TimeControl="300+0", **({"WhiteElo": 2500, "BlackElo": 2500} if n % 10 == 0 else {})
        )
        for n in range(1000)
    ]
    folder = tmp_path_factory.mktemp("banded")
    league.grade(games, folder, per_band=80)
    return folder / "lake"


@pytest.mark.slow
def test_a_fit_to_a_sample_by_band_describes_the_population(banded, tmp_path, caplog):
    def bias_and_errors(path, **options):
        errors = plymill.fit(banded, output=path, **options).errors
        query = """SELECT weighted_avg(strength_club - rating, weight)
            FROM player_games JOIN run_games USING (game_id) WHERE NOT _is_held_out(player, 30)"""
        return rows(banded, path, query)[0][0], msgspec.to_builtins(errors)

    path = tmp_path / "club.toml"
    assert bias_and_errors(path, weighted=False)[0] > 80
    bias, (own, acpl, _) = bias_and_errors(path)
    assert abs(bias) < 2
    assert "weighted back" in path.read_text()
    assert "pools" not in caplog.text
    query = """SELECT rating, strength_club, acpl, weight, _is_held_out(player, 30)
        FROM player_games JOIN run_games USING (game_id)"""
    rating, strength, losses, weight, unseen = np.array(rows(banded, path, query), float).T
    learned, tested = weight * (1 - unseen), weight * unseen
    ranks = (np.sign(losses[:, None] - losses) + 1) @ weight
    line = np.polyval(np.polyfit(ranks, rating, 1, w=np.sqrt(learned)), ranks)
    baseline = tested @ (rating - np.average(rating, weights=learned)) ** 2
    for printed, guess in ((own, strength), (acpl, line)):
        assert printed["r2"] == pytest.approx(1 - tested @ (rating - guess) ** 2 / baseline)
        assert printed["mean_error"] == pytest.approx(
            np.average(abs(rating - guess), weights=tested)
        )


@pytest.mark.slow
def test_a_fit_warns_of_what_makes_its_figures_doubtful(tmp_path, caplog):
    league.grade([league.game(n, White=f"White{n}", Black="Guest0") for n in range(150)], tmp_path)
    elsewhere = [league.game(n, site="https://example.org/") for n in range(150, 400)]
    for seed in (0, 1):
        league.grade(elsewhere, tmp_path, per_band=30, seed=seed)
    fitting.fit(tmp_path / "lake", None, output=tmp_path / "both.toml")
    for warning in (
        "pools the speeds blitz, bullet",
        "This fit uses only the games of ",
        "not all of those are known",
        "of the held-out player-games",
    ):
        assert warning in caplog.text


@pytest.mark.slow
def test_a_correction_warns_that_it_applies_the_fit_to_another_analysis(lake, fitted, tmp_path):
    copy = shutil.copytree(lake, tmp_path / "lake")
    grade_embedded(
        lake.parent / "league.pgn", copy, analysis=Analysis("deep", None, {}), sample_games=5
    )
    options = {"method_files": [fitted[0]], "method": "lichess", "ply_games": 5}
    assert not any(
        "fitted for" in c for c in plymill.calibrate(copy, "embedded", **options).caveats
    )
    said = " ".join(plymill.calibrate(copy, correct_with="deep", **options).caveats)
    assert "fitted for the analysis embedded, not deep" in said


def test_game_and_report_show_it(cli, lake, fitted, tmp_path):
    path, _ = fitted
    query = (
        "SELECT strength_club FROM player_games WHERE game_id LIKE '%s0000003' AND color = 'white'"
    )
    [(strength,)] = rows(lake, path, query)
    flags = "--lake", lake, "--method-file", path
    assert f"{strength:.0f}" in cli("game", "s0000003", *flags, "--method", "club").stdout
    cli("report", *flags, "--output", tmp_path / "report.html")
    assert "club" in (tmp_path / "report.html").read_text()


def test_use_on_other_games_brings_a_warning(cli, lake, sample_lake, fitted):
    query = "SELECT count(strength_club) FROM player_games"
    assert "fitted for" not in cli("sql", query, "--lake", lake, "--method-file", fitted[0]).stderr
    warning = cli("sql", query, "--lake", sample_lake, "--method-file", fitted[0]).stderr
    for difference in ("analysis embedded", "speed blitz and bullet", "rating pool lichess.org"):
        assert difference in warning


def test_a_table_of_another_shape_is_refused(cli, lake, fitted, tmp_path):
    lines = fitted[0].read_text().splitlines()
    (tmp_path / "club.toml").write_text("\n".join(lines[:-1]))
    done = cli("sql", "SELECT 1", "--lake", lake, "--method-file", tmp_path / "club.toml", expect=2)
    assert "by_piece_and_ply" in done.stderr


def test_too_few_games_are_refused(cli, sample_lake, tmp_path):
    done = cli("fit", "--lake", sample_lake, "--output", tmp_path / "few.toml", expect=1)
    assert "A fit needs 200" in done.stderr
    assert list(tmp_path.iterdir()) == []
