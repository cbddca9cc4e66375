"""`moves` reads stored columns: what they hold, what a query then costs, and older parts."""

import datetime
import json
import re
import shutil
import signal
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

import plymill
from plymill.api.querying import export_script
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.verification import verify
from plymill.pipeline.upgrade import parts as upgrade
from tests.harness.commands import PLYMILL
from tests.harness.dumps import dump, game, movetext
from tests.harness.inline import grade_embedded
from tests.harness.loopback import Background
from tests.harness.older import downgrade

RELEASED = Path(__file__).parent.parent / "release"
VIEWS = ("plies", "moves", "player_games", "method_moves('gchess')", "method_moves('mq')")
CLOCKED = game(
    1,
    ECO="C20",
    TimeControl="60+2",
    moves="1. e4 { [%eval 0.3] [%clk 0:01:00] } e5 { [%eval 1.0] [%clk 0:01:00] } "
    "2. Qh5 { [%eval -0.5] [%clk 0:00:55.5] } Nc6 { [%eval -0.5] [%clk 0:00:41] }",
)
SET_UP = game(
    2, FEN="4k3/8/8/8/8/8/4P3/4K3 b - - 0 41", moves="Kd8 { [%eval 5] } e4 { [%eval #9] } Kd7"
)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("moves")
    grade_embedded(dump(folder / "a.pgn", [CLOCKED, SET_UP]), folder / "lake")
    return folder / "lake"


def ask(lake, query):
    with plymill.connect(lake) as connection:
        return connection.sql(query).fetchall()


def answers(lake):
    with plymill.connect(lake) as connection:
        return [connection.sql(f"FROM {view} ORDER BY ALL").fetchall() for view in VIEWS]


def test_a_move_has_its_number_its_clock_and_the_opponents_last_loss(lake):
    columns = "move_number, clock_before_seconds, seconds_spent, opponent_cp_loss, game_date"
    day = datetime.date(2024, 3, 5)
    assert ask(lake, f"SELECT {columns} FROM moves ORDER BY game_id, ply") == [
        (1, None, None, None, day),
        (1, None, None, 0, day),
        (2, 60, 6.5, 70, day),
        (2, 60, 21, 150, day),
        (41, None, None, None, day),
        (42, None, None, None, day),
        (42, None, None, 0, day),
    ]


def test_a_player_game_has_its_eco_code_and_its_extremes_with_mates(lake):
    columns = "game_eco, round(max_win_percent, 1), round(min_win_percent, 1)"
    assert ask(lake, f"SELECT {columns} FROM player_games ORDER BY game_id, color DESC") == [
        ("C20", 59.1, 45.4),
        ("C20", 54.6, 40.9),
        (None, 97.5, 86.3),
        (None, 13.7, 2.5),
    ]


def test_the_files_alone_give_a_moves_loss_and_mover(lake):
    rows = pq.read_table(lake / "plies").slice(0, 4).select(["mover", "cp_loss"]).to_pydict()
    assert rows == {"mover": ["white1", "black1"] * 2, "cp_loss": [0, 70, 150, 0]}


@pytest.mark.parametrize("other", ["games", "player_games", "plies", "positions", "errors"])
def test_no_new_column_makes_a_join_ambiguous(lake, other):
    new = {
        "moves": {"move_number", "clock_before_seconds", "game_date", "opponent_cp_loss"},
        "player_games": {"game_eco", "max_win_percent", "min_win_percent"},
        "plies": {"mover", "cp_loss", "seconds_spent"},
    }
    with plymill.connect(lake) as connection:
        columns = set(connection.sql(f"FROM {other}").columns)
    assert columns & (new["moves"] | new["plies"]) == set()
    assert other == "player_games" or columns & new["player_games"] == set()


def operators(connection, query):
    def walk(node):
        yield node
        for child in node["children"]:
            yield from walk(child)

    [plan] = json.loads(connection.execute(f"EXPLAIN (FORMAT json) {query}").fetchall()[0][1])
    return list(walk(plan))


@pytest.mark.parametrize("in_shell", [False, True])
@pytest.mark.parametrize("view", ["moves", "method_moves('mq')", "method_moves('gchess')"])
def test_a_query_of_moves_is_one_filtered_scan(lake, view, in_shell):
    connection = duckdb.connect() if in_shell else plymill.connect(lake)
    if in_shell:
        connection.execute(export_script(lake))
    # The shell joins the games for some columns, unless an aggregate does without them.
    columns = "avg(win_loss), min(label)" if in_shell else "*"
    plan = operators(connection, f"SELECT {columns} FROM {view} WHERE mover = 'white1'")
    [scan] = (node for node in plan if node["name"] == "READ_PARQUET")
    assert in_shell or {node["name"] for node in plan} == {"PROJECTION", "READ_PARQUET"}
    assert "white1" in str(scan["extra_info"]["Filters"])


@pytest.fixture(params=["lake-1", "lake-2"])
def older(request, tmp_path):
    return shutil.copytree(RELEASED / request.param, tmp_path / "older")


def test_older_parts_answer_alike_before_and_after_their_upgrade(older, tmp_path, cli):
    grade_embedded(dump(tmp_path / "new.pgn", [CLOCKED.replace("g0000001", "g0000901")]), older)
    before, state = answers(older), Lake.open(older).state
    assert "plymill compact" in cli("status", "--lake", older).stdout
    count = sum(part.is_outdated for part in state.parts())
    assert upgrade.upgrade_parts(Lake.open(older)) == count == len(state.parts()) - 1
    assert answers(older) == before
    assert "plymill compact" not in cli("status", "--lake", older).stdout
    assert verify(Lake.open(older)).problems == ()
    kept = {
        file.path for file in state.files.values() if file.table not in ("plies", "player_games")
    }
    assert kept < set(Lake.open(older).state.files)


@pytest.mark.slow
def test_neither_a_query_nor_an_upgrade_scores_a_game_again(tmp_path, monkeypatch):
    lake = shutil.copytree(RELEASED / "lake-2", tmp_path / "lake")
    monkeypatch.setattr("plymill.pipeline.grading.scores.score_batch", None)
    before = ask(lake, "FROM player_games ORDER BY ALL")
    assert compact(Lake.open(lake)).upgraded_parts == 3
    assert ask(lake, "FROM player_games ORDER BY ALL") == before


def test_a_mean_of_older_scores_reads_no_plies(older):
    with plymill.connect(older, "all") as connection:
        plan = operators(connection, "SELECT speed, avg(acpl) FROM player_games GROUP BY speed")
    assert not [node["name"] for node in plan if "JOIN" in node["name"]]


@pytest.mark.slow
def test_a_game_of_an_older_part_can_be_replaced_during_its_upgrade(tmp_path, monkeypatch):
    lake, clean = tmp_path / "lake", tmp_path / "clean"
    stub, whole = (game(1, moves=movetext(1, plies)) for plies in (3, 9))
    grade_embedded(dump(tmp_path / "clean.pgn", [whole, 2]), clean)
    grade_embedded(dump(tmp_path / "a.pgn", [stub, 2]), lake)
    downgrade(lake)
    with_derived, pending = upgrade.with_derived, [dump(tmp_path / "b.pgn", [whole])]

    def overtaken(*arguments):
        if pending:
            grade_embedded(pending.pop(), lake)
        return with_derived(*arguments)

    monkeypatch.setattr(upgrade, "with_derived", overtaken)
    compact(Lake.open(lake))
    assert not any(part.is_outdated for part in Lake.open(lake).state.parts())
    assert answers(lake) == answers(clean)


def test_a_killed_upgrade_loses_nothing_and_goes_on(tmp_path, cli):
    lake = tmp_path / "lake"
    games = [game(n, date=f"2020.{n:02}.01") for n in range(1, 9)]
    grade_embedded(dump(tmp_path / "a.pgn", games), lake)
    expected = answers(lake)
    downgrade(lake)
    # Each part is a commit of its own, and the process dies inside the third.
    script = """if True:
        import os, plymill.pipeline.lake.parts as parts, plymill.pipeline.lake.store as store
        from plymill.cli.main import main
        parts.PART_GAMES, moves, move = 1, [], store.FolderStore.move
        def dying(self, targets):
            moves.append(targets)
            return move(self, targets) if len(moves) < 3 else os.kill(os.getpid(), 9)
        store.FolderStore.move = dying
        main()
    """
    with Background([PLYMILL[0], "-c", script, "compact", "--lake", lake], tmp_path / "log") as run:
        assert run.wait() == -signal.SIGKILL
    assert answers(lake) == expected
    done = cli("compact", "--lake", lake)
    assert re.search(r"Upgrading 5 parts", done.stderr)
    assert answers(lake) == expected
    assert verify(Lake.open(lake)).problems == ()
