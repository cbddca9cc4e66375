"""An export holds nothing about the games and players that were not chosen."""

import pytest

import plymill
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.verification import verify
from tests.harness.dumps import dump, files_with, game, globbed
from tests.harness.inline import grade_embedded

pytestmark = pytest.mark.slow

ILLEGAL = "1. e5 { [%eval 0] }"
NAMES = ("Alice", "Bobby", "Carol")


def games_of(name):
    first = 10 * NAMES.index(name)
    return [game(first, White=name), game(first + 1, White=name, moves=ILLEGAL)]


def test_an_export_of_one_player_names_no_other(tmp_path):
    alice, bobby, carol = (dump(tmp_path / f"{name}.pgn", games_of(name)) for name in NAMES)
    lake, out = tmp_path / "lake", tmp_path / "out"
    both = grade_embedded([alice, bobby], lake, players=["alice", "Bobby"]).run
    grade_embedded(carol, lake, players=["Carol"])
    plymill.export(lake, out, players="Alice")
    assert files_with(out, "bobby") == files_with(out, "carol") == []
    [run] = Lake.open(out).state.known_runs.values()
    assert (run.id, run.dumps[0].name) == (both, "Alice.pgn")
    assert "alice" in run.selection.filters.players
    assert verify(Lake.open(out)).problems == ()


def test_an_export_of_a_run_has_no_rejects_of_other_runs(tmp_path):
    everyone = dump(tmp_path / "all.pgn", [text for name in NAMES[:2] for text in games_of(name)])
    lake, own = tmp_path / "lake", dump(tmp_path / "own.pgn", games_of("Carol"))
    alice = grade_embedded(everyone, lake, players=["Alice"]).run
    carol = grade_embedded(own, lake, players=["Carol"]).run
    unfiltered = grade_embedded(everyone, lake).run
    for run, rejects in ((alice, 0), (carol, 1), (unfiltered, 2)):
        plymill.export(lake, tmp_path / run, run=run)
        assert len(globbed(tmp_path / run, "rejects")) == rejects
    assert files_with(tmp_path / alice, "bobby") == []


def test_a_run_that_the_weights_need_stays_without_its_names(tmp_path):
    lake, out = tmp_path / "lake", tmp_path / "out"
    grade_embedded(dump(tmp_path / "a.pgn", range(60)), lake, sample=0.5)
    grade_embedded(dump(tmp_path / "b.pgn", range(100, 120)), lake)
    bullet = [game(n, White="Carol", TimeControl="60+0") for n in range(200, 204)]
    grade_embedded(dump(tmp_path / "carol.pgn", bullet), lake, players=["Carol"], sample_games=2)
    plymill.export(lake, out, speeds="blitz")
    original = plymill.estimate(lake, "acpl", speeds="blitz")
    assert original.provenance["weighted"]
    assert plymill.estimate(out, "acpl").tables == original.tables
    assert files_with(out, "carol") == []
