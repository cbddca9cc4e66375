"""Parts are merged by workers, and bounded by games and bytes as well as plies."""

import pytest

from plymill.pipeline.coordinator import commit
from plymill.pipeline.coordinator.sinks import sink
from plymill.pipeline.lake import index, parts
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.maintenance.compaction import compact
from plymill.schemas.tasks import MergeTask
from plymill.workers.tasks import TaskRunner
from tests.harness.dumps import contents, dump, game, staged
from tests.harness.inline import grade_embedded


@pytest.fixture
def lake(tmp_path):
    return tmp_path / "lake"


@pytest.mark.slow
@pytest.mark.parametrize(("bound", "value"), [("PART_GAMES", 5), ("PART_BYTES", 20_000)])
def test_no_commit_or_compaction_outgrows_a_part(tmp_path, lake, monkeypatch, bound, value):
    games = dump(tmp_path / "a.pgn", [game(n, Annotator="x" * 3500) for n in range(12)])
    monkeypatch.setattr(parts, bound, value)
    monkeypatch.setattr("plymill.pipeline.maintenance.compaction.PART_BYTES", parts.PART_BYTES)
    grade_embedded(games, lake, shard_games=1)
    compact(opened := Lake.open(lake))
    sizes = [part.games.rows for part in opened.state.parts()]
    assert (sum(sizes), max(sizes) <= 5) == (12, True)


@pytest.mark.slow
def test_the_coordinator_merges_nothing_while_workers_can(tmp_path, lake, monkeypatch):
    monkeypatch.delattr(commit.Committer, "add_shards")
    monkeypatch.setattr(sink, "MAX_RESULTS", 2)
    assert grade_embedded(dump(tmp_path / "a.pgn", range(9)), lake, shard_games=2).graded == 9
    assert staged(lake) == []


def test_a_merge_that_keeps_failing_is_done_by_the_coordinator(tmp_path, lake, monkeypatch):
    games, output = dump(tmp_path / "a.pgn", range(4)), TaskRunner._output
    grade_embedded(games, tmp_path / "clean")

    def short_of_memory(self, area, task, given):
        if isinstance(task, MergeTask):
            raise OSError("out of memory")
        return output(self, area, task, given)

    monkeypatch.setattr(TaskRunner, "_output", short_of_memory)
    assert grade_embedded(games, lake, shard_games=2).state == "complete"
    assert contents(lake) == contents(tmp_path / "clean")


@pytest.mark.slow
def test_games_are_found_again_when_the_index_is_smaller_than_the_lake(tmp_path, lake, monkeypatch):
    monkeypatch.setattr(sink, "MAX_RESULTS", 1)
    for name, value in (("BLOCK_IDS", 1), ("MAX_BLOCKS", 2), ("PARALLEL_REQUESTS", 1)):
        monkeypatch.setattr(index, name, value)
    grade_embedded(dump(tmp_path / "a.pgn", range(10)), lake, shard_games=2)
    summary = grade_embedded(dump(tmp_path / "b.pgn", range(12)), lake, shard_games=2)
    assert (summary.graded, summary.already_in_lake) == (2, 10)
