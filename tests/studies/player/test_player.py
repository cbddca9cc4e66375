"""`plymill player`, on a league in which everyone plays alike but for one player."""

import base64
import json
import random
import re

import pytest

import plymill
from plymill.schemas.studies import PLAYER_LISTS
from tests.harness import league
from tests.harness.browser import PHONE, chromium, visit
from tests.harness.dumps import dump
from tests.harness.inline import grade_embedded

pytestmark = pytest.mark.slow

SLOPPY = league.HOSTILE


def games():
    """The sloppy player is White in every tenth game, and loses more."""
    for number in range(900):
        dice = random.Random(f"players {number}")
        white, black = (f"P{each}" for each in dice.sample(range(45), 2))
        is_sloppy, rating = number % 10 == 0, 1700 if number % 3 == 0 else 1500
        yield league.game(
            number,
            (0 if is_sloppy else 40, 40),
            White=SLOPPY if is_sloppy else white,
            Black=black,
            WhiteElo=rating,
            BlackElo=rating,
            TimeControl="60+0",
            Opening=dice.choice(["Scotch Game: Schmidt", "Scotch Game", "$<b>x$"]),
        ).text


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("player")
    grade_embedded(dump(folder / "a.pgn", games()), folder / "lake", shard_games=1000)
    return folder / "lake"


@pytest.fixture(scope="module")
def sloppy(lake):
    return plymill.player(lake, f" {SLOPPY.upper()} ", output=lake.parent / "page.html")


def ask(lake, query, *parameters):
    with plymill.connect(lake) as connection:
        return connection.execute(query, parameters).fetchall()


def value(results, table, metric, statistic="mean", **place):
    return league.figure(results.tables[table], metric=metric, statistic=statistic, **place)[
        "value"
    ]


def test_the_players_figures_are_theirs_alone(lake, sloppy):
    of_games = """SELECT avg(skill), avg(accuracy_lichess),
            avg((score > 0)::INT) FILTER (min_win_percent <= 25)
        FROM player_games WHERE player = ?"""
    of_moves = """SELECT avg(is_blunder::INT),
            avg(win_loss) FILTER (lichess_phase = 'endgame' AND win_percent_before >= 10),
            avg((win_loss < 5)::INT) FILTER (opponent_win_loss >= 10),
            avg((clock_before_seconds < 6)::INT)
        FROM moves WHERE mover = ?"""
    shown = [
        value(sloppy, "overall", "skill"),
        value(sloppy, "overall", "accuracy"),
        value(sloppy, "chances", "saving"),
        value(sloppy, "overall", "blunders"),
        value(sloppy, "by_phase", "loss", level="endgame"),
        value(sloppy, "chances", "punishing"),
        value(sloppy, "clock", "time_trouble"),
    ]
    expected = [*ask(lake, of_games, SLOPPY)[0], *ask(lake, of_moves, SLOPPY)[0]]
    assert shown == pytest.approx(expected, abs=1e-5)
    assert set(sloppy.tables["by_opening"]["level"].to_pylist()) == {"Scotch Game", "$<b>x$"}


def test_peers_are_matched_by_rating_and_come_from_other_games(lake):
    """In the late games no band has more sides than its sample takes."""
    late = "game_id >= 's0000300'"
    query = f"""
        WITH peers AS (
            SELECT rating, avg(score) AS score FROM player_games
            WHERE $1 NOT IN (player, opponent) AND {late} GROUP BY rating
        )
        SELECT avg(rating), avg(peers.score) FROM player_games JOIN peers USING (rating)
        WHERE player = $1 AND {late}
    """
    results = plymill.player(lake, SLOPPY, where=late)
    shown = [value(results, "overall", name, "peer_mean") for name in ("rating", "score")]
    assert shown == pytest.approx(ask(lake, query, SLOPPY)[0])
    others = f"SELECT count(*) FROM player_games WHERE ? NOT IN (player, opponent) AND {late}"
    peers = league.figure(results.tables["overall"], metric="skill", statistic="peer_mean")
    assert [(peers["n"],)] == ask(lake, others, SLOPPY)


def test_a_real_weakness_opens_the_page_and_is_named_once(sloppy):
    named = [text for text in sloppy.findings if text.startswith("Weakness")]
    assert named == list(sloppy.findings[: len(named)]) != []
    assert sum(("skill" in text or "loses more" in text) for text in named) == 1


def test_players_who_equal_their_peers_seldom_get_a_verdict(tmp_path):
    others = [text for text in games() if SLOPPY not in text]
    grade_embedded(dump(tmp_path / "a.pgn", others), tmp_path / "lake", shard_games=1000)
    firsts = [plymill.player(tmp_path / "lake", f"P{number}").findings[0] for number in range(10)]
    assert sum("none is beyond chance" in text for text in firsts) >= 9


def test_the_costliest_move_has_its_position_and_link(lake, sloppy):
    query = """SELECT game_id, ply, fen_at(game_id, ply - 1) FROM (
        FROM moves WHERE mover = ? ORDER BY win_loss DESC LIMIT 1)"""
    [(game_id, ply, fen)], first = ask(lake, query, SLOPPY), sloppy.tables["moves"].to_pylist()[0]
    assert (first["game_id"], first["ply"], first["fen"]) == (game_id, ply, fen)
    assert first["link"].startswith(f"https://lichess.org/{game_id}")


def test_the_page_fits_a_phone_and_names_stay_text(lake, sloppy):
    with chromium() as browser, visit(browser, lake.parent / "page.html", PHONE) as seen:
        assert seen.page.inner_text("h1") == SLOPPY
        assert seen.page.locator("#moves img").count() == 6
        assert seen.page.evaluate("[...document.images].every(image => image.naturalWidth)")
        assert not seen.scrolls_sideways()
        assert seen.troubles == seen.internal_words() == []


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """One player has 40 blitz games, 25 bullet games and one rapid game, and nearly always wins.

    Three peers play most of the other games, so the peers' means are very uncertain.
    """

    def played(number, white, black, control):
        tags = {"TimeControl": control, "WhiteElo": 1500, "BlackElo": 1500}
        text = league.game(number, (40, 40), White=white, Black=black, **tags).text
        text = text.replace("0-1", "1-0") if white == "uneven" and number else text
        # Only the first three games keep their clocks, and so their few moves in time trouble.
        return text if number < 3 else re.sub(r" \[%clk [^]]*\]", "", text)

    controls = ["300+0"] * 40 + ["60+0"] * 25 + ["600+0"]
    own = [played(n, "uneven", f"P{n}", control) for n, control in enumerate(controls)]
    others = [played(n, f"Q{n % 3}", f"P{n}", "300+0") for n in range(100, 130)]
    folder = tmp_path_factory.mktemp("uneven")
    grade_embedded(dump(folder / "a.pgn", own + others), folder / "lake", shard_games=1000)
    return plymill.player(folder / "lake", "uneven", output=folder / "page.html"), folder


def test_no_interval_goes_beyond_what_its_measure_can_be(uneven):
    tables = [table for name, table in uneven[0].tables.items() if name not in PLAYER_LISTS]
    rows = [row for table in tables for row in table.to_pylist() if row["low"] is not None]
    bounded = [row for row in rows if not re.search("skill|rating|loss", row["metric"])]
    assert {"score", "accuracy"} < {row["metric"] for row in bounded}
    for row in bounded:
        most = 100 if row["metric"] == "accuracy" else 1
        least = -most if row["statistic"] == "mean_difference" else 0
        assert least <= row["low"] < row["high"] <= most, row


def test_a_figure_from_few_games_is_no_point_of_a_chart_and_no_headline(uneven):
    results, folder = uneven
    in_time_trouble = league.figure(
        results.tables["clock"], metric="blunders_in_time_trouble", statistic="mean"
    )
    assert 0 < in_time_trouble["n"] < 30
    with chromium() as browser, visit(browser, folder / "page.html") as seen:
        assert "time trouble" not in seen.page.inner_text("#findings > ul")
        image = seen.page.locator("#by_speed img").first.get_attribute("src")
        # matplotlib writes each label as a comment beside its outline.
        labels = re.findall(r"<!-- (\w+) -->", base64.b64decode(image.partition(",")[2]).decode())
        assert {"bullet", "blitz"} < set(labels) and "rapid" not in labels
        row = seen.page.locator("#by_speed tr", has_text="rapid").first
        assert "too little data" in row.text_content()
        assert seen.internal_words() == []


def test_the_periods_of_a_trend_are_longer_for_a_player_with_few_games(uneven):
    """The 66 games span eight weeks, of which none has enough opponents."""
    rows = uneven[0].tables["trend"].to_pylist()
    blitz = [row for row in rows if (row["subset"], row["statistic"]) == ("blitz", "mean")]
    assert {row["level"] for row in blitz} == {"2024-01", "2024-02"}


def test_one_persons_bare_games_still_give_a_page(tmp_path, cli):
    bare = re.compile(r"\[(\w+Elo|UTCDate|TimeControl|Opening) .*\n| \[%clk [^]]*\]")
    own = [bare.sub("", text) for text in games() if SLOPPY in text][:3]
    grade_embedded(dump(tmp_path / "a.pgn", own), lake := tmp_path / "lake")
    printed = json.loads(cli("player", SLOPPY, "--lake", lake, "--format", "json").stdout)
    assert printed["findings"][0].startswith("Over 3 games, skill is")
    for lack in ("no ratings", "no clocks", "no dates", "no named opening"):
        assert any(lack in text for text in printed["caveats"])
    plymill.player(lake, SLOPPY, output=tmp_path / "page.html")
    assert "Costliest moves" in (tmp_path / "page.html").read_text()


def test_an_unknown_name_gets_the_nearest_ones(lake):
    with pytest.raises(plymill.PlymillError, match="nearest names are: P41;"):
        plymill.player(lake, "P41x")
    with pytest.raises(plymill.PlymillError, match="filters leave none"):
        plymill.player(lake, "P41", speeds="rapid")
