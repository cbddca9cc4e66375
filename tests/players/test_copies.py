"""A game counts once however its archives spell it, and two real games stay two."""

import pytest

from plymill.pipeline.coordinator.other_spellings import OtherSpellings
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.verification import verify
from plymill.pipeline.pgn.same_game import GameRecord
from tests.harness.archives import played
from tests.harness.dumps import dump, globbed
from tests.harness.inline import grade_embedded

SHORT, LONG = 28, 80
FIRST = {"white": "Anand,V", "black": "Carlsen,M", "date": "2014.11.09", "round": "3"}
YEAR_ONLY = {"date": "2014.??.??", "round": "?"}
SECOND = FIRST | {"white": "Anand, Viswanathan", "black": "Magnus Carlsen"}


@pytest.mark.parametrize(
    ("plies", "first", "second", "is_copy"),
    [
        (SHORT, {}, {}, True),
        (SHORT, {}, {"round": "3.12"}, True),
        (SHORT, {}, {"round": "?"}, True),
        (SHORT, {}, {"date": "2014.??.??"}, True),
        (SHORT, {}, YEAR_ONLY, False),  # a prepared draw may be repeated
        (SHORT, {"event": "World Ch"}, {"event": "FIDE World Ch 2014", **YEAR_ONLY}, True),
        (SHORT, {"event": "World Ch"}, {"event": "World Blitz", **YEAR_ONLY}, False),
        (LONG, {}, YEAR_ONLY, True),
        (LONG, {}, {"date": "2014.01.01"}, True),
        (LONG, {}, {"date": "2013.??.??"}, False),
        (LONG, {}, {"date": "2014.11.10"}, False),
        (LONG, {}, {"round": "5"}, False),
        (LONG, {"round": "3.1"}, {"round": "3.2"}, False),
        (LONG, {"time": "14:00:00"}, {"time": "15:10:00"}, False),
        (LONG, {}, {"black": "Caruana, Fabiano"}, False),
        (LONG, {}, {"black": "Carlsen, Henrik"}, False),
        (LONG, {"white": "Kortschnoj, Viktor"}, {"white": "Korchnoi,V"}, True),
        (LONG, {"white": "Steinitz, William"}, {"white": "Steinitz, Wilhelm"}, True),
        (LONG, {"white": "Stockfish 16"}, {"white": "Stockfish 17"}, False),
        (LONG, {"whitefideid": "1"}, {"whitefideid": "2"}, False),
        (LONG, {"whitefideid": "1"}, {"whitefideid": "1", "white": "Vishy"}, True),
        (0, {}, {}, False),
    ],
)
def test_which_records_with_the_same_moves_are_one_game(plies, first, second, is_copy):
    one, other = (
        GameRecord.of({"game_id": n, "dump_id": n, "text_hash": n}, plies, "1/2-1/2", tags)
        for n, tags in enumerate((FIRST | first, SECOND | second))
    )
    assert one.is_copy_of(other) == other.is_copy_of(one) == is_copy


@pytest.fixture
def archives(tmp_path):
    """The second has a copy, a rematch with the same moves, and other players' same draw."""
    short = [played("Anand,V", "Carlsen,M", seed=1), played("Anand,V", "Carlsen,M", seed=2)]
    full = [
        played("Anand, Viswanathan", "Carlsen, Magnus", seed=1, Round=1, BlackFideId=1503014),
        played("Anand, Viswanathan", "Carlsen, Magnus", seed=1, Round=3),
        played("Giri, Anish", "Carlsen, Magnus", seed=1, Round=2),
    ]
    return dump(tmp_path / "short.pgn", short), dump(tmp_path / "full.pgn", full)


def test_a_later_copy_is_not_graded_and_the_game_keeps_its_id(archives, tmp_path):
    lake = tmp_path / "lake"
    grade_embedded(archives[0], lake)
    ids = set(globbed(lake, "games", "game_id"))

    summary = grade_embedded(archives[1], lake)

    assert (summary.graded, summary.already_in_lake) == (2, 1)
    assert ids < set(globbed(lake, "games", "game_id"))
    assert len(globbed(lake, "run_games")) == 5
    assert ("1503014",) in globbed(lake, "games", "tags['BlackFideId']")  # the fuller copy's
    assert grade_embedded(list(archives), lake).already_in_lake == 5
    assert verify(Lake.open(lake)).problems == ()


def test_two_archives_in_one_run_give_each_game_once(archives, tmp_path):
    summary = grade_embedded(list(archives), tmp_path / "lake")
    assert (summary.graded, summary.already_in_lake) == (4, 1)
    assert len(globbed(tmp_path / "lake", "run_games")) == 4


def test_a_broadcast_is_the_same_game_as_its_copy_in_an_archive(tmp_path):
    address = "https://lichess.org/broadcast/open/round-1/yvvDsV7k/cCptyE5q"
    games = [played("So,W", seed=1), played("So, Wesley", seed=1, GameURL=address)]
    assert grade_embedded(dump(tmp_path / "a.pgn", games), tmp_path / "lake").graded == 1


def test_games_that_one_archive_tells_apart_stay_two(tmp_path):
    games = [played("So,W", seed=1, Round=1, Event=event) for event in ("Rapid", "Blitz")]
    assert grade_embedded(dump(tmp_path / "a.pgn", games), tmp_path / "lake").graded == 2


@pytest.mark.slow
def test_verify_drops_the_copies_that_an_earlier_release_stored(archives, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(OtherSpellings, "renamed", lambda *_: None)
        grade_embedded(list(archives), tmp_path / "lake")
    lake = Lake.open(tmp_path / "lake")
    [problem] = verify(lake).problems
    assert "a second copy of 1 game" in problem

    assert verify(lake, drop_damaged=True).problems == ()

    assert verify(lake).problems == ()
    assert len(globbed(tmp_path / "lake", "games")) == 4
    assert globbed(tmp_path / "lake", "run_games", "game_id") == globbed(
        tmp_path / "lake", "games", "game_id"
    )
