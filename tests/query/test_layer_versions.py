"""A view reads one version of a layer, and an outdated version is reported."""

# ruff: noqa: F811

import shutil

import duckdb
import pyarrow as pa
import pytest

import plymill
from plymill.launch.execution import Execution
from plymill.launch.layer_choice import LayerChoice
from plymill.pipeline.coordinator.jobs import add_layer
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.boards import BOARD
from plymill.schemas.layers import LAYER_KINDS
from plymill.schemas.tasks import LayerTask
from tests.harness.dumps import dump
from tests.harness.inline import InlineExecutor, grade_embedded
from tests.maia.lakes import built, query  # noqa: F401
from tests.maia.test_layers import add_inline

pytestmark = pytest.mark.slow

POSITIONS = "FROM positions ORDER BY ALL"


def add_positions(lake, run=None, analysis="embedded"):
    return add_layer(
        Lake.open(lake),
        LayerTask(analysis, LAYER_KINDS["positions"].plain_layer(analysis)),
        run,
        lambda area: InlineExecutor(area, lambda *_: None),
        shard_games=9,
        should_stop=lambda: False,
        on_progress=lambda _: None,
    )


def change_kind(patch, name, **fields):
    """Make the registry look as it would in another release."""
    for field, value in fields.items():
        patch.setitem(vars(LAYER_KINDS[name]), field, value)


def raise_version(patch, name):
    change_kind(patch, name, version=LAYER_KINDS[name].version + 1)


@pytest.fixture
def lake(tmp_path):
    grade_embedded(dump(tmp_path / "first.pgn", [1, 2]), tmp_path / "lake")
    return tmp_path / "lake"


def test_a_new_version_of_positions_replaces_the_rows(lake, monkeypatch, caplog):
    add_positions(lake)
    before = query(lake, POSITIONS)
    raise_version(monkeypatch, "positions")
    assert add_positions(lake).games == 2
    assert query(lake, POSITIONS) == before != []
    assert caplog.messages == []


@pytest.mark.parametrize("kind", ["lines", "maia"])
def test_a_new_version_of_an_error_layer_replaces_the_rows(
    built, stockfish, tmp_path, monkeypatch, caplog, kind
):
    lake = shutil.copytree(built.layered, tmp_path / "lake")
    sql = """SELECT (SELECT count(*) FROM lines), count(*), count(findability) FROM errors"""
    before = query(lake, sql)
    raise_version(monkeypatch, kind)
    assert query(lake, sql) == before and all(before[0])
    assert f"`plymill grade --{kind}`" in caplog.text
    assert add_inline(lake, stockfish, weights=built.weights)[-1].games == 5
    caplog.clear()
    assert query(lake, sql) == before
    assert caplog.messages == []


def test_an_outdated_layer_lacks_only_its_new_columns_until_it_is_upgraded(
    lake, monkeypatch, caplog, cli, tmp_path
):
    kind = LAYER_KINDS["positions"]
    older = pa.schema(field for field in kind.tables["positions"] if field.type != BOARD)
    with monkeypatch.context() as earlier:
        change_kind(earlier, kind.name, version=kind.version - 1, tables={"positions": older})
        add_positions(lake)
    [(plies,)] = query(lake, "SELECT count(*) FROM plies")
    sql = """SELECT count(material), count(material_after), count(board), count(board_before)
        FROM positions JOIN moves USING (analysis, game_id, ply)"""
    caplog.clear()
    assert query(lake, sql) == [(plies, plies, 0, 0)]
    [warning] = caplog.messages
    assert "positions layer of embedded is outdated" in warning
    assert "`plymill grade --positions`" in warning
    with duckdb.connect() as shell:
        shell.execute(cli("views", "--lake", lake).stdout)
        assert shell.sql(sql).fetchall() == [(plies, plies, 0, 0)]

    plymill.grade(None, lake, positions=True, jobs=1)
    caplog.clear()
    assert query(lake, sql) == [(plies,) * 4]
    assert caplog.messages == []


def test_games_that_only_the_older_version_covers_are_reported(lake, tmp_path, monkeypatch, caplog):
    add_positions(lake)
    raise_version(monkeypatch, "positions")
    add_positions(lake, grade_embedded(dump(tmp_path / "second.pgn", [3, 4, 5]), lake).run)
    assert query(lake, "SELECT count(DISTINCT game_id) FROM positions") == [(3,)]
    [warning] = caplog.messages
    assert "made by an earlier version of plymill" in warning
    assert "`plymill grade --positions`" in warning


def test_a_night_names_the_version_as_its_reason_to_stop(lake, monkeypatch):
    add_positions(lake)
    raise_version(monkeypatch, "positions")
    state = Lake.open(lake).state
    plan = LayerChoice(positions=True).plan(state.analyses["embedded"], Execution(), state)
    with pytest.raises(plymill.PlymillError, match=r"earlier version.*grade --positions"):
        plan.pinned(state)


@pytest.mark.parametrize(
    ("kind", "table"),
    [
        ("player_games", "player_games"),
        ("method_scores", "method_scores('mq')"),
        ("book_plies", "plies"),
        ("opening_names", "games"),
    ],
)
def test_a_new_version_of_a_derived_layer_is_computed_by_the_next_query(
    lake, tmp_path, monkeypatch, kind, table
):
    names = tmp_path / "names.tsv"
    names.write_text("eco\tname\tpgn\nB00\tKing's Pawn\t1. e4\n")
    choice = {"book_plies": {"book": names}, "opening_names": {"openings": names}}.get(kind, {})
    sql = f"FROM {table} ORDER BY ALL"
    before = query(lake, sql, **choice)
    raise_version(monkeypatch, kind)
    assert query(lake, sql, **choice) == before != []
    assert len({file.scope for file in Lake.open(lake).state.files_of(kind)}) == 2
