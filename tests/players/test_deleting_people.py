"""`delete` takes a person with all their spellings, and nobody else."""

import shutil

import pytest

import plymill
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.deleted_names import salted, with_player
from plymill.pipeline.lake.lake import Lake
from tests.harness.archives import played
from tests.harness.dumps import dump, files_with, game, globbed
from tests.harness.inline import grade_embedded


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    games = [
        played("Carlsen,M", WhiteFideId=1503014, Site="chess.com INT"),
        played("Carlsen, Magnus", WhiteFideId=1503014),
        played("CARLSEN Magnus"),
        played("Wang, Hao", WhiteFideId=8602883),
        played("Wang, Hao", WhiteFideId=8600001),
        played("Wang, Hao"),
        played("Ding Liren"),
        game(1, White="DingLiren"),
        game(2, White="DrNykterstein"),
    ]
    grade_embedded(dump(folder / "a.pgn", games), folder / "lake")
    grade_embedded(folder / "a.pgn", folder / "lake", players=["fide:1503014"])
    return folder / "lake"


@pytest.fixture
def lake(original, tmp_path):
    return shutil.copytree(original, tmp_path / "lake")


def names(summary):
    return [(player.name, player.games) for player in summary.players]


def test_every_spelling_and_the_fide_id_go_and_stay_out(lake, tmp_path):
    summary = plymill.delete(lake, players="carlsen m.")

    assert names(summary) == [("CARLSEN Magnus", 1), ("Carlsen, Magnus", 1), ("Carlsen,M", 1)]
    assert summary.kept_out.players == 1
    assert files_with(lake, "1503014") == files_with(lake, "carlsen") == []
    later = [
        played("Magnus", WhiteFideId=1503014),
        played("Carlsen, M"),
        played("Carlsen,M", WhiteFideId=1500001),  # a namesake
    ]
    assert grade_embedded(dump(tmp_path / "b.pgn", later), lake).graded == 1
    assert plymill.undelete(lake, players="Carlsen, Magnus").kept_out is None


def test_a_name_of_two_people_is_refused_and_an_id_takes_only_one(lake):
    with pytest.raises(plymill.UsageError, match=r"fide:8600001 .* and fide:8602883 .* and name:"):
        plymill.delete(lake, players="Wang, Hao")
    [warning] = plymill.delete(lake, players="fide:8602883", dry_run=True).warnings
    assert "add --player name:wanghao" in warning
    for player in ("name:wanghao", "fide:8602883"):
        assert plymill.delete(lake, players=player).games == 1
    assert ("Wang, Hao", "8600001") in globbed(lake, "games", "white, tags['WhiteFideId']")


def test_an_account_is_not_the_person_whose_name_it_resembles(lake):
    with pytest.raises(plymill.UsageError, match="several sites"):
        plymill.delete(lake, players="DingLiren")
    for text, sites, name in (
        ("Ding Liren", (), "Ding Liren"),
        ("DingLiren", "lichess", "DingLiren"),
        ("lichess.org:dingliren", (), "DingLiren"),
    ):
        assert names(plymill.delete(lake, players=text, sites=sites, dry_run=True)) == [(name, 1)]


def test_aliases_add_an_account_and_the_preview_shows_it(lake, tmp_path):
    (file := tmp_path / "a.csv").write_text("alias,player\nlichess.org:DrNykterstein,Carlsen M\n")
    preview = plymill.delete(lake, players="DrNykterstein", aliases=file, dry_run=True)
    assert (preview.games, names(preview)[-1]) == (4, ("DrNykterstein", 1))


def test_a_deletion_by_name_and_site_still_holds(lake, tmp_path):
    def as_before(state):
        return Change(deletions=with_player(salted(state.deletions), "So,W", ["chess.com"]))

    Lake.open(lake).commit(as_before)
    later = dump(tmp_path / "b.pgn", [played("SO,W", Site="chess.com INT", WhiteFideId=5202213)])
    assert grade_embedded(later, lake).graded == 0
    plymill.undelete(lake, players="So,W")
    assert grade_embedded(later, lake).graded == 1
