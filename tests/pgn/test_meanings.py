"""Tags and clocks that are easy to misread. A filter must agree with the column each time."""

import datetime
import itertools

import pytest

import plymill
from plymill.pipeline.ingest.selection.arguments import make_selection
from tests.harness.dumps import dump
from tests.harness.inline import grade_embedded
from tests.ingest.reading import lichess, pgn, read

ARENA = "Rated Bullet tournament https://lichess.org/tournament/abcdefgh"
SHUFFLE = ("Nf3", "Nf6", "Ng1", "Ng8")


def timed(*clocks):
    """Clocks are seconds, or text as it is written."""
    texts = (c if isinstance(c, str) else datetime.timedelta(seconds=c) for c in clocks)
    moves = zip(itertools.cycle(SHUFFLE), texts)
    return " ".join(f"{move} {{ [%eval 0.1] [%clk {clock}] }}" for move, clock in moves) + " 1-0"


NO_INCREMENT_FOR_WHITE = timed(30, 30, 29, 30, 29, 31, 27, 31, 26, 32)
CASES = [
    (pgn(Event="Spring Arena", WhiteRatingDiff="-4"), {"rated": True}, {"rated": True}),
    (pgn(Event="Rapid swiss https://lichess.org/swiss/abcdefgh"), {"rated": True}, {"rated": True}),
    (pgn(Event="Casual game", WhiteRatingDiff="+0"), {"rated": False}, {"rated": False}),
    (
        pgn(timed(1510, 1495), TimeControl="25+10"),
        {"speed": "classical", "base_seconds": 1500, "flags": ["time_control_in_minutes"]},
        {"speeds": "classical"},
    ),
    (pgn(timed(90, 90), TimeControl="90+30"), {"speed": "rapid", "flags": []}, {"speeds": "rapid"}),
    (
        lichess(1, NO_INCREMENT_FOR_WHITE, Event=ARENA, TimeControl="30+1"),
        {"white_berserk": True, "black_berserk": False},
        {"berserk": True},
    ),
    (
        lichess(1, NO_INCREMENT_FOR_WHITE, TimeControl="30+1"),
        {"white_berserk": False},
        {"berserk": False},
    ),
    (pgn(timed(300, 150), TimeControl="300+0"), {"black_berserk": False}, {"berserk": False}),
    (
        pgn(Date="1987.10.12", UTCDate="2021.01.02", UTCTime="10:00:00"),
        {"month": "1987-10", "utc_time": None},
        {"until": 1987},
    ),
    (pgn(Date="2020.12.31", UTCDate="2021.01.01"), {"month": "2021-01"}, {"since": 2021}),
    (pgn(Date="1987.??.??", UTCDate="2021.01.02"), {"month": "unknown"}, {}),
    (
        pgn(Site="https://lichess.org/study/abcdefgh/ijklmnop", UTCDate="2021.01.02"),
        {"month": "unknown"},
        {},
    ),
    (pgn(LichessURL="https://lichess.org/abcd1234"), {"game_id": "abcd1234"}, {}),
    (pgn(BlackIsComp="Yes"), {"black_title": "BOT"}, {"bots": True}),
    (pgn(White="lichess AI level 3"), {"white_title": "BOT"}, {"bots": True}),
    (
        pgn(Event="Play vs Coach", White="Coach-Ivy"),
        {"white_title": "BOT", "black_title": None},
        {"bots": True},
    ),
    (pgn(Event="Live Chess", Black="Coach-Ivy"), {"black_title": None}, {"bots": False}),
    (pgn(TimeControl="1 day per move"), {"speed": "correspondence"}, {"speeds": "correspondence"}),
    (pgn(TimeControl="14 days per move"), {"base_seconds": None}, {"speeds": "correspondence"}),
    (pgn(WhiteTitle="-"), {"white_title": None}, {"bots": False}),
    (pgn(White="Re\u0301ti"), {}, {"players": "RÉTI"}),
    (pgn("1. d4 d5 2. Pc3 1-0"), {"flags": ["pawn_letter"]}, {}),
    (pgn("1. d4 0.5-0.5"), {"result": "1/2-1/2"}, {}),
    (pgn("1. d4 *", Result="0,5-0,5"), {"result": "1/2-1/2"}, {}),
    (
        pgn("1. e4 *", Variant="Odds Chess", FEN="4k3/8/8/8/8/8/4P3/4K3 w - - 0 1"),
        {},
        {"variants": "from_position"},
    ),
    (pgn().replace('"Ann"', "“Ann”").replace('Bob"', "Bob”"), {"white": "Ann", "black": "Bob"}, {}),
    (pgn(Termination="ontime_normal won on time"), {}, {"terminations": "time forfeit"}),
]


@pytest.mark.parametrize(("text", "columns", "filters"), CASES)
def test_a_game_is_read_for_what_it_means(text, columns, filters):
    games = read(text * 3, make_selection(filters)).games
    assert [{name: game[name] for name in columns} for game in games] == [columns] * 3


def answer(tmp_path, texts, query):
    grade_embedded(dump(tmp_path / "a.pgn", texts), tmp_path / "lake")
    return [row[0] for row in plymill.connect(tmp_path / "lake").sql(query).fetchall()]


@pytest.mark.parametrize(
    ("control", "white_clocks", "spent"),
    [
        ("3/600+10:300+5", [600, 590, 880, 870], [20, 20, 15]),  # the time is added at the control
        ("3/600+10:300+5", [600, 590, 580, 860], [20, 20, 25]),  # or later
        ("2/600:2/300:60+30", [600, 890, 800, 850, 870], [10, 90, 10, 10]),
        ("3/10+10:5+10", [600, 590, 880], [20, 20]),  # in minutes
        ("7200", ["2:00", "1:58", "1:51"], [120, 420]),
    ],
)
@pytest.mark.slow
def test_time_spent_is_right_across_periods_and_units(tmp_path, control, white_clocks, spent):
    moves = timed(*(clock for clock in white_clocks for _ in "wb"))
    query = "SELECT seconds_spent FROM moves WHERE color = 'white' AND ply > 1 ORDER BY ply"
    assert answer(tmp_path, [pgn(moves, TimeControl=control)], query) == spent


def test_engine_matches_give_their_times_and_no_evals():
    moves = "1. e4 {+0.13/12 0.29s} e5 {d=33, mt=72493, tl=1730507, wv=1.07,} 2. d4 {book} 1-0"
    plies = [
        (p["elapsed_seconds"], p["clock_seconds"], p["eval_cp"]) for p in read(pgn(moves)).plies
    ]
    assert plies == [(0.29, None, None), (72.493, 1730.507, None), (None, None, None)]


def test_spellings_of_one_name_are_one_player(tmp_path):
    texts = [
        pgn(timed(9), White=name, Round=n) for n, name in enumerate(("Réti", "RÉTI", "Re\u0301ti"))
    ]
    assert answer(tmp_path, texts, "SELECT games FROM players") == [3, 3]


@pytest.mark.slow
def test_terminations_have_one_form_on_every_site(tmp_path):
    kinds = {
        "Time forfeit": "time forfeit",
        "Game drawn by timeout vs insufficient material": "time forfeit",
        "Game drawn by insufficient material": "normal",
        "abandoned won by checkmate": "normal",
        "Ann won - game abandoned": "abandoned",
        "GUI adjudication": "adjudication",
        "fire alarm": None,
        "Ann ha ganado por tiempo": "time forfeit",
        "Ann a gagné au temps": "time forfeit",
        "Ann hat auf Zeit gewonnen": "time forfeit",
        "Ann выиграл по времени": "time forfeit",
        "Partie nulle, temps écoulé contre matériel insuffisant": "time forfeit",
        "Ann a gagné - partie abandonnée": "abandoned",
        "tiempo ha ganado por abandono": "normal",
        "Ann venceu por desistência": "normal",
        "Ann ha vinto per abbandono": "normal",
        "Partida en tablas por mutuo acuerdo": "normal",
        "Ann a gagné par échec et mat": "normal",
        "tempo voitti": None,
    }
    texts = [pgn(timed(9), Round=n, Termination=tag) for n, tag in enumerate(kinds)]
    query = "SELECT termination_kind FROM games ORDER BY byte_offset"
    assert answer(tmp_path, texts, query) == list(kinds.values())
    assert plymill.calibrate(tmp_path / "lake", terminations="normal").provenance["games"] == 7
    for kind in ("time forfeit", "abandoned", "normal"):
        chosen = read("".join(texts), make_selection({"terminations": kind}))
        assert len(chosen.ids) == list(kinds.values()).count(kind)


def test_a_code_page_is_read_only_when_it_is_named():
    text = pgn(White="Пётр Ф")
    named = read(
        text.encode("cp1251"), make_selection({"encoding": "Windows-1251", "players": "пётр ф"})
    )
    assert named.games == read(text).games
    assert read(text.encode("cp1251")).games[0]["white"] != "Пётр Ф"
    with pytest.raises(plymill.UsageError, match="no encoding 'rot13'"):
        make_selection({"encoding": "rot13"})


def test_the_summary_says_when_no_eval_can_be_read(tmp_path):
    texts = [pgn("1. e4 { [%eval 25,18] } 1-0"), pgn("1. d4 { [%eval 0.2] } d5 { [%eval x] } 1-0")]
    assert grade_embedded(dump(tmp_path / "a.pgn", texts), tmp_path / "lake").unread_evals == 1


def test_real_chess_com_terminations(test_data):
    content = (test_data / "wild/chesscom_2020.pgn").read_bytes()
    kept = (
        read(content, make_selection({"terminations": kind})) for kind in ("time forfeit", "normal")
    )
    assert [len(reading.ids) for reading in kept] == [41, 18]
