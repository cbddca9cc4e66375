"""A task of a stopping worker ends at once, wherever the signal finds it."""

import sys
import time
from types import SimpleNamespace

from plymill.schemas.tasks import Outcome, TaskNotice, TaskRef
from plymill.workers.cluster.task import PoolTask


def test_a_task_stops_even_if_a_destructor_swallows_the_first_signal(monkeypatch):
    task, ref = PoolTask("worker", SimpleNamespace(heartbeat=3600), None, None), TaskRef("a", "1")
    printed, finished = [], []
    monkeypatch.setattr(sys, "unraisablehook", printed.append)

    class SlowToDestroy:
        def __del__(self):
            task.stopping.value = True
            time.sleep(5)

    def run(_ref):
        SlowToDestroy()
        time.sleep(5)
        finished.append(ref)
        return TaskNotice(ref, Outcome.DONE)

    task._runner = SimpleNamespace(run=run, close=lambda: None)
    notice = task._run_with_heartbeat(ref)
    assert (notice.outcome, notice.detail) == (Outcome.RETURNED, "the worker is stopping")
    assert (printed, finished) == ([], [])
