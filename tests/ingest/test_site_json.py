"""The sites' JSON, however it was laid out or saved again."""

import datetime
import json
import math
import tracemalloc

import pytest

from plymill.pipeline.ingest.formats import json_games
from plymill.schemas.selection import Filters, Selection
from tests.ingest import forms
from tests.ingest.forms import chess_com_record, lichess_record, lines
from tests.ingest.reading import pgn, read

UPLOADED = {"createdAt": 1767225600000, "source": "import", "speed": "correspondence"}


def without(record, *names):
    return {name: value for name, value in record.items() if name not in names}


def only_game(record):
    reading = read(lines(record))
    assert (reading.error, reading.rejects) == (None, [])
    [game] = reading.games
    return game, reading.plies


@pytest.mark.parametrize("absent", [None, math.nan])
@pytest.mark.parametrize("write", [lambda games: lines(*games), json.dumps])
def test_null_and_nan_mean_that_a_field_is_absent(write, absent):
    optional = ["analysis", "clocks", "clock", "winner", "status", "speed", "variant", "createdAt"]
    expected = read(write([without(lichess_record(n), name) for n, name in enumerate(optional)]))
    reading = read(write([lichess_record(n, **{name: absent}) for n, name in enumerate(optional)]))
    assert (reading.error, reading.rejects, len(reading.games)) == (None, [], len(optional))
    assert (reading.games, reading.plies) == (expected.games, expected.plies)


def test_nulls_inside_a_record_are_absent_too_and_nan_in_a_name_is_text():
    players = {
        "white": {"user": {"id": None, "name": "NaN"}, "berserk": None, "rating": math.nan},
        "black": {"user": None, "name": "a: NaN, b", "analysis": {"acpl": None}},
    }
    analysis = [{"eval": 29, "mate": None}, None, {"eval": math.nan, "mate": -3}]
    clock = {"initial": None, "increment": None}
    game, plies = only_game(lichess_record(1, players=players, analysis=analysis, clock=clock))
    assert (game["white"], game["black"], game["white_elo"]) == ("NaN", "a: NaN, b", None)
    assert [(ply["eval_cp"], ply["eval_mate"]) for ply in plies[:3]] == [
        (29, None),
        (None, None),
        (None, -3),
    ]
    assert only_game(chess_com_record(7, rules=None, accuracies=math.nan))[0]["game_id"] == "7"


@pytest.mark.parametrize(
    "created",
    [
        "2023-11-30 23:30:05.250000+00:00",
        "2023-11-30T23:30:05Z",
        "2023-11-30T23:30:05.250",
        "2023-12-01T01:30:05+02:00",
        "1701387005250",
    ],
)
def test_the_start_of_a_game_may_be_text(created):
    game, _ = only_game(lichess_record(1, createdAt=created))
    assert (game["date"], game["utc_time"]) == (
        datetime.date(2023, 11, 30),
        datetime.time(23, 30, 5),
    )


def test_a_start_that_is_not_a_time_is_rejected_by_name():
    [(reason, detail)] = read(lines(lichess_record(1, createdAt="Tuesday"))).rejects
    assert (reason, "createdAt" in detail, "Tuesday" in detail) == ("bad_record", True, True)


def test_the_pgn_in_a_record_supplies_what_the_record_lacks():
    moves = (
        "1. e4 { [%eval 9] [%clk 0:03:00] } e5 { [%clk 0:02:58] } ( 1... c5 { [%clk 0:00:01] } ) "
        "2. Nf3 { [%clk 0:02:57] } Nc6 { [%eval 0.4] [%clk 0:02:50] } 1-0"
    )
    text = pgn(moves, White="Someone else", ECO="C44")
    game, plies = only_game(without(lichess_record(1, pgn=text), "clocks"))
    assert (game["game_id"], game["white"], game["eco"]) == ("g0000001", "Ann", "C44")
    assert [ply["clock_seconds"] for ply in plies] == [180, 178, 177, 170]
    assert [ply["eval_cp"] for ply in plies] == [29, -5, None, 40]


@pytest.mark.parametrize(
    "moves", ["1. d4 { [%clk 0:03:00] } d5 2. c4 e6 1-0", "1. e4 { [%clk 0:03:00] } nonsense"]
)
def test_a_pgn_with_other_moves_gives_no_clocks(moves):
    _, plies = only_game(without(lichess_record(1, pgn=pgn(moves)), "clocks"))
    assert [(ply["san"], ply["clock_seconds"]) for ply in plies[:1]] == [("e4", None)]


@pytest.mark.parametrize(
    ("fields", "month", "date"),
    [
        ({"import": {"date": "1972.07.23"}}, "1972-07", datetime.date(1972, 7, 23)),
        ({"import": {"date": "2025.12.31"}}, "2025-12", datetime.date(2025, 12, 31)),
        ({"import": {"date": "1972.07.??"}}, "1972-07", None),
        ({"pgn": pgn(Date="1972.07.23")}, "1972-07", datetime.date(1972, 7, 23)),
        ({"import": {}}, "unknown", None),
    ],
)
def test_an_imported_game_is_not_dated_by_its_upload(fields, month, date):
    record = without(lichess_record(1, **UPLOADED, **fields), "clock", "clocks")
    game, _ = only_game(record)
    assert (game["month"], game["date"], game["utc_time"]) == (month, date, None)
    assert game["speed"] is None
    assert read(lines(record), Selection(Filters(since=datetime.date(2026, 1, 1)))).ids == []


@pytest.mark.parametrize(
    "write",
    [
        lambda months: lines(*months),
        json.dumps,
        lambda months: json.dumps(months, indent=1),
        lambda months: "\n".join(json.dumps(month, indent=0) for month in months),
        lambda months: json.dumps({"games": months}).replace("[{", "[\n{"),
        lambda months: json.dumps([month["games"] for month in months]),
        lambda months: lines(*({"of": {"games": 1}} | month | {"to": [2]} for month in months)),
    ],
)
def test_several_chess_com_months_may_be_in_one_file(write):
    """The first month is longer than the block in which reading starts."""
    numbers = [range(300), [], range(300, 303)]
    months = [{"games": [chess_com_record(n, tcn="x" * 1000) for n in each]} for each in numbers]
    reading = read(write(months))
    assert (reading.error, reading.rejects) == (None, [])
    assert reading.ids == [str(number) for number in range(303)]


def test_a_list_that_is_cut_short_keeps_its_whole_games():
    reading = read(json.dumps([{"games": list(map(chess_com_record, range(3)))}])[:-30])
    assert (reading.ids, "cut short" in reading.error) == (["0", "1"], True)


@pytest.mark.parametrize("tiny", [b"0,", b"{},", b"[],", b'"",'])
def test_tiny_values_are_refused_without_an_object_for_each(tiny, monkeypatch):
    monkeypatch.setattr(json_games, "FLOOD_GAMES", 20)
    content = b"[" + forms.as_ndjson([1]).strip() + b"," + tiny * 4_000_000 + b"0]"
    read(forms.as_ndjson([1]))  # so that imports are not counted
    tracemalloc.start()
    try:
        reading = read(content)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "in a row that are not games" in reading.error
    assert peak_bytes < 8 * len(content)
