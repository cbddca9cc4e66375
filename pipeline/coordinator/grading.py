"""One run, from its dumps to its commits."""

import datetime
import importlib.metadata
import logging
import time
from collections.abc import Callable

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.coordinator.backlog import ID_CONFLICT, Backlog, against_lake, conflict_rows
from plymill.pipeline.coordinator.dispatcher import Result
from plymill.pipeline.coordinator.executor import OpenExecutor
from plymill.pipeline.coordinator.flight import TICK_SECONDS, Flight, open_flight, set_aside_notice
from plymill.pipeline.coordinator.ledger import Ledger
from plymill.pipeline.coordinator.pace import Pace
from plymill.pipeline.coordinator.publisher import Publisher
from plymill.pipeline.coordinator.readahead import DumpEnded, ReadAhead, Scanned
from plymill.pipeline.coordinator.recovery import recover
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.coordinator.settled import Settled
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.plaintext import without_secrets
from plymill.schemas.records import Run, RunState, Tally
from plymill.schemas.summaries import RunSummary
from plymill.schemas.tasks import GradeTask, Progress

# How long idle workers wait for the scan to fill a shard before they get a smaller one.
SHORT_SHARD_WAIT_SECONDS = 2.0
_VERSION = importlib.metadata.version("plymill")

log = logging.getLogger(__name__)


def grade_run(
    lake: Lake,
    request: Request,
    open_executor: OpenExecutor,
    *,
    shard_games: int | None,
    should_stop: Callable[[], bool],
    on_progress: Callable[[Progress], None],
) -> RunSummary:
    """Grade whatever the request selects and the lake lacks. Calling it again resumes."""
    recover(lake)
    run = _Grading(lake, request, Pace(shard_games))
    if run.has_unread_dumps:
        progress = Progress(request.run_id, request.analysis.name)
        with open_flight(lake, progress, open_executor, on_progress) as flight:
            run.drive(flight, should_stop)
    return run.summary()


class _Grading:
    def __init__(self, lake: Lake, request: Request, pace: Pace) -> None:
        self._lake, self._request, self._pace = lake, request, pace
        self._id, self._analysis = request.run_id, request.analysis
        self._starts = request.starting_points(lake.state)
        self._unread = {n: 0.0 for n, start in enumerate(self._starts) if not start.complete}
        self._ledger = Ledger(self._starts)
        self._backlog = Backlog()
        self._settled = Settled(self._id, self._analysis)
        self._publisher = Publisher(lake)
        self._state: RunState = "running" if self._unread else "complete"
        self._problems: list[str] = []
        self._last_cut = 0.0
        self._committed_tally = self._ledger.tally
        self._started = datetime.datetime.now(datetime.UTC)
        self._plies = 0
        self._cpu_seconds = self._engine_cpu_seconds = 0.0

    @property
    def has_unread_dumps(self) -> bool:
        return bool(self._unread)

    @property
    def has_work(self) -> bool:
        return bool(self._unread or self._backlog or self._backlog.holds_copies or self._flight)

    def drive(self, flight: Flight, should_stop: Callable[[], bool]) -> None:
        self._flight, request = flight, self._request
        readahead = ReadAhead(
            request.dumps, self._starts, request.selection, flight.dispatcher, flight.wake
        )
        try:
            self._work(readahead, should_stop)
        finally:
            flight.dispatcher.close()
            readahead.close()
        self._collect()
        if self._state == "running":
            finished: RunState = "incomplete" if self._problems else "complete"
            self._state = "stopped" if self.has_work else finished
        self._commit()

    def summary(self) -> RunSummary:
        tally = self._ledger.tally
        return RunSummary(
            run=self._id,
            analysis=self._analysis.name,
            lake=self._lake.store.location,
            state=self._state,
            seen=tally.seen,
            graded=tally.graded,
            already_in_lake=tally.already_in_lake,
            filtered=sum(tally.filtered.values()),
            rejected=sum(tally.rejected.values()),
            pending=tally.pending,
            filtered_by_reason=tally.filtered,
            rejected_by_reason=tally.rejected,
            problems=tuple(self._problems),
            plies=self._plies,
            seconds=(datetime.datetime.now(datetime.UTC) - self._started).total_seconds(),
            cpu_seconds=self._cpu_seconds,
            engine_cpu_seconds=self._engine_cpu_seconds,
        )

    def _work(self, readahead: ReadAhead, should_stop: Callable[[], bool]) -> None:
        while self.has_work and not should_stop():
            self._flight.wake.clear()
            self._collect()
            if reason := self._flight.reason_to_give_up():
                self._problems.append(without_secrets(reason))
                self._state = "failed"
                return
            self._take_from(readahead)
            self._dispatch()
            self._flight.announce(self._progress())
            if self._should_commit():
                self._commit()
            elif self.has_work:
                self._flight.wake.wait(TICK_SECONDS)

    def _take_from(self, readahead: ReadAhead) -> None:
        # Enough ahead that the end of the scan is seen in time to even out the last shards.
        wanted = 4 * self._flight.slots * self._pace.shard_games(self._flight.slots)
        if not self._backlog.has_room(wanted):
            return
        match readahead.take():
            case Scanned(dump, segment):
                number = self._ledger.open(dump, segment)
                self._unread[dump] = segment.fraction or 0.0
                self._settled.add_rejects(segment.rejects)
                numbers = pa.repeat(number, segment.candidates.num_rows)
                self._admit(segment.candidates.append_column("segment", numbers))
            case DumpEnded(dump, problem):
                del self._unread[dump]
                if problem:
                    self._report(problem)
                else:
                    self._ledger.reach_end(dump)

    def _admit(self, candidates: pa.Table) -> None:
        if not candidates.num_rows:
            return
        games = self._lake.consistently(
            lambda state: against_lake(
                candidates, self._publisher.index, state.files_of("games", self._analysis.name)
            )
        )
        self._ledger.found(games.known["segment"].to_pylist())
        self._settled.add_members(games.known)
        if count := games.conflicting.num_rows:
            self._settled.add_rejects(conflict_rows(games.conflicting))
            self._ledger.rejected(games.conflicting["segment"].to_pylist(), [ID_CONFLICT] * count)
        self._backlog.add(games.new)

    def _dispatch(self) -> None:
        while self._backlog and self._flight.has_room:
            left = None if self._unread else len(self._backlog)
            size = self._pace.shard_games(self._flight.slots, left)
            if self._unread and self._backlog.has_room(size):
                waited = time.monotonic() - self._last_cut > SHORT_SHARD_WAIT_SECONDS
                if not (waited and len(self._flight) < self._flight.slots):
                    return
            shard = self._backlog.cut(size)
            tables = {"candidates": shard.drop_columns("segment")}
            self._flight.send(GradeTask(self._analysis), tables, shard.drop_columns("text"))
            self._last_cut = time.monotonic()

    def _collect(self) -> None:
        """Settle the shards that are back, committing whenever they fill a part."""
        for shard, outcome in self._flight.returns():
            if self._settled.is_full:
                self._commit()
            if isinstance(outcome, Result):
                self._settle(shard, outcome)
            else:
                first = f"{shard['game_id'][0]} in {shard['dump'][0]}"
                self._report(set_aside_notice(shard.num_rows, first, outcome))
            self._settled.claims += shard["game_id"].to_pylist()

    def _settle(self, shard: pa.Table, result: Result) -> None:
        receipt, rejects = result.parcel.receipt(), result.parcel.table("rejects")
        self._pace.record(shard.num_rows, receipt.seconds)
        self._cpu_seconds += receipt.cpu_seconds
        self._engine_cpu_seconds += receipt.engine_cpu_seconds
        if rejects.num_rows:
            refused = shard.take(pc.index_in(rejects["game_id"], value_set=shard["game_id"]))
            self._ledger.rejected(refused["segment"].to_pylist(), rejects["reason"].to_pylist())
            self._settled.add_rejects(rejects)
            shard = shard.filter(pc.invert(pc.is_in(shard["game_id"], rejects["game_id"])))
        self._ledger.graded(shard["segment"].to_pylist())
        self._settled.add_members(shard)
        self._settled.add_result(result, shard.num_rows)

    def _should_commit(self) -> bool:
        scan_is_stuck = not self._unread or not self._backlog.has_room(1)
        if self._backlog.holds_copies and scan_is_stuck and not (self._backlog or self._flight):
            return True
        has_news = self._ledger.tally != self._committed_tally
        return self.has_work and (
            self._settled.is_full or (has_news and self._pace.commit_is_due())
        )

    def _commit(self) -> None:
        settled, self._settled = self._settled, Settled(self._id, self._analysis)

        def prepare(state: LakeState) -> Change:
            change = Change()
            tally = self._ledger.tally + settled.publish(self._publisher, change)
            change.analyses = [] if self._analysis.name in state.analyses else [self._analysis]
            change.runs = [self._record(tally)]
            return change

        change = self._lake.commit(prepare)
        self._ledger.tally = self._committed_tally = change.runs[0].tally
        self._plies += sum(file.rows for file, _ in change.added if file.table == "plies")
        self._pace.committed()
        for result in settled.results:
            result.discard()
        if self._state == "running":
            self._admit(self._backlog.release(settled.claims))

    def _record(self, tally: Tally) -> Run:
        return Run(
            id=self._id,
            analysis=self._analysis.name,
            selection=self._request.selection,
            dumps=self._ledger.dumps(),
            state=self._state,
            tally=tally,
            started=self._started,
            updated=datetime.datetime.now(datetime.UTC),
            version=_VERSION,
            problems=tuple(self._problems),
        )

    def _report(self, problem: str) -> None:
        self._problems.append(without_secrets(problem))
        if self.has_work:  # else the closing message says it
            log.warning("%s", problem)

    def _progress(self) -> Progress:
        tally = self._ledger.tally
        return Progress(
            self._id,
            self._analysis.name,
            tally=msgspec.structs.replace(tally, population={}),
            done=self._pace.done,
            remaining=self._games_remaining(),
            games_per_second=self._pace.games_per_second(),
            slots=self._flight.dispatcher.executor.slots,
            problems=tuple(self._problems),
        )

    def _games_remaining(self) -> int | None:
        """The pending games, and as many more as the rest of the dumps should yield."""
        tally, limit = self._ledger.tally, self._request.selection.limit
        sizes = [dump.size or 1 for dump in self._request.dumps]
        unread = sum(sizes[n] * (1 - share) for n, share in self._unread.items())
        read = sum(sizes) - unread
        estimates = [round(tally.selected * unread / read)] if read else []
        if limit:
            estimates.append(limit - tally.selected)
        return tally.pending + min(estimates) if estimates else None
