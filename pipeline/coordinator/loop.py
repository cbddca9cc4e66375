"""The coordinator's one loop. It owns the lease, dispatch, pace, retries and stopping.

    source -> backlog -> workers -> results -> (merged by a worker) -> sink

`_Loop.work` is the path of every game, `_commit_is_due` says when a commit happens, and the ledger
counts the games.
"""

import logging
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.background import Background
from plymill.pipeline.coordinator.backlog import Backlog
from plymill.pipeline.coordinator.dispatcher import MAX_ATTEMPTS, Dispatcher, OpenExecutor, OpenTask
from plymill.pipeline.coordinator.ledger import BATCH_NUMBER, Ledger
from plymill.pipeline.coordinator.pace import Pace
from plymill.pipeline.coordinator.recovery import recover
from plymill.pipeline.coordinator.sinks.sink import ShardResults, Sink, Standing
from plymill.pipeline.coordinator.sources.source import Batch, Source
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import LeaseKeeper, OutdatedError, TaskFile
from plymill.pipeline.pgn.rejects import reject_rows
from plymill.schemas.records import RunState, Tally
from plymill.schemas.tables import CANDIDATES
from plymill.schemas.tasks import Progress

# How long idle workers wait for the source to fill a shard before they get a smaller one.
SHORT_SHARD_WAIT_SECONDS = 2.0
# Shards for each slot in the backlog: enough to see the source's end in time to even them out.
_SHARDS_AHEAD = 4
# What the coordinator keeps of a game that is with a worker.
_TRACKED = {*CANDIDATES.names, BATCH_NUMBER, "weight", "source_weight", "rank"} - {"text"}

AnySource = TypeVar("AnySource", bound=Source[Any])
AnySink = TypeVar("AnySink", bound=Sink)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Controls:
    open_executor: OpenExecutor
    pace: Pace
    should_stop: Callable[[], bool]
    on_progress: Callable[[Progress], None]


@dataclass(frozen=True)
class LoopResult(Generic[AnySource, AnySink]):
    source: AnySource
    sink: AnySink
    standing: Standing


def coordinate(
    lake: Lake, connect: Callable[[], tuple[AnySource, AnySink]], controls: Controls
) -> LoopResult[AnySource, AnySink]:
    """Take a source's games to a sink, through tasks that are staged in `lake`.

    `connect` makes the two from the lake as it is. It is called again if something that they
    relied on has gone, such as staged results or files of the lake.
    """
    while True:
        recover(lake)
        source, sink = connect()
        try:
            with closing(source):
                return LoopResult(source, sink, _attempt(lake, source, sink, controls))
        except OutdatedError as error:
            if not source.can_start_again:
                raise PlymillError(f"{error} Run the same command again.") from None
            log.warning("%s Resuming from what the lake has.", error)


def _attempt(lake: Lake, source: Source[Any], sink: Sink, controls: Controls) -> Standing:
    if source.is_empty:
        return Standing("complete", source.tally_at_start)
    lake.require_safe_store()
    with (
        LeaseKeeper(lake.store, sink.describe(Tally()), controls.on_progress) as lease,
        closing(Dispatcher(lease.area, controls.open_executor)) as dispatcher,
    ):
        standing = _Loop(source, sink, dispatcher, controls.pace).work(lease, controls.should_stop)
    recover(lake)  # results that came after the dispatcher had closed
    return standing


class _Loop:
    def __init__(self, source: Source[Any], sink: Sink, dispatcher: Dispatcher, pace: Pace) -> None:
        self._source, self._sink, self._dispatcher, self._pace = source, sink, dispatcher, pace
        self._ledger = Ledger[Any](source.tally_at_start)
        self._problems: list[str] = []
        self._is_reading = True
        self._last_shard_sent = 0.0
        # A game that needs a worker moves through these in turn.
        self._backlog = Backlog()  # waiting for a shard
        self._collecting = ShardResults()  # done, and waiting for enough others to fill a part
        self._merging: dict[OpenTask, ShardResults] = {}
        self._ready: list[ShardResults] = []  # waiting for the commit
        # Games that were rejected or whose shard failed. Other copies may be tried after a commit.
        self._unstored_ids: list[str] = []

    def work(self, lease: LeaseKeeper, should_stop: Callable[[], bool]) -> Standing:
        """Work until done, stopped or unable to go on, and in each case commit what is finished."""
        dispatcher, reason_to_give_up = self._dispatcher, None
        with closing(Background(self._source.batches(dispatcher), dispatcher.wake)) as batches:
            while self._pace.seconds_left > 0 and not should_stop():
                if reason_to_give_up := dispatcher.reason_to_give_up():
                    break
                self._collect_results()
                self._read(batches)
                self._send_shards()
                if self._collecting and (
                    self._pace.commit_timer_has_expired() or self._workers_wait()
                ):
                    self._close_results()
                lease.announce(self._progress())
                if not self._has_work():
                    break
                if self._commit_is_due():
                    self._commit("running")
                else:
                    dispatcher.wait()
        return self._finish(reason_to_give_up)

    def _read(self, batches: Background[Batch[Any]]) -> None:
        slots = self._dispatcher.slots
        wanted = _SHARDS_AHEAD * slots * self._pace.shard_games(slots)
        if not (self._is_reading and self._backlog.is_short_of(wanted)):
            return
        if not (batch := batches.take()):
            return
        self._source.note_read(batch)
        self._sink.add_rejects(batch.rejects)
        self._admit(self._ledger.open(batch))
        self._is_reading = not batch.is_last
        if batch.is_last and (games := self._sink.held_back()):
            self._backlog.add(games)
        for problem in batch.problems:
            self._report(problem)

    def _admit(self, games: pa.Table | None) -> None:
        """Count the games that the lake has or refuses, and put the others in the backlog."""
        if games:
            checked = self._sink.check(games)
            self._ledger.count_found(checked.found)
            if checked.deleted:
                self._ledger.count_deleted(checked.deleted)
            self._reject(checked.refused, checked.rejects)
            self._backlog.add(checked.new)

    def _reject(self, games: pa.Table, rejects: pa.Table) -> None:
        self._ledger.count_rejected(games, rejects["reason"].to_pylist())
        self._sink.add_rejects(rejects)

    def _send_shards(self) -> None:
        dispatcher = self._dispatcher
        while self._backlog and dispatcher.has_room:
            left = None if self._is_reading else len(self._backlog)
            size = self._pace.shard_games(dispatcher.slots, left)
            if self._is_reading and self._backlog.is_short_of(size):
                waited = time.monotonic() - self._last_shard_sent > SHORT_SHARD_WAIT_SECONDS
                if not (waited and dispatcher.has_idle_slot):
                    return
            shard = self._backlog.cut(size)
            tables = self._sink.task_tables(shard.drop_columns(BATCH_NUMBER))
            tracked = shard.select([name for name in shard.column_names if name in _TRACKED])
            dispatcher.submit(self._sink.task, tables, tracked)
            self._last_shard_sent = time.monotonic()

    def _collect_results(self) -> None:
        for task in self._dispatcher.finished():
            error = task.result.exception()
            if task.games is None:
                self._collect_merge(task)
            elif error:
                self._unstored_ids += task.games["game_id"].to_pylist()
                self._report(_failed_shard(task.games, error))
            else:
                self._collect_shard(task.ref.id, task.games, task.result.result())

    def _collect_shard(self, task_id: str, games: pa.Table, result: TaskFile) -> None:
        self._pace.record(len(games), result.stats())
        if rejects := self._sink.read_result(result, len(games)):
            refused = games.take(pc.index_in(rejects["game_id"], value_set=games["game_id"]))
            self._reject(refused, rejects)
            self._unstored_ids += refused["game_id"].to_pylist()
            # One at a time, each copy of a refused game would cost a task and a commit.
            if copies := self._backlog.take_identical(refused):
                like = rejects.take(pc.index_in(copies["game_id"], value_set=rejects["game_id"]))
                reasons, details = like["reason"].to_pylist(), like["detail"].to_pylist()
                self._reject(copies, reject_rows(copies, reasons, details))
            games = games.filter(pc.invert(pc.is_in(games["game_id"], rejects["game_id"])))
        self._collecting.add(task_id, games, result.stats().size)
        if self._collecting.is_full:
            self._close_results()

    def _close_results(self) -> None:
        results, self._collecting = self._collecting, ShardResults()
        self._pace.restart_commit_timer()
        merge = self._sink.merge_task(results)
        if merge and not self._dispatcher.is_closed:
            self._merging[self._dispatcher.submit(merge, {})] = results
        else:
            self._ready.append(results)

    def _collect_merge(self, task: OpenTask) -> None:
        results = self._merging.pop(task)
        if not task.result.exception():  # otherwise the sink merges them at the commit
            results.merged = task.result.result()
            self._pace.add_cost(results.merged.stats())
            self._dispatcher.discard([task.ref.id])
        self._ready.append(results)

    def _commit_is_due(self) -> bool:
        """Besides these commits, `_finish` always makes a last one.

        Results are collected until they fill a part, the commit timer expires or workers wait for
        them. `_close_results` then has a worker merge them, after which they are `_ready`.
        """
        if self._ready or self._sink.is_full:
            return True
        if self._unstored_ids and self._workers_wait():
            return True
        # With no results, a commit still moves the resume point past games that needed no worker.
        return self._ledger.has_changed and self._pace.commit_timer_has_expired()

    def _commit(self, state: RunState) -> None:
        # One set of results at a time, since two might replace games of the same older part.
        results = self._ready.pop(0) if self._ready else ShardResults()
        freed_ids, self._unstored_ids = self._unstored_ids, []
        if results:
            self._ledger.count_stored(results.games)
            freed_ids += results.games["game_id"].to_pylist()
        for batch, outcomes in self._ledger.close_finished():
            self._source.note_done(batch, outcomes)
        tally = self._sink.commit(results, self._dispatcher.area, self._standing(state))
        self._ledger.note_commit(tally)
        self._pace.restart_commit_timer()
        self._dispatcher.discard(results.task_ids)
        if not self._dispatcher.is_closed:
            self._admit(self._backlog.release(freed_ids))

    def _finish(self, reason_to_give_up: str | None) -> Standing:
        self._dispatcher.close()
        self._collect_results()
        has_games_left = self._has_games_left()
        if self._collecting:
            self._close_results()
        self._ready += self._merging.values()
        while len(self._ready) > 1:
            self._commit("running")
        state: RunState
        if not has_games_left:
            state = "incomplete" if self._problems else "complete"
        elif reason_to_give_up:
            self._problems.append(reason_to_give_up)
            state = "failed"
        else:
            state = "stopped"
        self._commit(state)
        return self._standing(state)

    def _workers_wait(self) -> bool:
        """Whether workers have nothing to do until the next commit.

        That is so at the end, and when the backlog holds only further copies of uncommitted games.
        """
        if self._backlog or self._dispatcher.open_shards:
            return False
        return not (self._is_reading and self._backlog.is_short_of(1))

    def _has_work(self) -> bool:
        return self._has_games_left() or bool(self._merging)

    def _has_games_left(self) -> bool:
        unsent = self._is_reading or self._backlog or self._backlog.holds_copies
        return bool(unsent or self._dispatcher.open_shards)

    def _standing(self, state: RunState) -> Standing:
        return Standing(state, self._ledger.tally, tuple(self._problems))

    def _progress(self) -> Progress:
        if scan := self._source.scan_so_far:
            tally = Tally(scan.seen, scan.selected, filtered=scan.filtered)
            return replace(self._sink.describe(tally), activity="scanning")
        uncommitted = (self._collecting, *self._merging.values(), *self._ready)
        tally = replace(self._ledger.tally, population={})
        tally += Tally(graded=sum(results.game_count for results in uncommitted))
        to_come = self._source.games_to_come(tally.selected)
        return replace(
            self._sink.describe(tally),
            done=self._pace.done,
            remaining=None if to_come is None else tally.pending + to_come,
            games_per_second=self._pace.games_per_second(),
            slots=self._dispatcher.executor.slots,
            problems=tuple(self._problems),
        )

    def _report(self, problem: str) -> None:
        if problem not in self._problems:  # a sample's scan may meet a damaged dump several times
            self._problems.append(problem)
            if self._has_work():  # otherwise the summary follows at once
                log.warning("%s", problem)


def _failed_shard(games: pa.Table, error: BaseException) -> str:
    return (
        f"A shard of {len(games)} games, from {games['game_id'][0]} in {games['dump'][0]}, is left "
        f"pending after {MAX_ATTEMPTS} attempts; the same command tries it again. "
        f"The last failure: {error}"
    )
