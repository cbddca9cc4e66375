"""Redis losing its keys, freezing, filling up or repeating itself."""

import time

import pytest

from plymill.workers.cluster.heartbeats import live_workers
from tests.cluster.runs import (
    assert_searched_once,
    assert_undisturbed,
    finish,
    grade,
)
from tests.harness.loopback import wait_until


def restart(cluster, run):
    cluster.redis.kill()
    run.await_log("Cannot reach the broker")
    cluster.redis.start()


def flush(cluster, run):
    cluster.redis.client.flushall()


def freeze(cluster, run):
    cluster.redis.process.suspend()
    run.await_log("Cannot reach the broker")
    cluster.redis.process.resume()


def fill(cluster, run):
    cluster.redis.client.config_set("maxmemory", 1)
    run.await_log("is full")
    cluster.redis.client.config_set("maxmemory", 0)


@pytest.mark.parametrize("fault", [restart, flush, freeze, fill])
def test_outage_loses_no_task_and_starts_none_twice(cluster, stall, healthy, clean_rows, fault):
    cluster.environment["PLYMILL_HEARTBEAT_SECONDS"] = "1"
    stall.worker(cluster)
    run = grade(cluster)
    stall.reached()
    cluster.queued()
    fault(cluster, run)
    # Had the stalled shard been sent again, it would come ahead of the third.
    healthy.worker(cluster)
    cluster.await_results(2)
    stall.release()
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert_searched_once(stall, healthy)
    wait_until(lambda: len(live_workers(cluster.url)) == 2, "both workers to be present")


def test_worker_takes_tasks_again_after_redis_restarts(cluster, stall, clean_rows):
    stall.worker(cluster)
    run = grade(cluster)
    stall.reached()
    cluster.redis.kill()
    stall.release()
    cluster.await_results(2)  # the second cannot be reported
    cluster.redis.start()
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert_searched_once(stall)


def test_task_delivered_twice_is_searched_once(cluster, stall, healthy, clean_rows):
    run = grade(cluster)
    queue, (first, second) = cluster.queued(2)
    stall.worker(cluster)
    stall.reached()
    cluster.redis.client.rpush(queue, first, second)  # one is finished, the other running
    healthy.worker(cluster)
    cluster.await_results(2)
    stall.release()
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert_searched_once(stall, healthy)


def test_coordinator_gives_up_on_a_broker_that_stays_away(cluster, stall, clean_rows):
    stall.worker(cluster)
    run = grade(cluster, "--patience", 4)
    stall.reached()
    cluster.redis.kill()
    summary = finish(run, expect=1)
    assert (summary["graded"], summary["pending"]) == (2, 4)
    assert "Cannot reach the broker" in summary["problems"][0]
    cluster.redis.start()
    assert_undisturbed(grade(cluster), cluster.lake, clean_rows)


def test_sigterm_ends_a_worker_while_redis_is_away(cluster):
    worker = cluster.worker()
    cluster.redis.kill()
    time.sleep(3)  # Celery sends an event to its monitors every two seconds
    worker.process.terminate()
    assert worker.wait(60) == 0
