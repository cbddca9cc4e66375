"""Queries over games that the real commands graded."""

import io
import itertools
import json
import signal
import threading

import chess.pgn
import duckdb
import pytest

import plymill
from plymill.api.session import Session
from tests.methods.games import records

PGN = """
[White "Ann"]
[Black "Bo"]
[WhiteElo "1500"]
[BlackElo "1600"]
[TimeControl "180+2"]
[UTCTime "12:30:00"]
[Result "0-1"]

1. f3 {[%eval -0.6]} e5 {[%eval -0.6]} 2. g4 {[%eval #-1]} Qh4# 0-1

[White "Cy"]
[Variant "Chess960"]
[FEN "4k3/8/8/8/8/8/8/RK5R w KQ - 0 1"]

1. O-O {[%eval #9]} Ke7 *

[White "Di"]
[FEN "4k3/3p4/8/4P3/8/8/8/4K3 b - - 3 40"]

40... d5 {[%eval 0]} 41. exd6 *

[White "Ed"]

1. e4 {[%eval 0]} e5 2. Ke3 *
"""


@pytest.fixture(scope="module")
def lake(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("graded")
    (folder / "games.pgn").write_text(PGN)
    for selection in ([], ["--limit", 1]):
        cli(
            "grade",
            folder / "games.pgn",
            "--lake",
            folder / "lake",
            "--evals",
            "embedded",
            *selection,
        )
    return folder / "lake"


@pytest.fixture(scope="module")
def connection(lake):
    return plymill.connect(lake)


def test_fen_at_gives_every_position(connection):
    text = io.StringIO(PGN)
    for game in [chess.pgn.read_game(text) for _ in range(3)]:
        fens = [game.board().fen(), *(node.board().fen() for node in game.mainline())]
        rows = connection.execute(
            """SELECT fen_at(game_id, ply - 1), fen_at(plies.game_id, ply)
            FROM plies JOIN games USING (game_id) WHERE white = ? ORDER BY ply""",
            [game.headers["White"]],
        )
        assert rows.fetchall() == list(itertools.pairwise(fens))
    beyond = "SELECT DISTINCT fen_at(game_id, 99), fen_at(game_id, -1), fen_at('?', 0) FROM games"
    assert connection.sql(beyond).fetchall() == [(None, None, None)]


def test_player_games_shows_each_side_of_a_game(connection):
    assert connection.sql(
        """SELECT color, player, rating, opponent, opponent_rating, score, speed, blunders
        FROM player_games WHERE player IN ('Ann', 'Bo') ORDER BY player"""
    ).fetchall() == [
        ("white", "Ann", 1500, "Bo", 1600, 0, "blitz", 1),
        ("black", "Bo", 1600, "Ann", 1500, 1, "blitz", 0),
    ]


def test_runs_and_analyses_give_the_provenance(connection):
    whole = records(connection, "FROM runs ORDER BY started")[0]
    assert (whole["dumps"], whole["seen"], whole["graded"]) == (["games.pgn"], 4, 3)
    assert (whole["games"], whole["filtered"], whole["rejected"], whole["pending"]) == (3, 0, 1, 0)
    assert dict(whole["rejected_by_reason"]) == {"illegal_move": 1}
    assert dict(whole["population"])["blitz/1400"] == 1
    assert connection.sql("SELECT analysis, games, plies FROM analyses").fetchall() == [
        ("embedded", 3, 8)
    ]


def test_a_run_narrows_every_table_to_its_games(lake, connection):
    ((run,),) = connection.sql("SELECT run FROM runs WHERE selection->>'limit' = '1'").fetchall()
    narrowed = plymill.connect(lake, run=run[:8])
    counts = {"games": 1, "moves": 4, "player_games": 2, "method_scores('mq')": 2, "runs": 1}
    assert {view: len(records(narrowed, f"FROM {view}")) for view in counts} == counts


def test_the_script_gives_plain_duckdb_the_same_rows(cli, lake, connection):
    shell = duckdb.connect()
    shell.execute(cli("views", "--lake", lake).stdout)
    views = [name for (name,) in connection.sql("SHOW TABLES").fetchall()]
    assert {"games", "moves", "players", "rejects"} < set(views)
    for view in [*views, "method_players('gchess')"]:
        query = f"FROM {view} ORDER BY ALL"
        assert records(shell, query) == records(connection, query)


def test_sql_prints_the_last_statements_rows(cli, lake):
    script = "CREATE TABLE t AS FROM games; SELECT white FROM t WHERE result = '0-1';"
    printed = cli("sql", "-", "--lake", lake, "--format", "json", input=script).stdout
    assert json.loads(printed) == [{"white": "Ann"}]


@pytest.mark.parametrize(
    ("query", "code", "message"),
    [
        ("SELECT acl FROM player_games", 1, "acpl"),
        ("FROM method_scores('mine')", 2, "--method-file"),
        ("SELECT count(*) FROM method_moves('Gchess')", 1, "no method Gchess"),
        ("FROM method_moves(gchess)", 1, "single quotes: 'gchess'"),
        ("trend.sql", 2, "plymill sql - < trend.sql"),
        (" ", 2, "empty"),
        ("SELECT if(i < 500000, 1, error('too late')) FROM range(600000) AS t (i)", 1, "too late"),
    ],
)
def test_a_failing_query_gives_one_message_and_no_file(cli, lake, tmp_path, query, code, message):
    output = tmp_path / "rows.parquet"
    assert message in cli("sql", query, "--lake", lake, "--output", output, expect=code).stderr
    assert not output.exists()


@pytest.mark.timeout(60)
def test_ctrl_c_stops_a_query_that_has_no_rows_yet(lake):
    endless = "FROM range(1000000000000) AS t (i) WHERE hash(i) = 1"
    ctrl_c = threading.Timer(1, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT])
    session = Session(lake=lake)
    ctrl_c.start()
    with pytest.raises(KeyboardInterrupt), session.rows(endless) as rows:
        rows.read_all()
