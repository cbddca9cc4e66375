"""A worker with --exit-when-idle gives its node back when its run is over, and not before."""

import time

import pytest

from tests.cluster.runs import assert_undisturbed, grade, patched
from tests.harness.loopback import is_alive, wait_until

IDLE = ("--exit-when-idle", 2)


def waiting_run(cluster):
    run = grade(cluster)
    run.await_log("No worker is serving")
    return run


def test_it_outlasts_a_long_task_and_an_outage_and_exits_after_its_run(cluster, stall, clean_rows):
    run = waiting_run(cluster)
    worker = stall.worker(cluster, *IDLE)
    stall.reached()
    cluster.redis.kill()
    time.sleep(2 * IDLE[1])
    cluster.redis.start()
    assert "so it exits" not in worker.log
    stall.release()
    family = worker.family()
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert worker.wait(60) == 0
    wait_until(lambda: not any(map(is_alive, family)), "its processes to end")


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_it_exits_when_redis_goes_with_the_coordinator(cluster, stall, ending):
    run = waiting_run(cluster)
    worker = stall.worker(cluster, *IDLE)
    engine = stall.reached()
    cluster.redis.kill()
    getattr(run.process, ending)()
    assert worker.wait(60) == 0
    assert "no run for this worker for 2 s" in worker.log
    wait_until(lambda: not is_alive(engine), "the engine to end")


def test_a_run_that_it_declines_does_not_hold_it(cluster):
    waiting_run(cluster)
    other_release = patched("import plymill.base.version as v; v.VERSION = '0.0.1'")
    worker = cluster.plymill("worker", "--jobs", 1, *IDLE, program=other_release)
    assert worker.wait(60) == 0
    assert "Declining" in worker.log
