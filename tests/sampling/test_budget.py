"""Grading in random order: what a run lists is always the start of that order."""

import pytest

import plymill
from plymill.pipeline.coordinator.sources import sample
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.verification import verify
from plymill.schemas.tasks import Outcome, TaskNotice
from tests.harness.dumps import dump, globbed
from tests.harness.inline import grade_embedded, shard_ids
from tests.sampling.test_designs import GAMES, cell, listed, lowest, text

RANDOM = {"random_order": True, "shard_games": 10}


@pytest.fixture
def month(tmp_path):
    return dump(tmp_path / "month.pgn", map(text, GAMES))


def stopped_after(shards, *place, **options):
    sent = []
    watch = {"intercept": lambda *_: sent.append(1), "stop": lambda: len(sent) > shards}
    return grade_embedded(*place, **RANDOM, **watch, **options)


@pytest.mark.slow
def test_each_stop_leaves_a_fair_sample_and_the_next_call_carries_on(month, tmp_path):
    lake, sizes = tmp_path / "lake", [0]
    for _ in range(2):
        summary = stopped_after(8, month, lake)
        sizes.append(size := summary.fair_sample)
        assert listed(lake, summary.run) == pytest.approx(
            dict.fromkeys(lowest(GAMES, size), 600 / size)
        )
        assert summary.seen == summary.graded + summary.already_in_lake + summary.pending == 600
    assert sizes[0] < sizes[1] < sizes[2] < 600
    last = grade_embedded(month, lake, random_order=True)
    assert (last.state, set(listed(lake, last.run).values())) == ("complete", {1})
    assert len(globbed(lake, "games")) == 600
    assert verify(Lake.open(lake)).problems == ()


@pytest.mark.slow
def test_games_past_a_pending_one_are_kept_but_not_listed(month, tmp_path):
    lake, [slow] = tmp_path / "lake", lowest(GAMES, 25) - lowest(GAMES, 24)

    def fail_one(area, ref):
        return TaskNotice(ref, Outcome.FAILED, "no") if slow in shard_ids(area, ref) else None

    summary = grade_embedded(month, lake, intercept=fail_one, sample_games=100, **RANDOM)
    size = summary.fair_sample  # up to the shard that has the 25th game
    assert (summary.graded, 15 <= size <= 24) == (90, True)
    assert listed(lake, summary.run) == pytest.approx(
        dict.fromkeys(lowest(GAMES, size), 600 / size)
    )
    assert plymill.calibrate(lake).provenance["games"] == size
    assert grade_embedded(month, lake, sample_games=100, **RANDOM).graded == 10
    assert listed(lake, summary.run) == dict.fromkeys(lowest(GAMES, 100), 6)


@pytest.mark.slow
def test_more_games_than_one_scan_keeps_take_another(month, tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "MIN_ROOM", 50)
    summary = grade_embedded(month, tmp_path / "lake", random_order=True, sample=0.8)
    plain = grade_embedded(month, tmp_path / "lake", sample=0.8)
    assert (summary.state, summary.seen, plain.graded) == ("complete", 600, 0)
    assert listed(tmp_path / "lake", summary.run) == listed(tmp_path / "lake", plain.run)


@pytest.mark.slow
def test_a_banded_sample_is_level_from_the_start(month, tmp_path):
    summary = stopped_after(5, month, tmp_path / "lake", per_band=100)
    cells = [cell(int(game_id[1:])) for game_id in listed(tmp_path / "lake", summary.run)]
    # In the order of their hashes, the cell of twice the size would come twice as fast.
    assert 0.6 < cells.count("blitz/1000") / cells.count("blitz/1400") < 1.5


def test_the_end_of_the_budget_is_no_failure(month, tmp_path, cli):
    flags = ("--lake", tmp_path / "lake", "--nodes", 200_000, "--jobs", 1, "--budget", "1s")
    said = cli("grade", month, *flags).stdout
    assert "stopped" in said
    assert "fair sample" in said or "longer --budget" in said
