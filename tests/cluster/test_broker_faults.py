"""Redis losing its keys, freezing, filling up or repeating itself."""

import json

import pytest

from plymill.workers.executors.cluster.broker import live_workers
from tests.cluster.runs import assert_undisturbed, finish, grade, tasks_started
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
def test_outage_loses_no_task_and_starts_none_twice(cluster, stall, clean_rows, fault):
    cluster.environment["PLYMILL_HEARTBEAT_SECONDS"] = "1"
    busy = stall.worker(cluster)
    run = grade(cluster)
    stall.reached()
    wait_until(lambda: cluster.redis.client.keys("*:tasks/1"), "the third shard to be queued")
    fault(cluster, run)
    # Had the stalled shard been sent again, it would come ahead of the third.
    idle = cluster.worker()
    idle.await_log(" done.")
    stall.release()
    assert_undisturbed(run, cluster.lake, clean_rows)
    started = tasks_started(busy, idle)
    assert len(started) == len(set(started)) == 3
    assert "came again" not in idle.log
    assert "failed" not in run.log
    wait_until(lambda: len(live_workers(cluster.url)) == 2, "both workers to be present")


def test_worker_takes_tasks_again_after_redis_restarts(cluster, stall, clean_rows):
    worker = stall.worker(cluster)
    run = grade(cluster)
    stall.reached()
    cluster.redis.kill()
    stall.release()
    worker.await_log(" done.", count=2)  # and cannot report it
    cluster.redis.start()
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert len(tasks_started(worker)) == 3


def test_task_delivered_twice_is_searched_once(cluster, stall, clean_rows):
    client = cluster.redis.client
    run = grade(cluster)
    [queue] = wait_until(lambda: client.keys("*:tasks/1"), "a queue")
    wait_until(lambda: client.llen(queue) == 2, "the first two shards")
    first, second = reversed(client.lrange(queue, 0, -1))
    desk = queue.decode().split(":")[2]
    assert json.loads(second)["properties"]["delivery_info"]["routing_key"].count(desk) == 1
    busy = stall.worker(cluster)
    stall.reached()
    client.lpush(queue, first, second)  # one is finished, the other running
    idle = stall.worker(cluster)
    idle.await_log("came again while it is running")
    idle.await_log(" done.")
    stall.release()
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert tasks_started(busy, idle).count(f"{desk}/2") == 1
    assert stall.searches() <= clean_rows["plies"].num_rows + 2 * 6 + 4


def test_coordinator_gives_up_on_a_broker_that_stays_away(cluster, stall, clean_rows):
    stall.worker(cluster)
    run = grade(cluster, "--patience", 5)
    stall.reached()
    cluster.redis.kill()
    summary = finish(run, expect=1)
    assert (summary["graded"], summary["pending"]) == (2, 4)
    assert "Cannot reach the broker" in summary["problems"][0]
    cluster.redis.start()
    assert_undisturbed(grade(cluster), cluster.lake, clean_rows)
