"""Workers that stop seeing the coordinator's lake during a run."""

import pytest

from tests.cluster.runs import GAMES, assert_undisturbed, finish, grade, patched

# A link stands in for a mount, which needs root. So the worker must not resolve it at its start.
KEEPS_LINKS = patched("import pathlib; pathlib.Path.resolve = pathlib.Path.absolute")


@pytest.fixture
def mount(cluster):
    """The worker's path to the lake. Removing it is like losing a network mount."""
    path = cluster.folder / "mount"
    path.symlink_to(cluster.lake)
    return path


def test_worker_declines_until_its_lake_is_back(cluster, stall, mount, clean_rows):
    worker = stall.worker(cluster, "--lake", mount, program=KEEPS_LINKS)
    run = grade(cluster)
    stall.reached()
    mount.unlink()
    run.await_log("waiting for a worker")
    run.await_log(f"not alive in the worker's lake, {mount}")
    assert f"not alive in the worker's lake, {mount}" in worker.log
    assert worker.log.count("handed back") <= 3
    mount.symlink_to(cluster.lake)
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert "A task failed" not in run.log


def test_worker_that_sees_the_run_but_not_its_tasks_uses_up_attempts(cluster):
    cluster.environment["PLYMILL_HEARTBEAT_SECONDS"] = "0.25"  # shortens a failing worker's pauses
    blind = "import plymill.pipeline.lake.staging as s; s.StagingArea.task = lambda *_: None"
    cluster.worker(program=patched(blind))
    summary = finish(grade(cluster, "--shard-games", GAMES), expect=1)
    assert summary["pending"] == GAMES
    assert f"not in the worker's lake, {cluster.lake}" in summary["problems"][0]
