"""How a worker's task processes start: by fork on Linux, and as new interpreters on macOS."""

import json
import sys

from tests.cluster.runs import assert_undisturbed, finish, grade, patched
from tests.harness.loopback import is_alive

SPAWN = "import billiard; billiard.set_start_method('spawn')"
AS_ON_MACOS = patched(SPAWN)


def test_spawned_task_processes_grade_and_keep_the_log_format(cluster, stall, clean_rows):
    worker = stall.worker(cluster, "--log-format", "json", program=AS_ON_MACOS)
    run = grade(cluster)
    stall.reached().parent().kill()  # its replacement is spawned too
    assert_undisturbed(run, cluster.lake, clean_rows)
    messages = [json.loads(line)["message"] for line in worker.log.splitlines()]
    assert sum(message.endswith(" done.") for message in messages) >= 3


def test_spawned_task_process_hands_its_shard_back_on_sigterm(cluster, stall):
    worker = stall.worker(cluster, program=AS_ON_MACOS)
    grade(cluster)
    engine = stall.reached()
    worker.process.terminate()
    assert worker.wait() == 0
    assert "handed back: the worker is stopping" in worker.log
    assert not is_alive(engine)


def test_celerys_own_worker_command_can_spawn_too(cluster):
    celery = [sys.executable, "-c", f"{SPAWN}; from celery.__main__ import main; main()"]
    cluster.plymill("-A", "plymill", "worker", program=celery, env={"PLYMILL_JOBS": "1"})
    assert finish(grade(cluster, "--limit", 1))["graded"] == 1


def test_worker_is_not_ready_while_its_task_processes_cannot_start(cluster):
    broken = "import os, plymill.workers.tasks as t; t.TaskRunner = lambda _: os._exit(3)"
    worker = cluster.plymill("worker", "--jobs", 1, program=patched(broken))
    worker.await_log("exitcode 3", count=4)
    assert "is ready" not in worker.log
