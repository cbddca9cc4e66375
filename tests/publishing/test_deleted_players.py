"""What is published after a deletion neither names the player nor lets their games back in."""

import pytest

import plymill
from plymill.pipeline.lake.lake import Lake
from tests.harness import league
from tests.harness.dumps import dump, files_with, globbed
from tests.harness.inline import grade_embedded

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deleted")
    grade_embedded(dump(folder / "a.pgn", range(7)), folder / "lake")
    plymill.delete(folder / "lake", players="white1")
    plymill.delete(folder / "lake", games="g0000002")
    return folder


def test_deleted_games_stay_out_of_an_export_that_is_graded_into(folder, tmp_path):
    plymill.export(folder / "lake", tmp_path / "first", players="white0")
    plymill.export(tmp_path / "first", out := tmp_path / "second")
    assert grade_embedded(folder / "a.pgn", out).graded == 4
    assert globbed(out, "games", "game_id") == globbed(folder / "lake", "games", "game_id")
    assert files_with(out, "white1") == []


def test_a_pseudonymised_export_has_no_hash_to_test_a_guess_on_and_takes_no_dump(folder, tmp_path):
    plymill.export(folder / "lake", tmp_path / "first", pseudonymise=True)
    plymill.export(tmp_path / "first", tmp_path / "second")
    salt = Lake.open(folder / "lake").state.deletions.salt
    for out in (tmp_path / "first", tmp_path / "second"):
        with pytest.raises(plymill.UsageError, match="pseudonyms"):
            grade_embedded(folder / "a.pgn", out)
    assert files_with(tmp_path, salt) == files_with(tmp_path, "white1") == []


def test_a_new_bundle_does_not_name_a_deleted_player(tmp_path):
    games = [league.game(n, White=f"Alice{n % 40}", Black=f"Bobby{n % 43}") for n in range(120)]
    games.append(league.game(120, White="Zelda"))
    path = dump(tmp_path / "zelda.pgn", [each.text for each in games])
    players = ["Zelda", *(f"Alice{n}" for n in range(40))]
    grade_embedded(path, lake := tmp_path / "lake", players=players, shard_games=1000)
    plymill.delete(lake, players="Zelda")
    with league.two_methods():
        plymill.report(lake, bundle=tmp_path / "bundle", players=players, where="black <> 'Zelda'")
    assert files_with(tmp_path / "bundle", "zelda") == []
    assert "repeat.sh" in files_with(tmp_path / "bundle", "alice39")
