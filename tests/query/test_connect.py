"""What a connection sees of a lake, whatever its path and whatever happens to it meanwhile."""

import errno
import logging

import duckdb
import pyarrow as pa
import pytest

import plymill
from plymill import PlymillError, UsageError
from plymill.api.querying import explained_query_errors, export_script, resolve_analysis
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import FolderStore
from plymill.schemas.tables import REJECTS
from tests.harness.dumps import dump
from tests.harness.inline import grade_embedded
from tests.methods.games import add_part, game

GAME = game(-100, 0, -100, start=0)  # White's ACPL is 100
ACPL = "SELECT acpl FROM method_scores('mq') WHERE color = 'white'"


def one(connection, query):
    ((value,),) = connection.sql(query).fetchall()
    return value


@pytest.fixture
def lake(tmp_path):
    return add_part(tmp_path / "lake", [GAME])


def test_the_lakes_path_is_only_a_path(tmp_path):
    add_part(tmp_path / "a1" / "month=1" / "it's é*?", [GAME] * 2)
    lake = add_part(tmp_path / "a[1]" / "month=1" / "it's é*?", [GAME])
    assert plymill.connect(lake).sql("SELECT month FROM games").fetchall() == [("2020-01",)]


def test_files_that_the_log_does_not_name_are_not_read(lake):
    (file,) = (lake / "plies").rglob("*.parquet")
    file.with_name("stray.parquet").write_bytes(file.read_bytes())
    assert one(plymill.connect(lake), "SELECT count(*) FROM plies") == 3


def test_a_connection_stays_at_its_commit_while_a_run_writes(lake):
    connection = plymill.connect(lake)
    add_part(lake, [GAME], first=1)
    assert one(connection.cursor(), "SELECT count(*) FROM games") == 1
    assert one(connection, ACPL) == 100
    assert one(plymill.connect(lake), "SELECT count(*) FROM games") == 2


@pytest.mark.parametrize("view", ["plies", "moves", "player_games"])
def test_a_connection_that_a_compaction_overtook_says_to_reconnect(lake, view):
    connection = plymill.connect(lake)
    assert one(connection, "SELECT count(*) FROM plies") == 3
    Lake.open(lake).commit(lambda state: Change(removed=list(state.files.values())))
    add_part(lake, [GAME])
    with pytest.raises(duckdb.Error, match="Reconnect"):
        connection.sql(f"SELECT count(*) FROM {view}").fetchall()


def test_a_lost_file_is_an_error_with_a_cure(lake):
    next((lake / "plies").rglob("*.parquet")).unlink()
    with pytest.raises(PlymillError, match="plymill verify"), explained_query_errors():
        plymill.connect(lake).sql("FROM plies").fetchall()


def test_scores_are_computed_once_and_only_for_new_parts(lake):
    def stored():
        return {file.path for file in Lake.open(lake).state.files_of("method_scores")}

    connection = plymill.connect(lake)
    assert stored() == set()
    assert one(connection, ACPL) == 100
    first = stored()
    add_part(lake, [GAME], first=1)
    assert plymill.connect(lake).sql(ACPL).fetchall() == [(100,), (100,)]
    assert len(stored()) == 2
    assert first < stored()


def test_small_parts_are_scored_together_and_stored_apart(lake):
    add_part(lake, [GAME] * 2, first=1)
    add_part(lake, [game(-300, start=0)], analysis="other")
    assert plymill.connect(lake).sql(f"{ACPL} ORDER BY 1").fetchall() == [(100,)] * 3 + [(300,)]
    state = Lake.open(lake).state
    assert [[file.rows for file in part.layers] for part in state.parts()] == [[2], [4], [2]]
    assert state.number == 3 + 2


def test_a_read_only_lake_serves_any_method(lake, monkeypatch):
    def refuse(*_, **__):  # file modes would not stop root
        raise OSError(errno.EROFS, "Read-only file system")

    for writer in ("write", "write_new", "create"):
        monkeypatch.setattr(FolderStore, writer, refuse)
    assert one(plymill.connect(lake), ACPL) == 100
    assert Lake.open(lake).state.number == 1
    with pytest.raises(PlymillError, match="right to write"):
        export_script(lake)


def test_analyses_are_never_pooled_silently(lake, caplog):
    assert resolve_analysis(lake) == "test"
    add_part(lake, [game(-300, start=0)], analysis="other-engine")
    with caplog.at_level(logging.WARNING):
        assert one(plymill.connect(lake, "other"), "SELECT cp_loss FROM moves") == 300
        assert not caplog.text
        both = plymill.connect(lake)
        assert "--analysis" in caplog.text
    losses = "SELECT analysis, sum(cp_loss) FROM moves GROUP BY ALL ORDER BY ALL"
    assert both.sql(losses).fetchall() == [("other-engine", 300), ("test", 300)]
    with pytest.raises(UsageError, match="--analysis or --run: test, other-engine"):
        resolve_analysis(lake)


def test_rejects_show_the_newest_refusal_of_games_that_are_still_out(tmp_path):
    lake = add_part(tmp_path, [game(0, dump_id="d", byte_offset=0)])
    refusals = [(0, 1, "since_graded"), (50, 1, "old"), (50, 2, "new"), (50, 2, "new")]
    rows = [
        {"analysis": "test", "dump_id": "d", "byte_offset": at, "reader_version": v, "reason": why}
        for at, v, why in refusals
    ]
    change = Change()
    change.add("rejects", pa.Table.from_pylist(rows, REJECTS), analysis="test", month="unknown")
    Lake.open(lake).commit(lambda _: change)
    assert one(plymill.connect(lake), "SELECT reason FROM rejects") == "new"


def test_resources_are_settable_and_nothing_is_downloaded(lake, tmp_path):
    connection = plymill.connect(lake, memory_limit="256MiB", temp_directory=tmp_path / "spill")
    assert one(connection, "SELECT current_setting('memory_limit')") == "256.0 MiB"
    assert one(connection, "SELECT current_setting('temp_directory')").startswith(str(tmp_path))
    assert one(connection, "SELECT current_setting('autoinstall_known_extensions')") is False
    with pytest.raises(UsageError, match="like 2GB"):
        plymill.connect(lake, memory_limit="plenty")


def test_rejects_of_a_dump_go_once_a_newer_reader_has_read_all_of_it(tmp_path):
    grade_embedded(dump(tmp_path / "a.pgn", [1]), lake := tmp_path / "lake")
    [run] = Lake.open(lake).state.runs.values()
    where = {"analysis": "embedded", "byte_offset": 7, "reader_version": 1}
    rows = [where | {"dump_id": name, "reason": name} for name in (run.dumps[0].id, "unread")]
    change = Change()
    change.add("rejects", pa.Table.from_pylist(rows, REJECTS), analysis="embedded", month="unknown")
    Lake.open(lake).commit(lambda _: change)
    assert one(plymill.connect(lake), "SELECT reason FROM rejects") == "unread"
