"""`plymill player` names a player's own play, not their opponents, era or choice of games."""

import functools
import shutil

import numpy as np
import pytest

import plymill
from tests.harness import league
from tests.harness.archives import played
from tests.harness.browser import PHONE, chromium, visit
from tests.harness.dumps import dump
from tests.harness.inline import grade_embedded
from tests.studies.player import planted

pytestmark = pytest.mark.slow

SMALL_SAMPLE = {"per_game": 1, "fewest": 200, "most": 200}

page_of = functools.cache(plymill.player)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    grade_embedded(dump(folder / "a.pgn", planted.games()), folder / "lake", shard_games=3000)
    return folder / "lake"


def claims(results):
    named = (text for text in results.findings if text.startswith(("Strength", "Weakness")))
    return [text.partition(". ")[0] for text in named]


def figure(results, table, metric, statistic="mean_difference", **place):
    return league.figure(results.tables[table], metric=metric, statistic=statistic, **place)


def ask(lake, query):
    with plymill.connect(lake) as connection:
        return connection.sql(query).fetchall()


def test_beating_weak_opponents_as_expected_is_no_strength(lake):
    bully = page_of(lake, "bully")
    assert figure(bully, "overall", "score", "mean")["value"] > 0.9
    assert figure(bully, "overall", "score", "peer_mean")["value"] > 0.9
    assert "none is beyond chance" in bully.findings[0]


def test_the_peers_mean_is_a_regression_on_the_opponents_ratings_and_the_results(lake):
    """The site's peers of 2022 are all in the sample, and in one band."""
    sides = """SELECT 1, 1 / (1 + 10 ** ((opponent_rating - rating) / 400)), score, skill
        FROM player_games WHERE rating_pool = 'lichess.org' AND year = 2022
        AND rating = 1520 AND {}"""
    own = np.array(ask(lake, sides.format("player = 'sore'")), float)
    peers = np.array(ask(lake, sides.format("'sore' NOT IN (player, opponent)")), float)
    fitted = np.linalg.lstsq(peers[:, :3], peers[:, 3])[0]
    shown = figure(page_of(lake, "sore"), "overall", "skill", "peer_mean")
    assert (shown["value"], shown["n"]) == (
        pytest.approx(own[:, :3].mean(axis=0) @ fitted, abs=0.05),
        len(peers),
    )


def test_results_conversion_and_saving_are_one_finding(lake):
    slow = page_of(lake, "slow")
    assert figure(slow, "overall", "score")["high"] < -0.2
    assert figure(slow, "chances", "conversion")["high"] < -0.2
    assert sum(("results" in text or "positions" in text) for text in claims(slow)) == 1


def test_a_player_who_has_only_losses_analysed_gets_no_weakness(lake):
    sore = page_of(lake, "sore")
    assert figure(sore, "overall", "score")["high"] < -0.2
    assert claims(sore) == []


def test_newer_evals_are_no_strength(lake):
    newcomer = page_of(lake, "newcomer")
    [(of_all_years,)] = ask(lake, "SELECT avg(skill) FROM player_games WHERE player LIKE 'peer%'")
    assert figure(newcomer, "overall", "skill", "mean")["low"] > of_all_years
    assert claims(newcomer) == []
    periods = newcomer.tables["trend"].to_pylist()
    gaps = [row for row in periods if (row["metric"], row["versus"]) == ("skill", "peers")]
    assert gaps and all(abs(row["value"] or 0) < 200 for row in gaps)


def test_a_weakness_everywhere_is_not_put_down_to_a_colour_phase_or_opening(lake):
    sloppy = page_of(lake, "sloppy")
    assert figure(sloppy, "by_color", "loss", level="black")["low"] > 0
    assert claims(sloppy) and not any(" in the " in c or " as " in c for c in claims(sloppy))
    assert "skill" not in sloppy.tables["by_phase"]["metric"].to_pylist()


def test_a_weak_phase_opens_the_page_with_its_costliest_errors(lake):
    tired = page_of(lake, "tired")
    assert claims(tired)[0] == "Weakness: loses more win percent in the endgame"
    costliest = """SELECT game_id, arg_max(ply, win_loss) FROM moves
        WHERE mover = 'tired' AND lichess_phase = 'endgame' AND win_percent_before >= 10
        GROUP BY game_id ORDER BY max(win_loss) DESC LIMIT 3"""
    examples = tired.tables["examples"].to_pylist()
    assert [(move["game_id"], move["ply"]) for move in examples] == ask(lake, costliest)
    assert all(move["game_id"] in tired.findings[0] for move in examples)


def test_a_weak_opening_is_named_with_examples_from_it(lake):
    gambler = plymill.player(lake, "gambler")
    named = [text for text in claims(gambler) if "opening moves" in text]
    examples = gambler.tables["examples"].to_pylist()
    examples = [move for move in examples if move["metric"] == "opening_loss"]
    assert len(named) == 1 and planted.GAMBIT in named[0]
    assert len(examples) == 3 and {move["level"] for move in examples} == {planted.GAMBIT}
    assert all(move["color"] == move["subset"] and move["ply"] <= 20 for move in examples)


def test_moves_in_lost_positions_do_not_thin_out_the_loss(lake):
    query = """SELECT avg(win_loss) FILTER (win_percent_before >= 10), avg(win_loss)
        FROM moves WHERE mover = 'sloppy'"""
    [(until_lost, of_all)] = ask(lake, query)
    shown = figure(page_of(lake, "sloppy"), "overall", "loss", "mean")["value"]
    assert shown == pytest.approx(until_lost) and shown > of_all


def test_kinds_of_error_are_compared_once_some_peers_are_explained(lake, tmp_path, monkeypatch):
    lake = shutil.copytree(lake, tmp_path / "lake")
    before = plymill.player(lake, planted.FORKED)
    assert any("--causes --analysis embedded --player name:forked`" in c for c in before.caveats)

    planted.add_causes(lake, monkeypatch, where="'forked' IN (white, black)")
    alone = plymill.player(lake, planted.FORKED)
    assert claims(alone) == []
    assert alone.findings[1].startswith("The pattern that costs most is allowing forks.")
    assert any("--sample-games" in text for text in alone.caveats)
    assert not any("--player" in text for text in alone.caveats)

    planted.add_causes(lake, monkeypatch, where="tags['Round']::INT % 5 = 0")
    monkeypatch.setattr("plymill.studies.player.figures._PEER_SAMPLE", SMALL_SAMPLE)
    compared = plymill.player(lake, planted.FORKED, output=tmp_path / "page.html")
    assert claims(compared)[0] == "Weakness: loses more by allowing forks"
    forks = """SELECT avg(if(cause = 'loses_material', win_loss, 0)) FROM moves
        WHERE mover = 'forked' AND win_percent_before >= 10"""
    own = figure(compared, "by_error", "allows_fork", "mean")
    assert own["value"] == pytest.approx(ask(lake, forks)[0][0])
    # The explained games have a sample of their own, which the other tables do not use.
    assert figure(compared, "overall", "skill", "peer_mean")["n"] == 200
    assert figure(compared, "by_error", "allows_fork", "peer_mean")["n"] > 200 * 15
    with chromium() as browser, visit(browser, tmp_path / "page.html", PHONE) as seen:
        assert seen.page.locator("main > section").first.get_attribute("id") == "work"
        verdicts = seen.page.locator("#work .weakness .verdict").all_inner_texts()
        assert len(verdicts) == 3 and all("allows a fork" in text for text in verdicts)
        assert not seen.scrolls_sideways()
        assert seen.troubles == seen.internal_words() == []


def test_a_person_with_games_in_two_pools_has_the_peers_of_each(lake, tmp_path):
    (aliases := tmp_path / "aliases.csv").write_text("alias,player\nlichess.org:sore,forked\n")
    both = plymill.player(lake, "forked", aliases=aliases)
    assert figure(both, "overall", "skill", "mean")["n"] == 240
    assert figure(both, "overall", "rating", "mean")["n"] == 120
    assert any("several pools" in text for text in both.caveats)
    pages = both, page_of(lake, "forked"), page_of(lake, "sore")
    of_both, *of_each = (figure(page, "overall", "skill", "peer_mean")["n"] for page in pages)
    assert of_both == sum(of_each)


def test_too_few_peers_are_named_as_the_reason_for_no_findings(lake):
    few = plymill.player(
        lake, "sloppy", where="regexp_matches(white || black, 'sloppy|peer[12][1-3]')"
    )
    assert claims(few) == [] and any("peers are too few" in text for text in few.caveats)


def test_a_champion_is_one_player_whose_trend_keeps_games_with_only_a_year(tmp_path):
    spellings = {
        "Lasker, Emanuel": "1894.03.15",
        "LASKER Emanuel": "1896.??.??",
        "Lasker,Em": "1897.01.??",
    }
    games = [
        played(name, "Steinitz, William", Date=date, Round=number, WhiteElo=2700, BlackElo=2700)
        for name, date in spellings.items()
        for number in range(25)
    ]
    grade_embedded(dump(tmp_path / "a.pgn", games), tmp_path / "lake")
    (aliases := tmp_path / "a.csv").write_text('alias,player\n"Lasker,Em","Lasker, Emanuel"\n')
    lasker = plymill.player(tmp_path / "lake", "Lasker,Em", aliases=aliases)
    trend = [row for row in lasker.tables["trend"].to_pylist() if row["metric"] == "skill"]
    assert [(row["level"], row["n"]) for row in trend] == [("1894", 25), ("1896", 25), ("1897", 25)]
    assert "75 games (1894-03-15 to 1897-01)" in str(lasker)
    assert any("no peers" in text for text in lasker.caveats)
    # With one opponent, the games are the only sample that there is.
    assert figure(lasker, "overall", "skill", "mean")["low"] is not None
    assert any("clustered by game" in text for text in lasker.caveats)
