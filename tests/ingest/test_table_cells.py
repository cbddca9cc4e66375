"""Results, moves and column names in the forms that people's own tables have."""

import pytest

import plymill
from plymill.schemas.selection import Filters, Selection
from tests.ingest.forms import csv_bytes
from tests.ingest.reading import pgn, read
from tests.ingest.test_tables import as_parquet, games

ROW = {"White": "Ann", "Black": "Bob", "moves": "e4 c5 Nf3"}
both_formats = pytest.mark.parametrize("write", [csv_bytes, as_parquet])


@pytest.mark.parametrize(
    ("result", "cells"),
    [
        ("1-0", ["Jan-00", "janv-00", "янв.00", "00-Jan", "1/1/2000", "2000-01-01", "1:0"]),
        ("1-0", ["1 - 0", "'1-0", "White", "white wins", "White won on time", "WHITE_WON"]),
        ("0-1", ["0-1", "0–1", "0:1", "black", "Black wins"]),
        ("1/2-1/2", ["½-½", "½:½", "0.5", "Draw", "=", "02-Jan", "1-Feb", "1/2 - 1/2"]),
        (None, ["resigned", "win", "1", "0", "d6", "0-0", "O-O", "{", "*", "white resigned"]),
    ],
)
def test_a_result_cell_gives_the_result_and_never_a_move(result, cells):
    reading = read(csv_bytes([ROW | {"Result": cell} for cell in cells]))
    assert reading.lines == ["e4 c5 Nf3"] * len(cells)
    assert [(game["result"], game["flags"]) for game in reading.games] == [(result, [])] * len(
        cells
    )
    assert len(set(reading.ids)) == 1


def test_the_run_says_when_a_result_names_no_winner(caplog):
    games(csv_bytes([ROW | {"Result": cell} for cell in ("Jan-00", "*", "1/2")]))
    assert not caplog.text
    games(csv_bytes([ROW | {"Result": "resigned"}]))
    assert "results such as 'resigned'" in caplog.text


@pytest.mark.parametrize(
    ("cells", "result"),
    [
        ({"winner": "black"}, "0-1"),
        ({"Winner": "ann"}, "1-0"),
        ({"winner": "Bob", "result": "resigned"}, "0-1"),
        ({"winner": "black", "result": "1-0"}, "1-0"),
        ({"winner": "", "status": "stalemate"}, "1/2-1/2"),
        ({"winner": "", "status": "started"}, None),
        ({"white_result": "timeout", "black_result": "win"}, "0-1"),
        ({"white.result": "repetition", "black.result": "repetition"}, "1/2-1/2"),
    ],
)
def test_other_columns_can_give_the_result(cells, result):
    assert [game["result"] for game in games(csv_bytes([ROW | cells]))] == [result]


@both_formats
@pytest.mark.parametrize(
    "moves",
    [
        "e4;c5;Nf3",
        "e4; c5; Nf3;",
        "1. e4 c5; 2. Nf3; 1-0",
        "e4,c5,Nf3",
        "e4|c5|Nf3",
        "e2e4, c7c5, g1f3",
        "['e4', 'c5', 'Nf3']",
        '["e4","c5","Nf3"]',
        "['e4' 'c5'\n 'Nf3']",
        "('e4', 'c5', 'Nf3')",
        'c("e4", "c5", "Nf3")',
        "{e4,c5,Nf3}",
        "e4 {good; d4, too}; c5; Nf3",
        "e4 ; the best, they say\nc5 Nf3 ; and so on",
    ],
)
def test_moves_may_be_joined_in_any_usual_way(write, moves):
    content = write([ROW | {"moves": moves, "Result": "1-0"}])
    three_plies = Selection(Filters(min_plies=3, max_plies=3))
    assert games(content, selection=three_plies) == games(pgn("e4 c5 Nf3 1-0", Event=None))


def test_parquet_may_hold_a_list_of_moves():
    moves = ["e4", "d5", "exd5", "c6", "dxc6", "Nf6", "cxb7", "e6", "bxa8=Q"]
    rows = [ROW | {"moves": moves}, ROW | {"moves": []}]
    assert read(as_parquet(rows)).lines == [" ".join(moves), ""]


def test_a_list_with_a_bad_move_is_rejected_and_not_shortened():
    reading = read(csv_bytes([ROW | {"moves": "e4;c5;Sf3;d6"}]))
    assert [reason for reason, _ in reading.rejects] == ["unknown_token"]


@both_formats
@pytest.mark.parametrize("counts", [[31, 8], ["31", "8"], [31.5, None]])
def test_a_column_that_counts_moves_is_refused_by_name(write, counts):
    reading = read(write([{"White": "Ann", "Black": "Bob", "Moves": count} for count in counts]))
    assert reading.segments == []
    assert "has numbers in its column `Moves`" in reading.error


def test_a_count_among_moves_is_rejected_alone():
    reading = read(csv_bytes([ROW | {"moves": "31"}, ROW]))
    assert reading.lines == ["e4 c5 Nf3"]
    assert reading.rejects == [("bad_record", "its `moves` is a number, not moves")]


@pytest.mark.slow
def test_a_folder_passes_over_tables_that_count_moves(tmp_path):
    (folder := tmp_path / "dumps").mkdir()
    (folder / "games.csv").write_bytes(csv_bytes([ROW]))
    (folder / "lengths.csv").write_bytes(csv_bytes([ROW | {"moves": 2}]))
    (folder / "lengths.parquet").write_bytes(as_parquet([ROW | {"moves": 2}]))
    summary = plymill.grade(folder, tmp_path / "lake", evals="embedded", jobs=1)
    assert (summary.state, summary.seen, len(summary.passed_over)) == ("complete", 1, 2)


@both_formats
@pytest.mark.parametrize(
    "names",
    [
        ("url", "white", "black", "white_rating", "black_rating"),
        ("URL", "white_username", "black_username", "WhiteRating", "BlackRating"),
        ("Game Link", "white.username", "black.username", "white.rating", "black.rating"),
        ("url", "player_white", "player_black", "elo_white", "elo_black"),
    ],
)
@pytest.mark.parametrize(
    ("url", "game_id"),
    [("https://lichess.org/abcd1234", "abcd1234"), ("https://www.chess.com/game/live/77", "77")],
)
def test_the_sites_own_column_names_are_understood(write, names, url, game_id):
    row = dict(zip(names, (url, "Ann", "Bob", 1710, 1695), strict=True)) | {"moves": "e4"}
    [game] = games(write([row]))
    columns = ("game_id", "url", "white", "black", "white_elo", "black_elo")
    assert [game[column] for column in columns] == [game_id, url, "Ann", "Bob", 1710, 1695]


def test_a_tags_own_name_comes_before_its_other_names():
    [game] = games(csv_bytes([{"white_rating": 1500, "WhiteElo": 2300} | ROW]))
    assert (game["white_elo"], game["tags"]) == (2300, [("white_rating", "1500")])


def test_the_run_names_unknown_columns_that_may_hold_what_is_lacking(caplog):
    games(
        csv_bytes([ROW | {"Result": "1-0", "Date": "2020.01.01", "Site": "Oslo", "Zahl W": 1700}])
    )
    assert "for a game's ratings. It does not know these: Zahl W." in caplog.text
