"""Celery's own worker command, and the monitors that read its events."""

import json
import sys
import urllib.request
from contextlib import suppress

import pytest

from tests.cluster.runs import assert_undisturbed, grade
from tests.cluster.test_deployment import services
from tests.harness.loopback import free_port, wait_until

CELERY = [sys.executable, "-m", "celery", "-A", "plymill"]
OPEN_API = {"FLOWER_UNAUTHENTICATED_API": "true"}


def test_celerys_worker_gives_the_local_rows_and_monitors_show_its_tasks(cluster, clean_rows):
    port = free_port()
    flower = [sys.executable, "-m", *services()["flower"]["entrypoint"]]
    cluster.plymill("--address=127.0.0.1", f"--port={port}", program=flower, env=OPEN_API)
    events = cluster.plymill("events", "--dump", program=CELERY, env={"PYTHONUNBUFFERED": "1"})
    worker = cluster.plymill("worker", program=CELERY, env={"PLYMILL_JOBS": "1"})

    def ask_flower(path):
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/{path}") as page:
            return json.load(page)
        return {}

    wait_until(lambda: any(ask_flower("api/workers?status=1").values()), "Flower to see a worker")
    wait_until(lambda: "heartbeat" in events.output, "an event")
    assert_undisturbed(grade(cluster), cluster.lake, clean_rows)

    def succeeded():
        return sorted(task["name"] for task in ask_flower("api/tasks?state=SUCCESS").values())

    wait_until(lambda: "plymill.merge" in succeeded(), "Flower to show the merge")
    assert succeeded().count("plymill.grade") == 3
    wait_until(lambda: events.output.count("task succeeded: plymill.grade") == 3, "task events")
    worker.process.terminate()
    assert worker.wait() == 0


@pytest.mark.parametrize(("name", "value"), [("BROKER", ""), ("LAKE", ""), ("JOBS", "none")])
def test_celerys_worker_names_a_variable_that_is_wrong(cluster, name, value):
    worker = cluster.plymill("worker", program=CELERY, env={f"PLYMILL_{name}": value})
    assert worker.wait() == 2
    assert f"PLYMILL_{name}" in worker.log
