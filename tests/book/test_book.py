"""Reading books, marking book moves, and building a book."""

import struct

import chess
import chess.polyglot
import pyarrow as pa
import pytest

import plymill
from plymill import UsageError
from plymill.pipeline.grading.book.book import read_book
from plymill.pipeline.grading.book.marking import mark_book
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.analysis import Analysis
from tests.methods.games import game, tables

ITALIAN = "e4 e5 Nf3 Nc6 Bc4 Bc5 O-O"
TSV = (
    "eco\tname\tpgn\n"
    "C50\tItalian\t1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O\n"
    "A04\tRéti\t1. Nf3 Nc6 2. e4 e5\n"
)


def played(*lines, evals=None, **columns):
    games, plies = tables([game(*(evals or [0] * len(line.split())), **columns) for line in lines])
    moves = []
    for line in lines:
        board = chess.Board()
        moves += [board.push_san(san).uci() for san in line.split()]
    index = plies.column_names.index("uci")
    return games, plies.set_column(index, plies.field(index), pa.array(moves, pa.string()))


def book_lengths(book, *lines, **columns):
    games, plies = played(*lines, **columns)
    marked = mark_book(games, plies, book).to_pylist()
    ids = games["game_id"].to_pylist()
    return [sum(row["is_book"] for row in marked if row["game_id"] == one) for one in ids]


@pytest.fixture
def tsv(tmp_path):
    (tmp_path / "a.tsv").write_text(TSV)
    return tmp_path / "a.tsv"


def test_book_is_the_unbroken_run_of_book_moves(tsv):
    lines = {
        f"{ITALIAN} Nf6": 7,
        "": 0,
        "e4 e5": 2,
        "a3": 0,
        "Nf3 Nc6 e4 e5 Bc4 Bc5": 6,  # a transposition within the book
        "e4 Nc6 Nf3 e5 Bc4 Bc5": 1,  # one that left it on the way
    }
    assert book_lengths(read_book(tsv), *lines) == list(lines.values())
    assert book_lengths(read_book(tsv.parent), *lines) == list(lines.values())


def test_only_the_standard_start_has_book_moves(tsv):
    assert book_lengths(read_book(tsv), ITALIAN, variant="from_position") == [0]
    assert book_lengths(read_book(tsv)) == []


def test_the_bundled_book_has_main_lines_and_no_traps():
    lines = {
        "e4 e5 Nf3 Nc6 Bb5 a6": 6,
        "d4 d5 c4 e6 Nc3 Nf6": 6,
        "e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 a6": 10,
        "e4 e5 Nf3 f6": 3,
        "e4 e5 Ba6": 2,
    }
    assert book_lengths(None, *lines) == list(lines.values())


def test_a_polyglot_file_is_read_as_its_format_says(tmp_path):
    board, entries = chess.Board(), []
    for san in f"{ITALIAN} Nf6".split():
        key, move = chess.polyglot.zobrist_hash(board), board.push_san(san)
        target = chess.H1 if san == "O-O" else move.to_square
        entries.append(struct.pack(">QHHI", key, target + 64 * move.from_square, san != "Nf6", 0))
    (tmp_path / "book.bin").write_bytes(b"".join(sorted(entries)))
    assert book_lengths(read_book(tmp_path / "book.bin"), f"{ITALIAN} Nf6") == [7]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_tsv_reads_alike_however_it_was_saved(tsv, encoding):
    clean = read_book(tsv).digest
    tsv.write_bytes((TSV + "\n").replace("\n", "\r\n").encode(encoding))
    assert read_book(tsv).digest == clean
    tsv.write_bytes(("Our openings\n\n" + TSV.replace("\t", ";")).encode(encoding))
    assert read_book(tsv).digest == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no move from the starting position"),
        (b"<html>Not found</html>", "neither"),
        (bytes(range(255, 0, -1))[:32], "neither"),
        (b"pgn\n1. e4\n1. e4 e5 2. Ke3\n", "line 3"),
        (b"eco\tpgn\nA00\n", "line 2"),
    ],
)
def test_what_is_no_book_is_refused(tmp_path, content, message):
    (tmp_path / "book").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        read_book(tmp_path / "book")


def test_lichess_openings_are_a_book(test_data):
    najdorf = "e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 a6 Ke2"
    assert book_lengths(read_book(test_data / "openings"), najdorf, "f3 e5 g4") == [10, 3]


@pytest.mark.slow
def test_another_book_changes_marks_and_scores_but_no_stored_row(tsv, tmp_path):
    games, plies = played("e4 e5 h4", evals=[-500, -500, -500])
    change = Change(analyses=[Analysis("test", None, {})])
    for table, rows in {"games": games, "plies": plies}.items():
        change.add(table, rows, analysis="test", month="2020-01", part="p")
    Lake.open(tmp_path / "lake", create=True).commit(lambda _: change)
    query = """SELECT (SELECT list(is_book ORDER BY ply) FROM moves), accuracy_chessblood
        FROM player_games WHERE color = 'white'"""

    assert plymill.connect(tmp_path / "lake", book=tsv).sql(query).fetchall() == [
        ([True, True, False], 100)
    ]
    ((marks, accuracy),) = plymill.connect(tmp_path / "lake").sql(query).fetchall()
    assert marks == [False] * 3
    assert accuracy < 50


def test_a_built_book_keeps_the_frequent_sound_moves_of_strong_players(cli, stockfish, tmp_path):
    def pgn(line, rating, copies):
        return f'[WhiteElo "{rating}"]\n[BlackElo "2400"]\n\n{line} *\n\n' * copies

    (tmp_path / "games.pgn").write_text(
        pgn(f"{ITALIAN} Nf6 d3", 2400, 3)
        + pgn("e4 e5 Ba6 bxa6", 2400, 3)
        + pgn("d4 d5", 2400, 2)
        + pgn("c4 e5", 1000, 9)
    )
    settings = ["--min-games", 3, "--book-plies", 8, "--nodes", 3000, "--engine", stockfish]
    cli("book", tmp_path / "games.pgn", "--output", tmp_path / "book.bin", *settings)

    board = chess.Board()
    with chess.polyglot.open_reader(tmp_path / "book.bin") as book:
        assert len(book) == 8
        assert book.find(board).weight == 6
        for san in f"{ITALIAN} Nf6".split():
            assert [board.san(entry.move) for entry in book.find_all(board)] == [san]
            board.push_san(san)
