"""Adding a layer to some of a lake's games."""

import pytest

import plymill
from plymill.cli.summary import summary_text
from plymill.launch.execution import Execution
from tests.harness.dumps import dump, globbed
from tests.harness.inline import InlineExecutor, grade_embedded


@pytest.fixture(autouse=True)
def _inline(monkeypatch):
    def executor(self, needs):
        return lambda area: InlineExecutor(area, lambda *_: None)

    monkeypatch.setattr(Execution, "executor", executor)


def covered_after(lake, **choice):
    plymill.grade(None, lake, positions=True, **choice)
    [folder] = lake.glob("layers/*/layer_games")
    return {int(game_id[1:]) for (game_id,) in globbed(folder, "", "game_id")}


def test_a_run_a_filter_and_a_condition_choose_the_games_together(tmp_path):
    lake = tmp_path / "lake"
    grade_embedded(dump(tmp_path / "a.pgn", range(10)), lake)
    run = grade_embedded(dump(tmp_path / "b.pgn", range(10, 40)), lake).run
    chosen = covered_after(lake, run=run[:6], players="White3", where="white_elo < 1435")
    assert chosen == {10, 17, 24, 31}


@pytest.mark.slow
def test_a_larger_sample_holds_a_smaller_one_and_ignores_the_dumps_sample(tmp_path):
    lake = tmp_path / "lake"
    graded = grade_embedded(dump(tmp_path / "a.pgn", range(800)), lake, sample=0.25).graded
    small = covered_after(lake, sample_games=5)
    assert len(small) == 5
    assert len(covered_after(lake, sample_games=9)) == 9
    assert 0.15 < len(covered_after(lake, sample=0.25)) / graded < 0.35
    assert len(covered_after(lake, sample=0.25, seed=1)) / graded > 0.35


@pytest.mark.parametrize(
    ("choice", "advice"),
    [
        ({"per_band": 2}, "--sample-games"),
        ({"where": "elo > 1"}, 'column "elo" not found'),
        ({"players": "nobody"}, "No game of embedded is chosen"),
    ],
)
def test_a_choice_that_cannot_work_is_explained(tmp_path, choice, advice):
    grade_embedded(dump(tmp_path / "a.pgn", [1]), tmp_path / "lake")
    with pytest.raises(plymill.PlymillError, match=advice):
        plymill.grade(None, tmp_path / "lake", positions=True, **choice)


def test_a_condition_is_not_silently_dropped_beside_a_dump(tmp_path):
    source = dump(tmp_path / "a.pgn", [1])
    with pytest.raises(plymill.UsageError, match="take no DUMP"):
        plymill.grade(source, tmp_path / "lake", evals="embedded", where="white_elo > 1")


@pytest.mark.slow
def test_a_dry_run_counts_and_times_the_games_that_lack_a_layer(tmp_path):
    lake, source = tmp_path / "lake", dump(tmp_path / "a.pgn", range(12))
    grade_embedded(dump(tmp_path / "b.pgn", range(8)), lake)
    covered_after(lake, sample_games=3)
    files = sorted(lake.rglob("*"))
    asked = {"positions": True, "dry_run": True}
    [of_dump] = plymill.grade(source, lake, evals="embedded", **asked).layers
    of_lake = plymill.grade(None, lake, sample_games=5, **asked)
    assert (of_dump.games, of_lake.layers[0].games) == (9, 2)
    assert of_dump.core_hours > 0 < of_lake.layers[0].core_hours
    assert "Positions: up to 2 games, about" in summary_text(of_lake)
    assert sorted(lake.rglob("*")) == files
