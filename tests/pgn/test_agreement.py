"""The two replayers against each other, and both against python-chess's own PGN reader."""

import io

import chess.pgn
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ops.compare_replayers import replayed_both_ways
from plymill.pipeline.pgn.fast_replay import replay_quickly
from plymill.pipeline.pgn.game import open_game
from tests.ingest.reading import lichess, movetext_of, random_board, read, scan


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


def test_both_replayers_agree_on_real_files(test_data):
    for path in sorted([*(test_data / "dumps").iterdir(), *(test_data / "wild").glob("*.pgn")]):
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
