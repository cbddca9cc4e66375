"""Grading the games of a run under another analysis, with no dump."""

import pytest

import plymill
from tests.harness.dumps import dump, game, globbed
from tests.harness.inline import grade_embedded
from tests.sampling.test_designs import GAMES, listed, text

AWKWARD = [
    game(
        1,
        TimeControl="60+0",
        moves="1. e4 { [%eval 0.1] [%clk 0:00:30] } e5 { [%eval ?] [%clk 0:00:59.9] }",
    ),
    game(2, date="2016.12.03", moves="1. d4 { [%eval 0.3] [%emt 64.25] } 3. d5 { [%clk 1:02:03] }"),
    game(3, FEN="4k3/8/8/8/8/8/4P3/4K3 b KQkq - 0 9", moves="{ [%eval 4] } Kd8 { [%eval 5] } e4"),
    game(
        4,
        Variant="Chess960",
        FEN="rk5r/pppppppp/8/8/8/8/PPPPPPPP/RK5R w HAha - 0 1",
        moves="O-O { [%eval 0] } O-O-O",
    ),
    '[White "Légal"]\n[Note "x"]\n[Result "0-1"]\n\n1. f3 { [%eval -1] } e5 2. g4 Qh4# 1-0\n\n',
]


@pytest.mark.slow
def test_the_rows_are_those_that_the_dump_gives(tmp_path):
    games, lake = dump(tmp_path / "a.pgn", AWKWARD), tmp_path / "lake"
    plymill.grade(games, tmp_path / "direct", nodes=100, jobs=1)
    source = grade_embedded(games, lake)
    games.unlink()
    summary = plymill.grade(None, lake, from_run=source.run[:5], nodes=100, jobs=1)
    assert (summary.seen, summary.graded) == (5, 5)
    for table in ("games", "plies"):
        rows = [row for row in globbed(lake, table) if row[0] != "embedded"]
        assert rows == globbed(tmp_path / "direct", table)
    assert plymill.grade(None, lake, from_run=source.run, nodes=100, jobs=1).already_in_lake == 5


@pytest.fixture(scope="module")
def banded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("banded")
    summary = grade_embedded(dump(folder / "a.pgn", map(text, GAMES)), folder / "lake", per_band=40)
    return folder / "lake", summary.run


@pytest.mark.slow
def test_a_part_is_drawn_independently_and_keeps_the_weights_of_its_source(banded):
    lake, source = banded
    part = plymill.grade(None, lake, from_run=source, nodes=1, sample=0.25, jobs=1)
    # With the source's own hashes, it would hold nearly all of the source's 92 games.
    assert part.seen == 92
    assert 10 < part.graded + part.already_in_lake < 36
    weights = listed(lake, source)
    assert all(weight == 4 * weights[name] for name, weight in listed(lake, part.run).items())


@pytest.mark.slow
def test_filters_designs_and_a_dry_run_work_as_on_dumps(banded):
    lake, source = banded
    wanted = {"from_run": [source], "nodes": 1, "speeds": "blitz", "per_band": 4, "jobs": 1}
    estimate = plymill.grade(None, lake, dry_run=True, **wanted)
    assert [(each.games, each.taken) for each in estimate.cells] == [(40, 4), (40, 4)]
    part = plymill.grade(None, lake, **wanted)
    assert part.filtered_by_reason == {"not_sampled": 72, "speed": 12}
    assert sum(listed(lake, part.run).values()) == pytest.approx(588)


@pytest.mark.slow
def test_embedded_evals_cannot_come_from_a_run(banded):
    with pytest.raises(plymill.UsageError, match="needs an engine"):
        plymill.grade(None, banded[0], from_run=banded[1], evals="embedded")
