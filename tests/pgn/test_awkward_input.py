import codecs

import pytest

from tests.ingest.reading import pgn, read

SCOTCH = "1. e4 e5 2. Nf3 Nc6 3. d4 1-0"
SCOTCH_SAN = "e4 e5 Nf3 Nc6 d4"
FIRST = pgn(SCOTCH, White="Réti", Result="1-0")
SECOND = pgn("1. d4 d5 0-1", White="Šahovic", Result="0-1")
CLEAN = FIRST + SECOND


@pytest.fixture(scope="module")
def clean():
    reading = read(CLEAN)
    assert reading.lines == [SCOTCH_SAN, "d4 d5"]
    assert [game["white"] for game in reading.games] == ["Réti", "Šahovic"]
    return reading


SAVED_OTHERWISE = {
    "no blank line between games": FIRST.rstrip() + "\n" + SECOND,
    "tags on the line of the result": FIRST.rstrip() + " " + SECOND,
    "tags against the result": FIRST.rstrip() + SECOND,
    "everything on one line": CLEAN.replace("\n", " "),
    "no blank line after the tags": CLEAN.replace("]\n\n", "]\n"),
    "two blank lines after the tags": CLEAN.replace("]\n\n", "]\n\n\n"),
    "double spacing": CLEAN.replace("\n", "\n\n"),
    "a blank line in the moves": CLEAN.replace("2. Nf3", "\n\n2. Nf3"),
    "a blank line before the result": CLEAN.replace(" 1-0\n", "\n\n1-0\n"),
    "a blank line in a comment": CLEAN.replace("Nf3", "Nf3 { one\n\ntwo }"),
    "a tag in a comment": CLEAN.replace("Nf3", 'Nf3 { see\n\n[Event "Other"]\n[Site "?"]\n}'),
    "a result in a comment": CLEAN.replace("Nf3", "Nf3 { soon 1-0\n\n1. d4 }"),
    "a result in a variation": CLEAN.replace("Nf3", "Nf3 (2. f4 0-1\n)"),
    "a brace in a line comment": CLEAN.replace("Nf3", "Nf3 ; { or 0-1\n"),
    "a comment after the result": CLEAN.replace(" 1-0\n", " 1-0 { resigns }\n"),
    "indented lines": CLEAN.replace("\n", " \n\t "),
    "no final newline": CLEAN.rstrip(),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "a title": "My best games, 1990-2001\n========\n\n" + CLEAN,
    "a title with a number": "1. Bundesliga [West]\n" + CLEAN,
    "prose between games": FIRST + "Round 2 (Sunday)\n\n" + SECOND + "-- sent by mail\n",
    "escape lines": "% export\n" + CLEAN.replace("2. Nf3", "\n% 2. f4 {\n2. Nf3"),
    "comment lines among the tags": CLEAN.replace("[Black", "; who?\n[Black"),
    "tags in lower case": CLEAN.replace("[White", "[white").replace("[Event", "[EVENT"),
    "tags with spaces": CLEAN.replace("[White ", "[ White  ").replace('"]', '" ]'),
    "tags in another order": CLEAN.replace('[Event "Test"]\n', "").replace(
        "]\n\n", ']\n[Event "Test"]\n\n'
    ),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "Ctrl-Z": CLEAN + "\x1a",
    "byte order marks": "\ufeff" + FIRST + "\ufeff" + SECOND,
    "Latin-1 among UTF-8": FIRST.encode("latin-1") + SECOND.encode(),
    "Windows-1252 among UTF-8": FIRST.encode() + SECOND.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "UTF-16 unmarked": CLEAN.encode("utf-16-le"),
    "UTF-32": CLEAN.encode("utf-32"),
}


@pytest.mark.parametrize("form", SAVED_OTHERWISE)
def test_a_file_gives_the_same_rows_however_it_was_saved(form, clean):
    reading = read(SAVED_OTHERWISE[form])
    assert (reading.error, reading.rejects) == (None, [])
    assert reading.games == clean.games
    assert reading.plies == clean.plies


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ("1.e4 e5 2.Nf3 $1 (2. f4 exf4 (2... d5 -- ) ) *", "e4 e5 Nf3"),
        ("1 e4 e5 2 Nf3!? +- Nc6 ± 3 Bb5 TN *", "e4 e5 Nf3 Nc6 Bb5"),
        ("1. e4 1... e5 2. Nf3 2. ... Nc6 3. Bb5 3… a6 *", "e4 e5 Nf3 Nc6 Bb5 a6"),
        ("e4 e5 Nf3 Nf6 Bc4 Bc5 0-0 o-o *", "e4 e5 Nf3 Nf6 Bc4 Bc5 O-O O-O"),
        (
            "d4 d5 Nc3 Nc6 Bf4 Bf5 Qd2 Qd7 0-0-0 O–O–O *",
            "d4 d5 Nc3 Nc6 Bf4 Bf5 Qd2 Qd7 O-O-O O-O-O",
        ),
        ("1. e2-e4 d7-d5 2. e4xd5 Qd8:d5 3. Nb1c3 *", "e4 d5 exd5 Qxd5 Nc3"),
        ("e2e4 e7e5 g1f3 g8f6 f1c4 f8c5 e1g1 *", "e4 e5 Nf3 Nf6 Bc4 Bc5 O-O"),
        ("1. ♙e4 e5 2. ♘f3 ♞c6 3. ♘×e5 *", "e4 e5 Nf3 Nc6 Nxe5"),
        ("e4 a6 e5 d5 exd6 e.p. *", "e4 a6 e5 d5 exd6"),
        ("e4 a6 e5 d5 exd6ep *", "e4 a6 e5 d5 exd6"),
        (
            "a4 h5 a5 h4 a6 h3 axb7 hxg2 bxa8Q gxh1(N) *",
            "a4 h5 a5 h4 a6 h3 axb7 hxg2 bxa8=Q gxh1=N",
        ),
        ("1. e4+ f6 2. Ngf3 a6 3. Ne5 a5 4. Qh5 *", "e4 f6 Nf3 a6 Ne5 a5 Qh5+"),
        ("1. e4 { a smile :-{ } e5 *", "e4 e5"),
    ],
)
def test_every_notation_gives_the_main_line_in_standard_san(moves, expected):
    assert read(pgn(moves)).lines == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "1. e4 e5 1-0\n\n1. d4 d5 0-1\n",
        "1. e4 e5 1-0 1. d4 d5 0-1",
        "1. e4 e5\n\n1. d4 d5\n",
        "Two short games\n\ne4 e5 *\nd4 d5 *",
        pgn("1. e4 e5 1-0") + "1. d4 d5",
    ],
)
def test_games_need_no_tags(text):
    reading = read(text)
    assert (reading.lines, reading.error) == (["e4 e5", "d4 d5"], None)


@pytest.mark.parametrize(
    ("moves", "result"),
    [("{ did not arrive }\n\n0-1", "0-1"), ("*", None), (" ½-½", "1/2-1/2"), ("1–0", "1-0")],
)
def test_a_game_may_have_no_moves(moves, result):
    games = read(pgn(moves) + SECOND).games
    assert [(game["ply_count"], game["result"]) for game in games] == [(0, result), (2, "0-1")]


def test_a_double_forfeit_is_not_castling():
    (game,) = read(pgn("0-0", Result="0-0")).games
    assert (game["ply_count"], game["result"]) == (0, None)


def test_tags_without_moves_do_not_join_the_next_game():
    games = read('[Event "Bye"]\n[WhiteElo "2000"]\n\n' + SECOND).games
    assert [(game["event"], game["white_elo"]) for game in games] == [("Bye", 2000), ("Test", None)]


@pytest.mark.parametrize(
    ("game", "reason", "detail"),
    [
        (pgn("1. e4 e5 2. Sf3 *"), "unknown_token", "ply 3: 'Sf3'"),
        (pgn("1. e4 e5 2. ♘ f3 *"), "unknown_token", "ply 3: 'N'"),
        (pgn("1. e4=e5 *"), "unknown_token", "ply 1: 'e4=e5'"),
        (pgn("1. e4 e5 2. nf3 *"), "unknown_token", "ply 3: 'nf3'"),
        (pgn("1. e4 e5 2. Кf3 *"), "unknown_token", "ply 3"),
        (pgn("1. e4 e5 2. Nf3Nc6 *"), "unknown_token", "ply 3"),
        (pgn("1. e4 e5 resigns 1-0"), "unknown_token", "'resigns'"),
        (pgn("1. e4 (1. Sf3) e5 *"), "unknown_token", "'Sf3'"),
        (pgn("1. e4 e5 2. N@f3 *"), "unknown_token", "'N@f3'"),
        (
            pgn("1. e4 e5 2. Nf3 Nf6 3. Bc4 Bc5 4. Ke2 d6 5. Ke1 a6 6. O-O *"),
            "illegal_move",
            "ply 11: 6. O-O",
        ),
        (pgn("1. e4 d5 2. d5 *"), "illegal_move", "ply 3"),
        (pgn("1. Nf3 a6 2. d3 a5 3. Nd2 *"), "ambiguous_move", "ply 5"),
        (pgn("1. e4 -- 2. d4 *"), "null_move", "ply 2"),
        (pgn("1. e4 Z0 2. d4 *"), "null_move", "ply 2"),
        (pgn("1. e4 { oops e5 1-0"), "unclosed_comment", "ply 2"),
        (pgn("1. e4 { oops e5"), "unclosed_comment", "ply 2"),
        (pgn("1. e4 { oops e5 2. Nf3 { good } Nc6 *"), "unclosed_comment", "ply 2"),
        (pgn("1. e4 (1. d4 e5 *"), "unbalanced_variation", "never closed"),
        (pgn("1. e4 ) e5 *"), "unbalanced_variation", "closes nothing"),
        (pgn("1. e4 e5 1-0 2. Nf3 Nc6 1-0"), "merged_games", "follow the result"),
        (pgn("1. e4 e5 1-0\n2. Nf3 Nc6 1-0"), "merged_games", "follow the result"),
        (pgn("1. e4 e5 1. d4 d5 *"), "merged_games", "start again"),
        (pgn("1. e4 e5", PlyCount=40), "truncated", "2 of the 40"),
        ('[Event "A"]\n[FEN 8/8 w]\n\n1. e4 *\n\n', "bad_tag", "[FEN 8/8 w]"),
        ('[FEN 8/8 w]\n[Event "A"]\n\n1. e4 *\n\n', "bad_tag", "[FEN 8/8 w]"),
        (pgn(FEN="nonsense w"), "bad_fen", "nonsense"),
        (pgn(FEN="4k3/8/8/8/8/8/4P3/4K3"), "bad_fen", "side to move"),
        (pgn(FEN="4k3/8/8/8/8/8/4P3/4K3 w - - 99999 1"), "bad_fen", "counter"),
        (pgn(SetUp=1), "bad_fen", "there is none"),
        (pgn("*", FEN="8/8/8/8/8/8/4P3/4K3 w - - 0 1"), "illegal_position", "missing king"),
        (pgn("*", FEN="4k3/8/8/8/8/8/4R3/4K3 w - - 0 1"), "illegal_position", "check"),
        (pgn("*", FEN="7k/8/8/8/8/8/PPPPPPPP/1QQ1K3 b - - 0 1"), "illegal_position", "promotions"),
        (pgn(Variant="Atomic"), "unsupported_variant", "'Atomic'"),
        (pgn(Variant="Crazyhouse"), "unsupported_variant", "'Crazyhouse'"),
        (pgn(Annotator="x" * 4097), "over_limit", "4096 characters"),
        (pgn(**{f"Tag{n}": n for n in range(254)}), "over_limit", "256 tags"),
        (pgn("1. e4 " + "(" * 257 + ")" * 257 + " *"), "over_limit", "256 deep"),
        (pgn("Nf3 Nf6 Ng1 Ng8 " * 1000 + "e4 *"), "over_limit", "4000 plies"),
        (pgn("1. e4 {" + "x" * (2 << 20) + "} *"), "over_limit", "2,097,152 bytes"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_faulty_game_is_rejected_by_name_and_its_neighbours_survive(game, reason, detail):
    reading = read(FIRST + game + SECOND.replace("d4", "d4 { fine }"))
    assert (reading.lines, reading.error) == ([SCOTCH_SAN, "d4 d5"], None)
    ((found_reason, found_detail),) = reading.rejects
    assert found_reason == reason
    assert detail in found_detail


def test_games_after_an_unclosed_comment_survive_without_blank_lines():
    text = (pgn("1. e4 { oops 1-0") + CLEAN).replace("\n\n", "\n")
    assert read(text).lines == [SCOTCH_SAN, "d4 d5"]


def test_games_after_an_unclosed_comment_survive_without_tags():
    reading = read("1. e4 { oops 1-0\n\n1. d4 d5 0-1\n\n1. c4 { fine } *\n")
    assert (reading.lines, len(reading.rejects)) == (["d4 d5", "c4"], 1)


@pytest.mark.parametrize(
    "ending",
    ["[Eve", '[Event "Te', '[Event "Test"]\n', '[Event "Test"]\n\n']
    + [
        pgn(moves, Result="1-0").rstrip()
        for moves in ("1. e4 e", "1. e4", "1. e4 { [%cl", "1. e4 1-")
    ]
    + ["1. e4 e5 2. N", "1. e4 (1. d4"],
)
def test_a_file_that_stops_in_mid_game_keeps_its_whole_games_and_is_reported(ending):
    reading = read(CLEAN + ending)
    assert (reading.lines, reading.rejects) == ([SCOTCH_SAN, "d4 d5"], [])
    assert "games.pgn is cut short" in reading.error
    assert reading.segments[-1].end.text_offset <= len(CLEAN.encode())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("games.pgn", b"", "is empty"),
        ("games.pgn", b" \n\n", "no PGN games"),
        ("games.pgn", b"Too many requests.\n", "no PGN games"),
        ("games.pgn.zst", b"<!DOCTYPE html>\n<html><body>404</body></html>", "web page"),
        ("games.pgn", b'{"error": "Not found"}\n', "JSON"),
        ("base.cbh", b"\0\0\x2c\0\x2e\x01\0\0\0\x05" + bytes(range(200)), "ChessBase"),
        ("base", bytes(range(256)) * 9, "binary data"),
        ("games.tar", b"games.pgn".ljust(257, b"\0") + b"ustar\0" + CLEAN.encode(), "tar archive"),
    ],
)
def test_what_is_not_pgn_is_named(name, content, cause):
    reading = read(content, name=name)
    assert reading.ids == []
    assert reading.error.startswith(name)
    assert cause in reading.error
