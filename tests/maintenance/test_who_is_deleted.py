"""`delete --player` means the same player as `players` and `--player`, and never guesses."""

import shutil
from pathlib import Path

import pytest

import plymill
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.verification import verify
from plymill.schemas.players import site_of
from tests.harness.dumps import dump, game, globbed
from tests.harness.inline import grade_embedded


def on_chess_com(number, **tags):
    return game(number, Site="Chess.com", Link=f"https://www.chess.com/game/live/{number}", **tags)


def whites(lake):
    return [name for (name,) in globbed(lake, "games", "white")]


@pytest.fixture
def lake(tmp_path):
    games = [
        game(1, White="Weiß, Max", Site="Wien AUT"),
        game(2, White="Weiss, Max", Site="Wien AUT"),
        game(3, White="twin"),
        game(4, White="Twin"),
        on_chess_com(5, White="TWIN"),
    ]
    grade_embedded(dump(tmp_path / "a.pgn", games), tmp_path / "lake")
    return tmp_path / "lake"


@pytest.mark.parametrize(
    ("site_tag", "url", "site"),
    [
        ("https://lichess.org/AbCd1234", None, "lichess.org"),
        ("Chess.com", "https://www.chess.com/game/live/1", "chess.com"),
        ("?", "https://www.chess.com/game/live/1", "chess.com"),
        ("FICS freechess.org", None, "freechess.org"),
        ("https://www.Example.org:8080/1", None, "example.org"),
        ("St.Petersburg", None, "other"),
        ("https://lichess.org/broadcast/open/round-1/AbCd1234", None, "other"),
        ("https://lichess.org/study/AbCd1234", None, None),
        ("?", None, None),
    ],
)
def test_a_games_site_comes_from_its_tags(site_tag, url, site):
    assert site_of(site_tag, url) == site


def test_names_that_players_counts_apart_are_deleted_apart(lake, tmp_path):
    summary = plymill.delete(lake, players="weiß, max")
    assert [(p.name, p.site, p.games) for p in summary.players] == [("Weiß, Max", "other", 1)]
    later = [game(n, White=f"Wei{s}, Max", Site="Graz") for n, s in ((6, "ß"), (7, "ss"))]
    grade_embedded(dump(tmp_path / "b.pgn", later), lake)
    assert [name for name in whites(lake) if "Max" in name] == ["Weiss, Max"] * 2


@pytest.mark.slow
def test_a_name_on_several_sites_needs_the_site(lake, tmp_path):
    with pytest.raises(plymill.UsageError, match=r"chess.com \(1 game\), lichess.org \(2 games\)"):
        plymill.delete(lake, players="twin")
    with pytest.raises(plymill.UsageError, match=r"no game on freechess\.org"):
        plymill.delete(lake, players="twin", sites="freechess")

    assert plymill.delete(lake, players="twin", sites="lichess").games == 2

    with pytest.raises(plymill.UsageError, match="several sites"):  # not the one who is left
        plymill.delete(lake, players="twin")
    later = [game(6, White="twin"), on_chess_com(7, White="TWIN"), game(8, White="twin", Site="?")]
    assert grade_embedded(dump(tmp_path / "b.pgn", later), lake).filtered == 2
    assert whites(lake) == ["TWIN", "TWIN", "Weiss, Max", "Weiß, Max"]
    assert plymill.delete(lake, players="twin", sites="https://www.Chess.com/").games == 2
    with pytest.raises(plymill.UsageError, match=r"--site chess\.com or --site lichess\.org"):
        plymill.undelete(lake, players="twin")
    plymill.undelete(lake, players="twin", sites="lichess.org")
    assert grade_embedded(tmp_path / "a.pgn", lake).graded == 2
    assert verify(Lake.open(lake)).problems == ()


def test_the_preview_lists_who_would_go(lake, cli):
    flags = ("--player", "twin", "--site", "all", "--dry-run")
    lines = cli("delete", "--lake", lake, *flags).stdout.splitlines()
    assert lines[1:4] == [
        "  TWIN on chess.com: 1 game",
        "  Twin on lichess.org: 1 game",
        "  twin on lichess.org: 1 game",
    ]


def test_a_name_that_matches_nobody_is_an_error_with_the_nearest(lake, tmp_path):
    commits = Lake.open(lake).state.number
    with pytest.raises(plymill.UsageError, match="nearest names are: Weiss, Max; Weiß, Max\\."):
        plymill.delete(lake, players=["Weiß, Max", "Weiss, Maxx"])
    assert Lake.open(lake).state.number == commits

    assert plymill.delete(lake, players="newcomer", even_if_absent=True).kept_out.players == 1
    assert grade_embedded(dump(tmp_path / "b.pgn", [game(9, Black="Newcomer")]), lake).graded == 0


def test_each_commit_lists_only_the_games_that_it_adds(lake):
    for name in ("Weiß, Max", "Weiss, Max"):
        plymill.delete(lake, players=name)
    *_, last = (opened := Lake.open(lake)).history()
    assert (len(last.deletions.all_games), len(opened.state.deletions.all_games)) == (1, 2)


def test_a_deletion_of_format_3_keeps_its_looser_rule_and_can_be_lifted(tmp_path):
    released = Path(__file__).parent.parent / "release/lake-3-expired"
    lake = shutil.copytree(released, tmp_path / "lake")  # it has deleted "Weiß, Max"
    games = [
        game(11, date="2999.01.01", White="Weiß, Max"),
        on_chess_com(12, date="2999.01.01", White="WEISS, MAX"),
    ]
    assert grade_embedded(dump(tmp_path / "b.pgn", games), lake).graded == 0
    assert plymill.delete(lake, players="Weiß, Max").kept_out.players == 1
    plymill.undelete(lake, players="Weiß, Max")
    assert grade_embedded(tmp_path / "b.pgn", lake).graded == 2
