"""The two replayers against each other, and both against python-chess's own PGN reader."""

import io
import random

import chess.pgn
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ops.compare_replayers import replayed_both_ways
from plymill.pipeline.pgn.fast_replay import replay_quickly
from plymill.pipeline.pgn.game import open_game
from plymill.pipeline.pgn.tags import read_tags
from plymill.schemas.tables import with_columns
from tests.ingest.reading import lichess, movetext_of, pgn, random_board, read, scan


def assert_both_replayers_agree(candidates):
    quick, careful = replayed_both_ways(candidates)
    assert quick == careful


def taken_quickly(texts):
    lines = replay_quickly(dict(enumerate(map(open_game, texts))))
    return lines.games if lines else []


@pytest.mark.slow
def test_random_games_take_the_fast_path_and_give_the_same_rows():
    boards = [random_board(seed, 300) for seed in range(25)]
    reading = read("".join(lichess(n, movetext_of(board)) for n, board in enumerate(boards)))
    assert len(taken_quickly(reading.candidates["text"].to_pylist())) == len(boards)
    assert [ply["uci"] for ply in reading.plies] == [m.uci() for b in boards for m in b.move_stack]
    assert all(mark in " ".join(reading.lines) for mark in ("=N", "#", "O-O", "R1", "Nb"))
    assert_both_replayers_agree(reading.candidates)


def spellings(board):
    """Moves that are legal, pinned, ambiguous or castling through check, with any detail given."""
    yield from ("O-O", "O-O-O")
    for move in board.pseudo_legal_moves:
        piece = board.piece_at(move.from_square).symbol().upper().replace("P", "")
        origin, target = chess.square_name(move.from_square), chess.square_name(move.to_square)
        promotion = f"={chess.piece_symbol(move.promotion).upper()}" if move.promotion else ""
        details = ("", *origin, origin) if piece else ("",)
        for written in (*details, *(f"{detail or origin[0] * (not piece)}x" for detail in details)):
            yield f"{piece}{written}{target}{promotion}"


@pytest.mark.parametrize("seed", range(12))
def test_the_fast_path_takes_no_move_that_python_chess_reads_otherwise(seed):
    board = random_board(seed, 30 + 7 * seed)
    before = movetext_of(board).removesuffix("*")
    moves = sorted(set(spellings(board)))
    lines = replay_quickly({at: open_game(f"{before}{move} *") for at, move in enumerate(moves)})
    last_plies = lines.san.take(lines.ply_counts.cumsum() - 1).to_pylist()
    assert last_plies == [board.san(board.parse_san(moves[at])) for at in lines.games]
    assert set(last_plies) == set(map(board.san, board.legal_moves))


GAME = (
    "1. e4 { [%eval 0.2] [%clk 0:03:00] } 1... d5 2. exd5?! $6 Nf6 { Black offers draw } 3. Bb5+"
    " {[%clk 0:02:59.9]} c6 4.dxc6 Qb6 { [%eval #-4] } 5. cxb7+ Kd8 6. bxa8=Q Nbd7 7. Nf3 e5"
    " 8. O-O e4 9. d4 exd3 1-0"
)
WORDS = GAME.split()
INTRUDERS = [
    *WORDS,
    "Kg1",
    "Kh1",
    "d5",
    "Nxf3",
    "Nfd7",
    "b8=Q",
    "exe5",
    "[%eval",
    "1,2]",
    "\n",
    "*",
]


@pytest.mark.slow
@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.integers(0, len(WORDS)), st.integers(0, 2), st.sampled_from(INTRUDERS)),
        min_size=8,
        max_size=20,
    )
)
def test_the_fast_path_never_reads_a_damaged_game_differently(edits):
    games = [WORDS, *([*WORDS[:at], word, *WORDS[at + dropped :]] for at, dropped, word in edits)]
    texts = [lichess(number, " ".join(words)) for number, words in enumerate(games)]
    assert 0 in taken_quickly([texts[0].strip()])
    assert_both_replayers_agree(read("".join(texts)).candidates)


ANNOTATED = [
    "{ Notes; by Ann } { [%eval 0.3] } 1. e4 { C20 (King's Pawn) 1-0? } e5 1-0 { Resigns. }",
    "1. e4 (1. d4 {solid} d5 (1... Nf6 2. -- g6 *) 2. c4) 1... e5!? $14 (1... Pc5) 2. Nf3 +- *",
    "1.e4{[%csl Ge4][%cal Ge2e4]}e5{[%eval +0.25] [%brsp Nf3] [%clk 1:30:57]}2.♘f3 ½–½",
    "1. e4 { [%eval 0.2] } { [%eval #3] [%clk 0:01:00] } e5 { [%eval 25,18] [%clk 0:0 } 0-1",
    "1. e4 { [%eval −0.2] très bien 👍 [see 1] } e5 ; a line { of (notes\n2. Nf3 *",
    "1. e4 {+0.13/12 0.29s} e5 {d=9, mt=1500, tl=90000, wv=0.1,} 2. Nf3 {[%emt 3] mt=1,} *",
    "1. f3 e5 { [%best d7d5] } 2. g4 { [%best e2e5] } Qh4# { [%eval #0] [%clk 0:01:00] } 0-1",
    "1. e4 e5 2. Nf3 Nf6 3. Bc4 Bc5 4. d3 { [%best e1h1] } d6 { [%best e8g8] [%best a7a6] } *",
]
FROM_A_POSITION = pgn(
    "{ [%eval -3.5] } 9... O-O-O { [%best e8a8] } (9... Ra1+) 10. Ke2 *",
    FEN="r3k3/8/8/8/8/8/8/4K3 b q - 0 9",
)


def test_annotated_games_take_the_fast_path_and_give_the_same_rows():
    reading = read("".join(map(pgn, ANNOTATED)) + FROM_A_POSITION)
    texts = reading.candidates["text"].to_pylist()
    assert taken_quickly(texts) == list(range(len(ANNOTATED) + 1))
    assert_both_replayers_agree(reading.candidates)


PIECES = [
    *"{}()[];%*$.,!+-/ \n\xa0\x00\x1c\ufe0f…",
    *("1.", "2.", "2...", "3 ", "1-0", "0-0", "--", "Nc6", "Pa6", "xe5", "e7e6", "TN", "e.p."),
    *("{}", "(1. a3)", "[%eval 1]", "[%eval #2]", "[%clk 1:00]", "[%best b8c6]", "[%best 0000]"),
]


def damaged(text, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice(PIECES) + text[at + chance.choice((0, 0, 1, 4)) :]
    return text


@pytest.mark.slow
def test_the_fast_path_never_reads_damaged_notes_differently(count=3000, seed=0):
    chance = random.Random(seed)
    texts = [pgn(damaged(chance.choice(ANNOTATED), chance)).strip() for _ in range(count)]
    candidates = read(pgn()).candidates.take([0] * count)
    assert_both_replayers_agree(with_columns(candidates, {"text": pa.array(texts)}))
    assert len(taken_quickly(text for text in texts if not read_tags(text).malformed)) > count / 5


def test_both_replayers_agree_on_real_files(test_data):
    folders = ("dumps/*", "masters/*", "wild/*.pgn", "sites/*.ndjson")
    for path in sorted(path for pattern in folders for path in test_data.glob(pattern)):
        assert_both_replayers_agree(
            scan(path, limit=100 if path.suffix == ".zst" else None).candidates
        )


def main_lines(text):
    stream = io.StringIO(text.replace("chess-960", "chess960"))
    while game := chess.pgn.read_game(stream):
        if type(game.board()) is chess.Board and all(game.mainline_moves()):
            yield [move.uci() for move in game.mainline_moves()]


def test_real_files_hold_the_games_that_python_chess_finds(test_data):
    # Python-chess misreads these: games without blank lines, a nested comment, split movetext.
    unfair = ("nobadresults.pgn", "nested-comment.pgn", "latin1_scid.pgn")
    for path in sorted((test_data / "wild").glob("*.pgn")):
        if path.name.endswith(unfair):
            continue
        expected = list(main_lines(path.read_text("utf-8-sig", "replace")))
        reading = scan(path)
        uci = iter(reading.replayed.plies["uci"].to_pylist())
        found = [[next(uci) for _ in range(game["ply_count"])] for game in reading.games]
        assert (found, reading.error) == (expected, None), path.name
