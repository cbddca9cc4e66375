"""`grade --player` and samples by player, as far as a game's own tags can tell."""

import pytest
import xxhash

from plymill.pipeline.coordinator.request import Request
from tests.harness.archives import played
from tests.harness.dumps import dump, game, globbed
from tests.harness.inline import grade_embedded

BY_PLAYER = {"sample": 0.5, "sample_by": "player"}


@pytest.mark.parametrize(
    ("player", "whites"),
    [
        ("carlsen m", ["Carlsen, M.", "Carlsen,M"]),
        ("fide:1503014", ["Carlsen, Magnus", "Carlsen,M"]),
        ("a_b", ["A_b", "a_b"]),
        ("chess.com:a_b", ["A_b"]),
        ("A B", []),
    ],
)
def test_a_scan_finds_a_player_by_name_or_id(tmp_path, player, whites):
    games = [
        played("Carlsen,M", WhiteFideId=1503014),
        played("Carlsen, M."),
        played("Carlsen, Magnus", WhiteFideId=1503014),
        played("A_b", Site="Chess.com"),
        game(1, White="a_b"),
        game(2, White="ab"),
    ]
    grade_embedded(dump(tmp_path / "a.pgn", games), tmp_path / "lake", players=[player])
    assert globbed(tmp_path / "lake", "games", "white") == [(name,) for name in whites]


def spelled_twice(path, date):
    """Each of 20 people has two spellings and one FIDE id. The opponent is nobody."""
    games = [
        played(name, "?", WhiteFideId=number, Date=date)
        for number in range(1, 21)
        for name in (f"Player {number}, A", f"Player {number}, Anna")
    ]
    return dump(path, games)


def test_a_sample_by_player_takes_all_of_a_person_or_nothing(tmp_path):
    grade_embedded(spelled_twice(tmp_path / "a.pgn", "2020.01.02"), tmp_path / "lake", **BY_PLAYER)
    ids = globbed(tmp_path / "lake", "games", "tags['WhiteFideId']")
    assert 4 < len(set(ids)) < 16
    assert ids[::2] == ids[1::2]


def test_a_lake_that_sampled_by_name_goes_on_with_the_same_names(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(Request, "continuing", lambda request, _: request)
        first = spelled_twice(tmp_path / "a.pgn", "2020.01.02")
        run = grade_embedded(first, tmp_path / "lake", **BY_PLAYER).run
    assert grade_embedded(first, tmp_path / "lake", **BY_PLAYER).run == run

    grade_embedded(spelled_twice(tmp_path / "b.pgn", "2020.01.03"), tmp_path / "lake", **BY_PLAYER)

    names = [name for (name,) in globbed(tmp_path / "lake", "games", "white")]
    assert names[::2] == names[1::2] != []
    assert all(xxhash.xxh3_64_intdigest(name.lower().encode()) < 2**63 for name in names)
