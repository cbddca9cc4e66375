import datetime
import json

import chess
import pytest

from plymill.pipeline.pgn.replay import replay_games
from plymill.schemas.tables import GAMES, PLIES, REJECTS
from tests.ingest.reading import lichess, pgn, read

STALEMATE_IN_ONE = "7k/8/5K2/8/8/8/8/6Q1 w - - 0 1"


def game(*arguments, **tags):
    (row,) = read(pgn(*arguments, **tags)).games
    return row


def column(text, *names):
    return [tuple(ply[name] for name in names) for ply in read(text).plies]


def test_tags_become_typed_columns_and_none_is_lost():
    tags = {"UTCTime": "23:01:03", "WhiteTitle": "GM", "BlackElo": "?", "ECO": "C44", "Round": "3"}
    (row,) = read(lichess(7, White='Ann \\"A\\" O\\\\Hara', **tags)).games
    assert row | {"moves_hash": 0} == row | {
        "game_id": "g0000007",
        "month": "2024-03",
        "date": datetime.date(2024, 3, 15),
        "utc_time": datetime.time(23, 1, 3),
        "white": 'Ann "A" O\\Hara',
        "white_elo": 1500,
        "black_elo": None,
        "white_title": "GM",
        "termination": "normal",
        "speed": "blitz",
        "base_seconds": 180,
        "increment_seconds": 2,
        "rated": True,
        "variant": "standard",
        "url": "https://lichess.org/g0000007",
        "tags": [("UTCDate", "2024.03.15"), ("Round", "3")],
        "start_eval_cp": 15,
        "flags": [],
        "moves_hash": 0,
    }


def test_unescaped_quotes_stay_in_a_tag():
    assert game(Event='The "Big" Open')["event"] == 'The "Big" Open'


@pytest.mark.parametrize(
    ("tags", "month", "date"),
    [
        ({"UTCDate": "2012.12.31", "Date": "2013.01.01"}, "2012-12", (2012, 12, 31)),
        ({"UTCDate": "????.??.??", "Date": "2013-1-2"}, "2013-01", (2013, 1, 2)),
        ({"Date": "1956.10.??"}, "1956-10", None),
        ({"Date": "2023.02.30"}, "2023-02", None),
        ({"Date": "1956.??.??"}, "unknown", None),
        ({"Date": "17.10.1956"}, "1956-10", (1956, 10, 17)),
        ({"Date": "01/02/2024"}, "unknown", None),
    ],
)
def test_a_date_is_never_guessed(tags, month, date):
    row = game(**tags)
    assert (row["month"], row["date"]) == (month, date and datetime.date(*date))


@pytest.mark.parametrize(
    ("control", "speed"),
    {
        "15+0": "ultrabullet",
        "30+0": "bullet",
        "0+1": "bullet",
        "120+1": "bullet",
        "180": "blitz",
        "300+4": "blitz",
        "480+0": "rapid",
        "900+14": "rapid",
        "900+15": "classical",
        "40/7200:3600": "classical",
        "10+0.05": "ultrabullet",
        "-": "correspondence",
        "1/86400": "correspondence",
        "?": None,
        "5 min": None,
    }.items(),
)
def test_speed_comes_from_the_time_control(control, speed):
    assert game(Event="Rated Bullet game", TimeControl=control)["speed"] == speed


@pytest.mark.parametrize(
    ("moves", "tag", "result", "flags"),
    [
        ("1. f3 e5 2. g4 Qh4# *", "*", "0-1", ["result_from_board"]),
        ("1. f3 e5 2. g4 Qh4# 1-0", "1-0", "1-0", ["result_conflict"]),
        ("1. e4 0-1", "1-0", None, ["result_conflict"]),
        ("1. e4 *", "1-0", "1-0", []),
        ("1. e4", "½-½", "1/2-1/2", ["missing_terminator"]),
        ("1. e4 e5 3. Nf3 *", "*", None, ["misnumbered_moves"]),
    ],
)
def test_doubts_about_a_game_are_flagged(moves, tag, result, flags):
    row = game(moves, Result=tag)
    assert (row["result"], row["flags"]) == (result, flags)


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("[%eval 0.29]", (29, None, None, None, 0)),
        ("[%eval -1.13,18]", (-113, None, None, None, 0)),
        ("[%eval 0.2/14]", (20, None, None, None, 0)),
        ("[%eval +3]", (300, None, None, None, 0)),
        ("[%eval -M3]", (None, -3, None, None, 0)),
        ("[%eval #-4]", (None, -4, None, None, 0)),
        ("[%eval #12,30]", (None, 12, None, None, 0)),
        ("[%clk 0:02:59.9]", (None, None, 179.9, None, 0)),
        ("[%clk 1:30:05] [%emt 0:00:04]", (None, None, 5405, 4, 0)),
        ("[%emt 1.25]", (None, None, None, 1.25, 0)),
        ("Best. } { [%eval\n0.5] } { [%clk 0:00:07]", (50, None, 7, None, 0)),
        ("[%eval 25,18]", (None, None, None, None, 1)),
        ("[%eval nan] [%clk soon]", (None, None, None, None, 2)),
        ("[%eval #0]", (None, None, None, None, 1)),
        ("[%eval 0.3", (None, None, None, None, 1)),
    ],
)
def test_annotations_are_parsed_or_counted(comment, expected):
    reading = read(pgn(f"1. e4 {{ {comment} }} *"))
    fields = ("eval_cp", "eval_mate", "clock_seconds", "elapsed_seconds")
    values = [reading.plies[0][name] for name in fields]
    assert (*values, reading.games[0]["unparsed_annotations"]) == expected


def test_an_eval_inside_a_variation_is_not_the_main_lines():
    text = pgn("1. e4 (1. d4 { [%eval 9.0] }) e5 { [%eval 0.1] } *")
    assert column(text, "eval_cp") == [(None,), (10,)]


def test_a_mating_move_is_mate_in_zero_whatever_its_comment():
    text = pgn("1. f3 e5 2. g4 { [%eval #-1] } Qh4# { [%eval -99.0] } 0-1")
    assert column(text, "eval_cp", "eval_mate")[2:] == [(None, -1), (None, 0)]


def test_a_stalemate_is_zero_unless_the_evals_had_stopped():
    moves = "1. Qg2 { [%eval #3] } Kh7 {} 2. Qg1 {} Kh8 {%s} 3. Qg6 1/2-1/2"
    for comment, expected in (("[%eval #1]", 0), ("", None)):
        text = pgn(moves.replace("%s", comment), FEN=STALEMATE_IN_ONE)
        assert column(text, "eval_cp")[-1] == (expected,)


def test_a_dumps_evals_never_leak_into_an_engine_analysis():
    text = pgn("{ [%eval 9.0] } 1. Qg7# { [%eval 1.0] [%clk 0:00:05] } 1-0", FEN=STALEMATE_IN_ONE)
    reading = read(text + lichess(1, "1. e4 { [%eval 0.2] } *"))
    replayed = replay_games(reading.candidates, embedded_evals=False)
    assert [game["start_eval_cp"] for game in reading.games] == [900, 15]
    assert replayed.games["start_eval_cp"].to_pylist() == [None, 15]
    assert replayed.plies["eval_cp"].null_count == replayed.plies["eval_mate"].null_count == 2
    assert replayed.plies["clock_seconds"].to_pylist() == [5, None]


@pytest.mark.parametrize(
    ("control", "clocks", "berserk"),
    [
        ("180+2", ("0:03:00", "0:01:30"), (False, True)),
        ("15+0", ("0:00:08", "0:00:15"), (True, False)),
        ("?", ("0:03:00", "0:01:30"), (None, None)),
    ],
)
def test_berserk_shows_in_the_first_clock_readings(control, clocks, berserk):
    moves = f"1. e4 {{ [%clk {clocks[0]}] }} e5 {{ [%clk {clocks[1]}] }} *"
    row = game(moves, TimeControl=control, Site="https://lichess.org/abcdefgh")
    assert (row["white_berserk"], row["black_berserk"]) == berserk


@pytest.mark.parametrize(
    "variant", ["Chess960", "chess 960", "fischerandom", "Fischer Random", None]
)
def test_chess960_castles_king_takes_rook(variant):
    fen = "rnnkrbbq/pppppppp/8/8/8/8/PPPPPPPP/RNNKRBBQ w EAea - 0 1"
    reading = read(pgn("1. Nc3 Nc6 2. Nb3 Nb6 3. O-O-O *", Variant=variant, FEN=fen))
    (row,) = reading.games
    assert (row["variant"], row["start_eval_cp"], row["flags"]) == ("chess960", 15, [])
    assert (reading.plies[-1]["san"], reading.plies[-1]["uci"]) == ("O-O-O", "d1a1")


@pytest.mark.parametrize("castles", ["O-O", "e1g1", "e1h1"])
def test_standard_castling_is_the_kings_move_however_it_is_written(castles):
    text = pgn(f"e4 e5 Nf3 Nf6 Bc4 Bc5 {castles} *")
    assert column(text, "san", "uci")[-1] == ("O-O", "e1g1")


def test_a_set_up_position_may_start_with_black():
    text = pgn("40... Kd7 41. e4 *", FEN="4k3/8/8/8/8/8/4P3/4K3 b - - 3 40")
    assert column(text, "ply", "color", "legal_moves") == [(1, "black", 5), (2, "white", 6)]
    (row,) = read(text).games
    assert (row["variant"], row["start_eval_cp"], row["flags"]) == ("from_position", None, [])


def test_impossible_rights_are_repaired_and_flagged():
    row = game("1. e4 *", FEN="4k3/8/8/8/8/8/4P3/4K3 w KQkq e6 0 1")
    assert row["start_fen"] == "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1"
    assert row["flags"] == ["castling_rights_repaired", "en_passant_repaired"]


@pytest.mark.parametrize(
    ("date", "tags", "flags"),
    [
        ("2016.12.09", {}, ["lichess_bad_evals"]),
        ("2016.12.10", {}, []),
        ("2016.12.09", {"Site": "Hastings"}, []),
        ("2020.08.16", {}, ["lichess_bad_opening_evals"]),
        ("2020.08.17", {}, []),
        ("2015.12.31", {}, ["lichess_bad_mate_distances"]),
        ("2021.03.12", {}, ["lichess_doubtful_result"]),
        ("2023.11.30", {}, []),
        ("2023.11.30", {"Variant": "Chess960"}, ["lichess_bad_castling_rights"]),
    ],
)
def test_lichess_games_of_known_bad_periods_are_flagged(date, tags, flags):
    (row,) = read(lichess(1, "1. e4 { [%eval #9] } *", UTCDate=date, **tags)).games
    assert row["flags"] == flags


def test_pawnbook_phases_follow_castling_rights_and_queens():
    kings_move = "1. e4 e5 2. Ke2 Ke7 3. Ke1 *"
    assert column(pgn(kings_move), "phase") == [("opening",)] * 4 + [("middlegame",)]
    queens_go = "e4 e5 Qh5 Qh4 Qxh4 g5 Qxg5 Nf6 Qxf6 Be7 Qxe7+ Kxe7 " + "Nf3 Nc6 Ng1 Nb8 " * 5
    phases = [phase for (phase,) in column(pgn(queens_go + "*"), "phase")]
    assert phases == ["opening"] * 20 + ["middlegame"] * 7 + ["endgame"] * 5


def test_the_division_is_lichesss_own(test_data):
    lines = (test_data / "reviews" / "lichess_reviews.ndjson").read_text().splitlines()
    reviews = [review for review in map(json.loads, lines) if review["division"] is not None]
    assert len(reviews) == 62
    for review in reviews:
        text = pgn(review["moves"] + " *", Variant=review["variant"], FEN=review["initial_fen"])
        phases = [phase for (phase,) in column(text, "lichess_phase")]
        firsts = {"middle": "middlegame", "end": "endgame"}
        division = {key: phases.index(name) + 1 for key, name in firsts.items() if name in phases}
        assert division == review["division"], review["id"]


def test_games_keep_their_order_and_each_lands_in_one_table():
    moves = ["1. e4 *", "1. ♘f3 d5 *", "1. e5 *", "*", "1. d4 d5 2. c4 *"]
    replayed = read("".join(lichess(*game) for game in enumerate(moves))).replayed
    assert (replayed.games.schema, replayed.plies.schema) == (GAMES, PLIES)
    assert (replayed.rejects.schema, replayed.refused) == (REJECTS, [2])
    assert [game_id[-1] for game_id in replayed.games["game_id"].to_pylist()] == list("0134")
    assert [game_id[-1] for game_id in replayed.plies["game_id"].to_pylist()] == list("011444")
    assert replayed.rejects["text"].to_pylist() == [lichess(2, moves[2]).strip()]


def test_the_moves_hash_ignores_notation_and_nothing_else():
    texts = ["1. e4 e5 *", "e2e4 { ! } e7-e5 1-0", "1. e4 e6 *"]
    same, alike, other = (game(text)["moves_hash"] for text in texts)
    from_odds = game(texts[0], FEN=chess.STARTING_FEN.replace("RNBQ", "R1BQ"))["moves_hash"]
    assert same == alike
    assert len({same, other, from_odds}) == 3
