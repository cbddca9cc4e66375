"""Committing the results that dead coordinators left in staging."""

import functools
import logging
from collections.abc import Iterator

import pyarrow as pa

from plymill.pipeline.coordinator.commit import Committer
from plymill.pipeline.coordinator.sinks.sink import MAX_RESULTS
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.layers import layer_change
from plymill.pipeline.lake.parts import FULL_SHARE, share_of_part
from plymill.pipeline.lake.staged_files import discard_abandoned
from plymill.pipeline.lake.staging import StagingArea, TaskFile, staging_areas
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.tasks import GradeTask, LayerTask, Size

_RESULTS_READ_AT_ONCE = 8

log = logging.getLogger(__name__)


def recover(lake: Lake) -> None:
    discard_abandoned(lake)
    for area in staging_areas(lake.store):
        if area.lease() is None:
            for results in _batches(area):
                change = lake.commit(functools.partial(_change, lake, results))
                if games := sum(file.rows for file, _ in change.added if file.table == "games"):
                    log.info("Recovered %d graded games that an interrupted run had staged.", games)
            area.clear()


def _batches(area: StagingArea) -> Iterator[list[TaskFile]]:
    """About enough for one part at a time. Scans and merges are cheap, and are done again."""
    results, size, task_ids = list[TaskFile](), Size(), area.result_ids()
    for first in range(0, len(task_ids), _RESULTS_READ_AT_ONCE):
        some = task_ids[first : first + _RESULTS_READ_AT_ONCE]
        for result in filter(None, area.store.map(area.result, some)):
            if isinstance((stats := result.stats()).task, GradeTask | LayerTask):
                results.append(result)
                # The first release recorded no size, and its files unpack about fivefold.
                size += stats.size if stats.size.bytes else Size(bytes=5 * len(result.content))
            if share_of_part(size) >= FULL_SHARE or len(results) >= MAX_RESULTS:
                yield results
                results, size = [], Size()
    if results:
        yield results


def _change(lake: Lake, results: list[TaskFile], _state: LakeState) -> Change:
    """One coordinator's results all have the same task."""
    task = results[0].stats().task
    if isinstance(task, LayerTask):
        return layer_change(lake, task, [result.tables() for result in results])
    assert isinstance(task, GradeTask)
    change, committer = Change(), Committer(lake, task.analysis)
    committer.add_rejects(change, pa.concat_tables(result.table("rejects") for result in results))
    committer.add_shards(change, results)
    return change
