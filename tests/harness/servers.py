"""Real Redis servers, workers and coordinators for tests. In a test module:

from tests.harness.servers import cluster  # noqa: F401

def test_it(cluster, cli):
    cluster.worker("--jobs", 2)
    cli("grade", dump, "--lake", cluster.lake, "--broker", cluster.url)
"""

import contextlib
import itertools
import shutil

import pytest

from plymill.workers.cluster.heartbeats import live_workers
from tests.harness.commands import PLYMILL
from tests.harness.loopback import Background, RedisServer, wait_until

# Fast enough to see a death within four seconds, slow enough for a busy machine.
HEARTBEAT = 0.5


class Cluster:
    """Starts processes in `folder`, and kills whatever is left of them on `close`."""

    def __init__(self, folder):
        assert shutil.which("redis-server"), "the tests need redis-server; `make test` installs it"
        self.folder, self.lake = folder, folder / "lake"
        self.environment = {"PLYMILL_HEARTBEAT_SECONDS": str(HEARTBEAT)}
        self.started = []
        self._stack = contextlib.ExitStack()
        self._numbers = itertools.count()
        self.redis = self.another_redis()
        self.url = self.redis.url

    def another_redis(self, *flags):
        return self._stack.enter_context(RedisServer(self.folder, *flags))

    def start(self, command, env=None, **options):
        stem = self.folder / f"process-{next(self._numbers)}"
        process = Background(command, stem, self.environment | (env or {}), **options)
        self.started.append(self._stack.enter_context(process))
        return process

    def plymill(self, *arguments, env=None, program=PLYMILL, **options):
        """A command on this cluster's lake and broker, unless its flags name others."""
        place = {"PLYMILL_LAKE": str(self.lake), "PLYMILL_BROKER": self.url}
        return self.start([*program, *arguments], place | (env or {}), **options)

    def worker(self, *flags, **options):
        """A worker that is ready. It has one slot unless `flags` say otherwise."""
        worker = self.plymill("worker", "--jobs", 1, *flags, **options)

        def is_present():
            assert worker.exit_code is None, worker.log
            return any(f"-{worker.process.pid}-" in each.name for each in live_workers(self.url))

        wait_until(is_present, "the worker to join")
        return worker

    def await_results(self, count):
        """Wait until that many finished tasks are staged."""
        wait_until(
            lambda: len(list(self.lake.glob("staging/**/results/*.zip"))) >= count, "results"
        )

    def queued(self, count=1):
        """Wait until a queue holds that many messages. Returns its key, and them, oldest first."""
        return wait_until(
            lambda: next((q for q in self.redis.queues().items() if len(q[1]) >= count), None),
            "queued tasks",
        )

    def close(self):
        self._stack.close()


@pytest.fixture
def cluster(tmp_path):
    with contextlib.closing(Cluster(tmp_path)) as cluster:
        yield cluster
    for process in cluster.started:
        print(f"--- process {process.process.pid}\n{process.log}")  # shown if the test failed
        assert "Traceback" not in process.log
