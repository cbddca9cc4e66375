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
from plymill.api.querying import export_script
from tests.conftest import SAMPLE
from tests.harness.dumps import dump, game

STARTS = [
    (chess.STARTING_FEN, False),
    ("r3k2r/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 1", False),
    ("4k3/PPp1p1P1/8/1P1P1P2/1p1p1p2/8/2P1P1pp/4K3 b - - 0 1", False),
    ("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 2", False),
    ("1rk3r1/pppppppp/8/8/8/8/PPPPPPPP/1RK3R1 w GBgb - 0 1", True),
    ("r4kr1/pppppppp/8/8/8/8/PPPPPPPP/R4KR1 w GAga - 0 1", True),
    ("rr2k1rr/1pp2pp1/8/8/8/8/1PP2PP1/RR2K1RR b GBgb - 7 30", True),  # the inner rooks may castle
    ("8/2p3k1/8/KP5r/1R3p2/8/4P1Pb/5B2 b - - 0 1", False),  # c5 may not be taken en passant
]


def random_board(number):
    dice, (fen, chess960) = random.Random(number), STARTS[number % len(STARTS)]
    board = chess.Board(fen, chess960=chess960)
    while len(board.move_stack) < 20 + number and not board.is_game_over():
        moves = list(board.legal_moves)
        rare = [move for move in moves if board.is_castling(move) or board.is_en_passant(move)]
        rare += [move for move in moves if move.uci() == "c7c5"]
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
    return [random_board(number) for number in range(64)]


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


def steps(boards):
    """Give the board before each ply and after it, with where each colour has castled."""
    for played in boards:
        board, castled = played.root(), {}
        for move in played.move_stack:
            before = board.copy(stack=False)
            if board.is_castling(move):
                castled = castled | {board.turn: board.is_kingside_castling(move)}
            board.push(move)
            yield before, board.copy(stack=False), castled


@pytest.fixture(scope="module", params=["plymill", "shell"])
def connection(request, lake):
    if request.param == "plymill":
        return plymill.connect(lake)
    return duckdb.connect().execute(export_script(lake))


def in_order(connection, columns, view="positions"):
    query = f"""SELECT {columns} FROM {view} JOIN games USING (analysis, game_id)
        ORDER BY tags['Round'], ply"""
    return connection.sql(query).fetchall()


def test_the_boards_give_the_fens_of_python_chess(boards, connection):
    before, after, _ = zip(*steps(boards), strict=True)
    assert any(board.has_legal_en_passant() for board in after)
    assert any(b.has_pseudo_legal_en_passant() and not b.has_legal_en_passant() for b in after)
    assert any("G" in board.castling_xfen() for board in after)
    assert in_order(connection, "board_fen(board)") == [(board.fen(),) for board in after]
    for view in ("moves", "method_moves('gchess')"):
        found = in_order(connection, "board_fen(board_before)", view)
        assert found == [(board.fen(),) for board in before]


def test_patterns_and_squares_agree_with_python_chess(boards, connection):
    after, dice = [board for _, board, _ in steps(boards)], random.Random(1)
    patterns = [chess.BaseBoard.empty() for _ in range(8)]
    for pattern, size in zip(patterns, (0, 1, 1, 2, 3, 5, 8, 64), strict=True):
        pieces = list(dice.choice(after).piece_map().items())
        pattern.set_piece_map(dict(dice.sample(pieces, min(size, len(pieces)))))
    squares = [chess.A1, chess.H1, chess.E4, chess.A8, chess.H8]
    columns = [f"board_contains(board, '{pattern.board_fen()}')" for pattern in patterns]
    columns += (f"piece_at(board, '{chess.square_name(square)}')" for square in squares)
    wanted = [pattern.piece_map().items() for pattern in patterns]
    assert in_order(connection, ", ".join(columns)) == [
        (
            *(pattern <= pieces.items() for pattern in wanted),
            *(str(pieces.get(square, ".")) for square in squares),
        )
        for pieces in map(chess.Board.piece_map, after)
    ]


def features(board, castled):
    def places(piece, color):
        return [(square % 8, square // 8) for square in board.pieces(piece, color)]

    shades = {c: [sum(place) % 2 for place in places(chess.BISHOP, c)] for c in chess.COLORS}
    for color, forward in ((chess.WHITE, 1), (chess.BLACK, -1)):
        own, enemy = places(chess.PAWN, color), places(chess.PAWN, not color)
        isolated = [file for file, _ in own if all(abs(file - other) != 1 for other, _ in own)]
        yield from (len(isolated), sum(file in (3, 7) for file in isolated))
        yield len(own) - len({file for file, _ in own})
        yield sum(
            not any(abs(file - f) <= 1 and (r - rank) * forward > 0 for f, r in enemy)
            for file, rank in own
        )
        yield len(set(shades[color])) == 2
    yield sorted(shades.values()) == [[0], [1]]
    yield len(set(castled.values())) == 2


def test_the_features_agree_with_python_chess(boards, connection):
    columns = [
        f"""isolated_pawns(board, '{color}'), isolated_pawns(board, '{color}', files := 'dh'),
            doubled_pawns(board, '{color}'), passed_pawns(board, '{color}'),
            has_bishop_pair(board, '{color}')"""
        for color in ("white", "black")
    ]
    columns += ["has_opposite_bishops(board)", "has_opposite_castling(board)"]
    wanted = [tuple(features(board, castled)) for _, board, castled in steps(boards)]
    assert all(len(set(column)) > 1 for column in zip(*wanted, strict=True))
    assert in_order(connection, ", ".join(columns)) == wanted


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("board_contains(board, '8/8/8/3p4')", "8 ranks with 8 squares"),
        ("board_contains(board, '8/8/8/3p5/3P3/8/8/8')", "8 ranks with 8 squares"),
        ("board_contains(board, '8/8/8/3x4/8/8/8/8')", "not: 8/8/8/3x4"),
        ("board_contains(board, '')", "takes a placement"),
        ("piece_at(board, 'e9')", "A square is written like 'e4', not: e9"),
        ("passed_pawns(board, 'w')", "A colour is 'white' or 'black', not: w"),
        ("doubled_pawns(board, 'white', 'z')", "Files are written like"),
    ],
)
def test_a_bad_argument_is_named(connection, call, cause):
    with pytest.raises(duckdb.Error, match=cause):
        connection.sql(f"SELECT count(*) FROM positions WHERE {call} IS NOT NULL").fetchall()


def test_moves_shows_the_columns_of_positions_and_joins_with_it(connection):
    renamed = "moved_piece, captured_piece, material_after, pawnless_material_after"
    query = f"""SELECT count(*) = (SELECT count(*) FROM plies),
            bool_and((piece, captured, material, pawnless_material)
                IS NOT DISTINCT FROM ({renamed}))
        FROM moves JOIN positions USING (analysis, game_id, ply)"""
    assert connection.sql(query).fetchall() == [(True, True)]
    for query in ("FROM moves WHERE ply = 1", "SELECT m.* FROM moves AS m LIMIT 5"):
        assert connection.sql(query).to_arrow_table()["board_before"].null_count == 0


def test_fen_at_reads_the_stored_boards(boards, lake):
    before, _, _ = zip(*steps(boards), strict=True)
    with plymill.connect(lake) as connection:
        connection.execute("CREATE OR REPLACE MACRO _replayed_fen(game, ply) AS NULL::VARCHAR")
        found = in_order(connection, "fen_at(game_id, ply - 1)", "plies")
    assert found == [(board.fen(),) for board in before]


def test_a_fen_gives_the_key_to_look_for(boards, lake):
    rows = [row for board in boards[:18] for row in expected(board)]
    with plymill.connect(lake) as connection:
        query = "SELECT position_hash(fen) FROM unnest($1) AS given(fen)"
        found = connection.execute(query, [[row[-1] for row in rows]]).fetchall()
        assert found == [row[:1] for row in rows]
        with pytest.raises(duckdb.Error, match="position_hash takes a FEN"):
            connection.sql("SELECT position_hash('1. e4')").fetchall()


@pytest.mark.parametrize(
    "condition", ["position_hash = position_hash('{}')", "board_contains(board, '{}')"]
)
def test_a_constant_fen_is_not_read_again_for_every_row(lake, condition):
    query = f"SELECT count(*) FROM positions WHERE {condition.format(chess.STARTING_FEN)}"
    with plymill.connect(lake) as connection:
        [(_, plan)] = connection.sql(f"EXPLAIN (FORMAT JSON) {query}").fetchall()
    assert "READ_PARQUET" in plan
    assert "lambda" not in plan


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
