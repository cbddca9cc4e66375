"""The positions layer and openings' names, against python-chess."""

import random
import shutil

import chess
import chess.engine
import chess.pgn
import chess.polyglot
import duckdb
import pytest

import plymill
from tests.conftest import SAMPLE
from tests.harness.dumps import dump, game

STARTS = [
    (chess.STARTING_FEN, False),
    ("r3k2r/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 1", False),
    ("4k3/PPp1p1P1/8/1P1P1P2/1p1p1p2/8/2P1P1pp/4K3 b - - 0 1", False),
    ("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 2", False),
    ("1rk3r1/pppppppp/8/8/8/8/PPPPPPPP/1RK3R1 w GBgb - 0 1", True),
    ("r4kr1/pppppppp/8/8/8/8/PPPPPPPP/R4KR1 w GAga - 0 1", True),
]


def random_board(number):
    dice, (fen, chess960) = random.Random(number), STARTS[number % len(STARTS)]
    board = chess.Board(fen, chess960=chess960)
    while len(board.move_stack) < 20 + number and not board.is_game_over():
        moves = list(board.legal_moves)
        rare = [move for move in moves if board.is_castling(move) or board.is_en_passant(move)]
        board.push(dice.choice(rare if rare and dice.random() < 0.5 else moves))
    return board


def expected(played):
    board = played.root()
    for move in played.move_stack:
        piece = board.piece_type_at(move.from_square)
        taken = board.is_capture(move) and not board.is_castling(move)
        captured = (board.piece_type_at(move.to_square) or chess.PAWN) if taken else 0
        board.push(move)
        material = "v".join(
            "".join(c * len(board.pieces(" PNBRQK".index(c), color)) for c in "KQRBNP")
            for color in chess.COLORS
        )
        names = chess.PIECE_NAMES[piece], chess.PIECE_NAMES[captured]
        yield chess.polyglot.zobrist_hash(board), material, *names, board.fen(en_passant="fen")


@pytest.fixture(scope="module")
def boards():
    return [random_board(number) for number in range(60)]


@pytest.fixture(scope="module")
def lake(boards, tmp_path_factory):
    folder, games = tmp_path_factory.mktemp("positions"), []
    for number, board in enumerate(boards):
        games.append(chess.pgn.Game.from_board(board))
        games[-1].headers["Round"] = f"{number:02}"
        for node in games[-1].mainline():
            node.set_eval(chess.engine.PovScore(chess.engine.Cp(10), chess.WHITE))
    (folder / "games.pgn").write_text("\n\n".join(map(str, games)))
    plymill.grade(folder / "games.pgn", folder / "lake", evals="embedded", jobs=1, positions=True)
    return folder / "lake"


def test_every_position_agrees_with_python_chess(boards, lake):
    query = """SELECT position_hash, material, piece, captured
        FROM positions JOIN games USING (analysis, game_id) ORDER BY tags['Round'], ply"""
    with plymill.connect(lake) as connection:
        assert connection.sql(query).fetchall() == [
            row[:4] for board in boards for row in expected(board)
        ]


def test_a_fen_gives_the_key_to_look_for(boards, lake):
    rows = [row for board in boards[:18] for row in expected(board)]
    with plymill.connect(lake) as connection:
        query = "SELECT position_hash(fen) FROM unnest($1) AS given(fen)"
        found = connection.execute(query, [[row[-1] for row in rows]]).fetchall()
        assert found == [row[:1] for row in rows]
        with pytest.raises(duckdb.Error, match="position_hash takes a FEN"):
            connection.sql("SELECT position_hash('1. e4')").fetchall()


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b", " KQkq"),
        ("r3k3/8/8/8/8/8/8/4K2R w", " Kq"),
        ("4k2r/8/8/8/8/8/8/R3K3 b", " Qk"),
        ("r2k3r/8/8/8/8/8/8/R4K1R w", " -"),
        ("r3k2r/8/8/8/8/8/8/R3K2R w -", ""),
    ],
)
def test_a_short_fen_has_the_castling_rights_that_its_board_allows(lake, given, meant):
    with plymill.connect(lake) as connection:
        [(found,)] = connection.execute("SELECT position_hash($1)", [given]).fetchall()
    assert found == chess.polyglot.zobrist_hash(chess.Board(f"{given}{meant} - 0 1"))


def test_an_existing_lake_gets_the_layer_without_dumps_or_engine(cli, sample_lake, tmp_path):
    lake = shutil.copytree(sample_lake, tmp_path / "lake")
    for _ in range(2):
        cli("grade", "--lake", lake, "--positions", env={"PATH": ""})
    cli("verify", "--lake", lake)
    query = "SELECT (SELECT count(*) FROM positions), (SELECT count(*) FROM plies)"
    with plymill.connect(lake) as connection:
        [(positions, plies)] = connection.sql(query).fetchall()
        query = """SELECT reply_is_blunder, is_blunder, pawnless_material, material
            FROM positions AS p
            LEFT JOIN plies AS reply ON reply.game_id = p.game_id AND reply.ply = p.ply + 1"""
        rows = connection.sql(query).fetchall()
    assert positions == plies > 0
    assert {row[:2] for row in rows} == {(True, True), (False, False), (None, None)}
    assert all(pawnless == material.replace("P", "") for *_, pawnless, material in rows)


def test_a_game_without_an_opening_gets_its_last_named_position(cli, tmp_path):
    games = [
        '[White "transposed"]\n\n1. Nf3 {} e5 {} 2. e4 {} d6 {} *',
        '[White "tagged"]\n[Opening "Its own"]\n\n1. e4 {} *',
        '[White "unknown"]\n\n1. a3 {} *',
    ]
    (tmp_path / "games.pgn").write_text("\n\n".join(games).replace("{}", "{ [%eval 0] }"))
    lines = ["eco\tname\tpgn", "A04\tZukertort\t1. Nf3", "B00\tKing's Pawn\t1. e4"]
    (tmp_path / "names.tsv").write_text("\n".join([*lines, "C40\tKing's Knight\t1. e4 e5 2. Nf3"]))
    plymill.grade(tmp_path / "games.pgn", tmp_path / "lake", evals="embedded", jobs=1)
    query = """SELECT white, eco, opening, game_opening FROM games JOIN player_games USING (game_id)
        WHERE color = 'white' ORDER BY white"""
    with plymill.connect(tmp_path / "lake", openings=tmp_path / "names.tsv") as connection:
        assert connection.sql(query).fetchall() == [
            ("tagged", None, "Its own", "Its own"),
            ("transposed", "C40", "King's Knight", "King's Knight"),
            ("unknown", None, None, None),
        ]
    done = cli("sql", query, "--lake", tmp_path / "lake", "--openings", SAMPLE, expect=2)
    assert SAMPLE.name in done.stderr


@pytest.mark.slow
def test_the_hash_of_a_games_own_position_finds_its_transpositions(tmp_path):
    lines = ["1. d4 d5 2. c4 e6", "1. c4 e6 2. d4 d5 3. Nc3", "1. e4 e5 2. Nf3 Nc6"]
    games = [game(number, moves=f"{{ [%eval 0] }} {line}") for number, line in enumerate(lines)]
    plymill.grade(
        dump(tmp_path / "a.pgn", games), tmp_path / "lake", evals="embedded", positions=True
    )
    with plymill.connect(tmp_path / "lake") as connection:
        query = """SELECT game_id FROM positions
            WHERE position_hash = position_hash(fen_at('g0000000', 4)) ORDER BY ALL"""
        assert connection.sql(query).fetchall() == [("g0000000",), ("g0000001",)]
        each = "SELECT bool_and(position_hash = position_hash(fen_at(game_id, ply))) FROM positions"
        assert connection.sql(each).fetchall() == [(True,)]
