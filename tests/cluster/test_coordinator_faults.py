"""Coordinators that die, stop or compete, and a lake that fills its disk."""

import contextlib
import resource
import subprocess
import time

import pytest

from tests.cluster.runs import GAMES, Stall, assert_undisturbed, finish, grade, patched
from tests.harness.loopback import is_alive, wait_until


def test_killed_coordinators_staged_shards_are_not_searched_again(cluster, stall, clean_rows):
    stall.worker(cluster)
    doomed = grade(cluster)
    stall.reached()
    doomed.kill()
    stall.release()
    cluster.await_results(2)
    summary = assert_undisturbed(grade(cluster), cluster.lake, clean_rows)
    assert summary["already_in_lake"] >= 4


def test_stopped_coordinator_withdraws_its_running_shard(cluster, stall):
    stall.worker(cluster)
    run = grade(cluster)
    engine = stall.reached()
    run.process.terminate()
    assert finish(run, expect=1)["state"] == "stopped"
    wait_until(lambda: not is_alive(engine), "the shard to be given up")
    assert cluster.redis.queues() == {}


def test_time_spent_suspended_does_not_count_as_waiting_for_workers(cluster, stall, clean_rows):
    stall.worker(cluster)
    run = grade(cluster, "--patience", 4)
    stall.reached()
    run.process.suspend()
    time.sleep(5)  # its heartbeat expires, so the worker stops serving it
    run.process.resume()
    stall.release()
    assert_undisturbed(run, cluster.lake, clean_rows)


def test_two_coordinators_on_one_lake_store_each_game_once(cluster, stockfish, clean_rows):
    stall = Stall(cluster.folder, stockfish, times=2)
    stall.worker(cluster, "--jobs", 2)
    first = grade(cluster)
    held = stall.reached(1)
    second = grade(cluster, "--shard-games", 3)
    stall.reached(2).kill()
    held.kill()
    summaries = [finish(first), assert_undisturbed(second, cluster.lake, clean_rows)]
    assert sum(summary["graded"] for summary in summaries) == GAMES


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mounting = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk])
    if mounting.returncode:
        pytest.skip("mounting a small tmpfs needs root; the file size limit test stands in")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_full_disk_stops_the_run_and_the_same_command_ends_it(
    cluster, stall, clean_rows, small_disk
):
    cluster.lake = small_disk / "lake"
    stall.worker(cluster)
    # With four attempts at each task, the failing worker's pauses would take most of a minute.
    impatient = "from plymill.pipeline.coordinator import dispatcher; dispatcher.MAX_ATTEMPTS = 1"
    run = grade(cluster, program=patched(impatient))
    stall.reached()
    with contextlib.suppress(OSError):
        (small_disk / "ballast").write_bytes(bytes(4 << 20))
    stall.release()
    assert run.wait() == 1
    assert "No space left on device" in run.log
    (small_disk / "ballast").unlink()
    assert assert_undisturbed(grade(cluster), cluster.lake, clean_rows)["already_in_lake"] >= 2


def test_worker_that_cannot_write_results_loses_no_game(cluster, clean_rows):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    cramped = cluster.worker(preexec_fn=limit_file_size)
    run = grade(cluster)
    run.await_log("File too large")
    cramped.process.terminate()
    cluster.worker()
    assert_undisturbed(run, cluster.lake, clean_rows)
