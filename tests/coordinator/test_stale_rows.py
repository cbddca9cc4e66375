"""Whatever is derived from a game belongs to one copy of it, and goes when that copy goes."""

import functools
from unittest import mock

import pytest

import plymill
from plymill.pipeline.coordinator.sinks import layer as layer_sink
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.pipeline.maintenance.verification import verify
from plymill.pipeline.sampling import listed_games
from tests.harness.dumps import dump, game, movetext
from tests.harness.inline import grade_embedded
from tests.harness.older import downgrade

pytestmark = pytest.mark.slow

STUB, WHOLE = (game(1, moves=movetext(1, plies)) for plies in (4, 12))
LAYERS = {"positions": "positions", "lines": "errors"}  # each with a view of it


@pytest.fixture(scope="module", autouse=True)
def short_search_for_lines():
    with mock.patch("plymill.workers.passes.lines._EMBEDDED_NODES", 2000):
        yield


def add_layer(lake, kind):
    """Returns the number of games that it covered."""
    [layer] = plymill.grade(None, lake, jobs=1, **{kind: True}).layers
    return layer.games


def rows(lake, view):
    with plymill.connect(lake) as connection:
        return connection.sql(f"FROM {view} ORDER BY ALL").fetchall()


def problems(lake):
    return verify(Lake.open(lake)).problems


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    grade_embedded(dump(folder / "a.pgn", [WHOLE, 2]), folder / "lake")
    for kind in LAYERS:
        add_layer(folder / "lake", kind)
    return folder / "lake"


@pytest.fixture
def lake(tmp_path):
    grade_embedded(dump(tmp_path / "stub.pgn", [STUB, 2]), tmp_path / "lake")
    return tmp_path / "lake"


def replace_stub(lake):
    assert grade_embedded(dump(lake.parent / "whole.pgn", [WHOLE]), lake).replaced == 1


@pytest.mark.parametrize("kind", LAYERS)
def test_a_game_that_is_replaced_while_its_layer_is_made_is_done_again(
    lake, clean, kind, monkeypatch
):
    layer_change, pending = layer_sink.layer_change, [lake]

    def overtaken(*arguments):
        if pending:
            replace_stub(pending.pop())
        return layer_change(*arguments)

    monkeypatch.setattr(layer_sink, "layer_change", overtaken)
    assert add_layer(lake, kind) == 2
    assert rows(lake, LAYERS[kind]) == rows(clean, LAYERS[kind])
    assert problems(lake) == ()


def misfile(lake, kind):
    """Leave the stub's rows under the whole game, as releases before format 3 could."""
    add_layer(lake, kind)
    opened = Lake.open(lake)
    [part] = opened.state.parts()
    of_stub = {
        file: [row for row in opened.read(file).to_pylist() if row["game_id"] == "g0000001"]
        for file in part.layers
        if file.table != "player_games"
    }
    tables = {file: opened.read(file).slice(0, len(found)) for file, found in of_stub.items()}
    replace_stub(lake)
    opened.refresh()
    [new] = [part for part in opened.state.parts() if len(part.layers) == 1]
    change = Change()
    add = functools.partial(change.add, analysis="embedded", month="2024-03", part=new.id)
    for file, table in tables.items():
        add(file.table, table, scope=file.scope)
    opened.commit(lambda _: change)
    downgrade(lake)


@pytest.mark.parametrize("kind", LAYERS)
@pytest.mark.parametrize("first", ["nothing", "compact", "drop_damaged"])
def test_stale_rows_of_an_earlier_release_are_found_and_made_again(lake, clean, kind, first):
    misfile(lake, kind)
    if first == "compact":
        compact(Lake.open(lake))
    [problem] = problems(lake)
    assert f"earlier copy of 1 games. `plymill grade --{kind}`" in problem
    if first == "drop_damaged":
        assert verify(Lake.open(lake), drop_damaged=True).problems == ()
    assert add_layer(lake, kind) == 1
    assert rows(lake, LAYERS[kind]) == rows(clean, LAYERS[kind])
    assert problems(lake) == ()


@pytest.mark.parametrize(
    ("detail", "covered_again"), [("[%eval #-1]", 1), ("[%clk 0:01:00]", 0)], ids=["mate", "clock"]
)
def test_a_copy_with_more_details_keeps_its_layers_only_if_they_still_hold(
    tmp_path, detail, covered_again
):
    moves = "1. f3 {{ [%eval -0.5] }} e5 {{ [%eval -0.6] }} 2. g4 {{ {} }}"
    lake, fuller = (
        tmp_path / "lake",
        dump(tmp_path / "b.pgn", [game(1, moves=moves.format(detail))]),
    )
    grade_embedded(dump(tmp_path / "a.pgn", [game(1, moves=moves.format(""))]), lake)
    add_layer(lake, "positions")
    grade_embedded(fuller, lake)
    assert problems(lake) == ()
    assert add_layer(lake, "positions") == covered_again
    grade_embedded(fuller, tmp_path / "clean")
    add_layer(tmp_path / "clean", "positions")
    assert rows(lake, "positions") == rows(tmp_path / "clean", "positions")


def test_a_sample_of_a_run_follows_a_replaced_game(lake):
    [source] = Lake.open(lake).state.runs
    again = functools.partial(
        plymill.grade, None, lake, from_run=source, sample_games=2, nodes=100, jobs=1
    )
    again()
    replace_stub(lake)
    [problem] = problems(lake)
    assert "has 1 games of which embedded now has a fuller copy" in problem
    assert again().replaced == 1
    assert rows(lake, "(SELECT DISTINCT ply_count FROM games)") == [(12,)]
    assert problems(lake) == ()


def test_a_run_from_a_run_goes_on_through_a_compaction(tmp_path, monkeypatch):
    lake = tmp_path / "lake"
    runs = [grade_embedded(dump(tmp_path / f"{n}.pgn", [n, n + 5]), lake).run for n in range(3)]
    render_sql, calls = listed_games.render_sql, []

    def compacting(path, **values):
        calls.append(path)
        if len(calls) == 3:  # one part has been read, and the games of the second
            assert compact(Lake.open(lake)).files_after == 6
        return render_sql(path, **values)

    monkeypatch.setattr(listed_games, "render_sql", compacting)
    summary = plymill.grade(None, lake, from_run=runs, nodes=100, jobs=1)
    assert len(calls) > 3
    assert (summary.state, summary.seen, summary.graded) == ("complete", 6, 6)
