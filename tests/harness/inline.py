"""Running the real coordinator and the real tasks inside the test's process, for speed."""

import time

from plymill.pipeline.coordinator.jobs import grade_run
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.ingest.dumps import find_dumps
from plymill.pipeline.ingest.selection.arguments import make_selection
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.analysis import EMBEDDED
from plymill.workers.host import HostSettings
from plymill.workers.tasks import TaskRunner


class InlineExecutor:
    """`intercept(area, ref)` sees each shard first, and may answer it with a report of its own."""

    slots, scan_slots = 1, 0

    def __init__(self, area, intercept):
        self._area, self._intercept, self._waiting = area, intercept, []
        self._runner = TaskRunner(HostSettings(area.store.location))

    def submit(self, task):
        self._waiting.append(task)
        return True

    def poll(self, tasks, timeout):
        if not self._waiting:
            time.sleep(timeout)
            return []
        task = self._waiting.pop(0)
        report = task.games is not None and self._intercept(self._area, task.ref)
        return [report or self._runner.run(task.ref)]

    def close(self):
        self._runner.close()


def shard_ids(area, ref):
    return area.task(ref.id).table("candidates")["game_id"].to_pylist()


def grade_embedded(
    dumps,
    lake,
    *,
    shard_games=100,
    intercept=lambda *_: None,
    stop=lambda: False,
    analysis=EMBEDDED,
    **selection,
):
    dumps = dumps if isinstance(dumps, list) else [dumps]
    return grade_run(
        Lake.open(lake, create=True),
        Request(tuple(find_dumps(dumps)), make_selection(selection), analysis),
        lambda area: InlineExecutor(area, intercept),
        shard_games=shard_games,
        should_stop=stop,
        on_progress=lambda _: None,
    )
