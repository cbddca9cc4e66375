"""The columns that layers add to `moves`, in SQL, in the shell and in `estimate`."""

import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import plymill
from plymill.api.querying import export_script
from plymill.api.session import query_rows
from plymill.base.errors import UsageError
from plymill.pipeline.lake.lake import Lake
from tests.harness.dumps import dump, game
from tests.harness.inline import grade_embedded
from tests.query.test_layer_versions import add_positions

pytestmark = pytest.mark.slow

LINES = [
    "1. e4 {} e5 {} 2. Nf3 {} Nc6 {}".replace("{}", "{ [%eval 0.1] }"),
    "1. d4 {} d5 {} 2. c4 {} dxc4 {}".replace("{}", "{ [%eval 0.1] }"),
]
BOARDS = "SELECT game_id, ply, moved_piece, board_fen(board_before) FROM moves ORDER BY ALL"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """Two parts with four games have the positions layer, and a third with two games lacks it."""
    folder = tmp_path_factory.mktemp("layers")
    for first in (0, 2, 4):
        if first == 4:
            add_positions(folder / "lake")
        games = [game(number, moves=line) for number, line in enumerate(LINES, first)]
        grade_embedded(dump(folder / f"{first}.pgn", games), folder / "lake")
    return folder / "lake"


def ask(lake, query):
    with plymill.connect(lake) as connection:
        return connection.sql(query).fetchall()


def shell(lake):
    return duckdb.connect().execute(export_script(lake))


def test_a_game_without_the_layer_has_null(lake):
    rows = ask(lake, BOARDS)
    assert [row[2] for row in rows[:8]] == [*["pawn"] * 2, *["knight"] * 2, *["pawn"] * 4]
    assert [row[3] is None for row in rows] == [False] * 16 + [True] * 8
    assert shell(lake).sql(BOARDS).fetchall() == rows


def test_a_query_that_reads_no_such_column_does_not_open_the_layer(lake, tmp_path):
    opened = Lake.open(lake := shutil.copytree(lake, tmp_path / "lake"))
    for file in opened.state.files_of("positions"):
        Path(opened.locate(file)).write_bytes(b"no table")
    with plymill.connect(lake) as connection:
        for view in ("moves", "method_moves('pawnbook')"):
            assert len(connection.sql(f"SELECT ply FROM {view} WHERE ply < 3").fetchall()) == 12
        with pytest.raises(duckdb.Error, match="damaged"):
            connection.sql(BOARDS).fetchall()


def test_a_reader_and_a_cursor_outlive_their_connection(lake):
    """It runs in a process of its own, since a fault here is a crash."""
    script = """if True:
        import gc, sys, plymill
        query = "SELECT moved_piece, year FROM moves, range(50_000)"
        with plymill.connect(sys.argv[1]) as connection:
            reader = connection.sql(query).to_arrow_reader(100)
        cursor = plymill.connect(sys.argv[1]).cursor()
        gc.collect()
        [(count,)] = cursor.sql("SELECT count(moved_piece) FROM moves").fetchall()
        print(sum(map(len, reader)), count)
    """
    done = subprocess.run([sys.executable, "-c", script, lake], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "1200000 16\n"), done.stderr


def test_the_shell_never_gives_null_for_a_column_that_it_did_not_join(lake):
    connection = shell(lake).execute("CREATE VIEW own AS SELECT moved_piece AS kind FROM moves")
    assert connection.sql("SELECT count(ply) FROM moves").fetchall() == [(24,)]
    hidden = "SELECT count(kind) FROM own"
    assert connection.sql(f"{hidden} WHERE kind <> 'board_before'").fetchall() == [(16,)]
    with pytest.raises(duckdb.Error, match="SET VARIABLE join_layers"):
        connection.sql(hidden).fetchall()
    assert connection.execute("SET VARIABLE join_layers = true").sql(hidden).fetchall() == [(16,)]


@pytest.mark.parametrize(
    ("query", "warns"),
    [
        ("SELECT count(Moved_Piece) FROM method_moves('mq')", True),
        ("CREATE VIEW own AS SELECT board_before FROM moves", True),
        ("FROM moves", False),
        ("SELECT 1 AS moved_piece", False),
    ],
)
def test_sql_names_the_command_that_adds_the_layer(lake, caplog, query, warns):
    with query_rows(query, lake=lake):
        assert ("`plymill grade --positions`" in caplog.text) == warns


def test_estimate_leaves_out_the_games_without_the_layer(lake):
    results = plymill.estimate(lake, "captured_piece IS NOT NULL", of="moves")
    [figure] = results.tables["estimate"].to_pylist()
    assert figure["n"] == 16
    assert "covers only 4 of these 6 games" in results.caveats[0]
    with pytest.raises(UsageError, match=r"none of these 6 games.*plymill grade --causes"):
        plymill.estimate(lake, "cp_loss", of="moves", by="cause")
