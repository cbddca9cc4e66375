"""Committing the results that dead coordinators left in staging."""

import contextlib
import logging
from collections.abc import Iterator

from plymill.pipeline.coordinator.dispatcher import Result
from plymill.pipeline.coordinator.publisher import Publisher
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import DamagedParcelError, Desk, desks

# About a part's worth of staged Parquet.
BYTES_PER_COMMIT = 12 * 2**20

log = logging.getLogger(__name__)


def recover(lake: Lake) -> None:
    for desk in desks(lake.store):
        if desk.lease() is None:
            for results in _batches(desk):
                _commit(lake, results)
            desk.clear()


def _batches(desk: Desk) -> Iterator[list[Result]]:
    results: list[Result] = []
    size = 0
    for task_id in desk.result_ids():
        with contextlib.suppress(FileNotFoundError, DamagedParcelError):
            results.append(Result(desk, task_id, desk.result(task_id)))
            size += len(results[-1].parcel.content)
        if size >= BYTES_PER_COMMIT:
            yield results
            results, size = [], 0
    if results:
        yield results


def _commit(lake: Lake, results: list[Result]) -> None:
    def prepare(_: object) -> Change:
        change = Change()
        Publisher(lake).add_results(change, results)
        return change

    games = sum(file.rows for file, _ in lake.commit(prepare).added if file.table == "games")
    if games:
        log.info("Recovered %d graded games that an interrupted run had staged.", games)
