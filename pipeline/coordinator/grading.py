"""One run, from its dumps to its commits."""

import datetime
import importlib.metadata
import logging
import time
from collections.abc import Callable
from contextlib import closing

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.backlog import Backlog, against_lake
from plymill.pipeline.coordinator.dispatcher import Result
from plymill.pipeline.coordinator.executor import OpenExecutor
from plymill.pipeline.coordinator.flight import Flight, open_flight
from plymill.pipeline.coordinator.ledger import Ledger
from plymill.pipeline.coordinator.loop import Loop
from plymill.pipeline.coordinator.pace import Pace
from plymill.pipeline.coordinator.publisher import Publisher
from plymill.pipeline.coordinator.readahead import DumpEnded, ReadAhead, Scanned
from plymill.pipeline.coordinator.recovery import recover
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.coordinator.settled import Settled
from plymill.pipeline.ingest.dumps import Pipe
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.pgn.rejects import reject_rows
from plymill.schemas.records import Run, Tally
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
    while True:
        recover(lake)
        run = _Grading(lake, request, Pace(shard_games))
        try:
            if run.state == "running":
                progress = Progress(request.run_id, request.analysis.name)
                with open_flight(lake, progress, open_executor, on_progress) as flight:
                    run.drive(flight, should_stop)
            return run.summary()
        except _OutdatedError as error:
            if any(isinstance(dump.source, Pipe) for dump in request.dumps):
                raise PlymillError(f"{error} Run the same command again.") from None
            log.warning("%s Scanning its dumps again.", error)


class _OutdatedError(Exception):
    """Games that a run has counted as done may have left the lake."""


class _Grading(Loop):
    def __init__(self, lake: Lake, request: Request, pace: Pace) -> None:
        self._lake, self._request = lake, request
        self._id, self._analysis = request.run_id, request.analysis
        self._starts = request.starting_points(lake.state)
        self._started_at_commit = lake.state.number
        self._unread = {n: 0.0 for n, start in enumerate(self._starts) if not start.complete}
        super().__init__(pace, has_work=bool(self._unread))
        self._ledger = Ledger(self._starts)
        self._backlog = Backlog()
        self._settled = Settled(self._id, self._analysis)
        self._publisher = Publisher(lake)
        self._last_cut = 0.0
        self._committed_tally = self._ledger.tally
        self._started = datetime.datetime.now(datetime.UTC)
        self._plies = 0

    def drive(self, flight: Flight, should_stop: Callable[[], bool]) -> None:
        request = self._request
        self._readahead = ReadAhead(
            request.dumps, self._starts, request.selection, flight.dispatcher, flight.wake
        )
        with closing(self._readahead):
            super().drive(flight, should_stop)

    def summary(self) -> RunSummary:
        tally = self._ledger.tally
        return RunSummary(
            run=self._id,
            analysis=self._analysis.name,
            lake=self._lake.store.location,
            state=self.state,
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
            selection=self._request.selection,
        )

    def _has_unsent(self) -> bool:
        return bool(self._unread or self._backlog or self._backlog.holds_copies)

    def _send(self) -> None:
        self._take_from_scan()
        self._dispatch()

    def _take_from_scan(self) -> None:
        # Enough ahead that the end of the scan is seen in time to even out the last shards.
        wanted = 4 * self._flight.slots * self._pace.shard_games(self._flight.slots)
        if not self._backlog.has_room(wanted):
            return
        match self._readahead.take():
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
        if games.refused.num_rows:
            self._reject(games.refused, games.rejects)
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

    def _settle(self, shard: pa.Table, result: Result) -> None:
        self._settled.claims += shard["game_id"].to_pylist()
        if (rejects := result.parcel.table("rejects")).num_rows:
            refused = shard.take(pc.index_in(rejects["game_id"], value_set=shard["game_id"]))
            self._reject(refused, rejects)
            # One at a time, each copy of a refused game would cost a task and a commit.
            copies = self._backlog.take_identical(refused)
            like = rejects.take(pc.index_in(copies["game_id"], value_set=rejects["game_id"]))
            self._reject(
                copies, reject_rows(copies, like["reason"].to_pylist(), like["detail"].to_pylist())
            )
            shard = shard.filter(pc.invert(pc.is_in(shard["game_id"], rejects["game_id"])))
        self._ledger.graded(shard["segment"].to_pylist())
        self._settled.add_members(shard)
        self._settled.add_result(result, shard.num_rows)

    def _reject(self, games: pa.Table, rejects: pa.Table) -> None:
        self._ledger.rejected(games["segment"].to_pylist(), rejects["reason"].to_pylist())
        self._settled.add_rejects(rejects)

    def _set_aside(self, shard: pa.Table) -> str:
        self._settled.claims += shard["game_id"].to_pylist()
        return f"{shard['game_id'][0]} in {shard['dump'][0]}"

    def _is_full(self) -> bool:
        return self._settled.is_full

    def _should_commit(self) -> bool:
        scan_is_stuck = not self._unread or not self._backlog.has_room(1)
        if self._backlog.holds_copies and scan_is_stuck and not (self._backlog or self._flight):
            return True
        return self._ledger.tally != self._committed_tally and self._pace.commit_is_due()

    def _commit(self) -> None:
        settled, self._settled = self._settled, Settled(self._id, self._analysis)

        def prepare(state: LakeState) -> Change:
            # The lease does not prevent this: it expires while a run is suspended, and a run
            # reads the lake before it has one.
            if self._lake.last_removal.get(self._analysis.name, 0) > self._started_at_commit:
                raise _OutdatedError(
                    f"Files of {self._analysis.name} were dropped during this run."
                )
            change = Change()
            tally = self._ledger.tally + settled.publish(self._publisher, change)
            change.analyses = [] if self._analysis.name in state.analyses else [self._analysis]
            change.runs = [self._record(tally, state)]
            return change

        change = self._lake.commit(prepare)
        self._ledger.tally = self._committed_tally = change.runs[0].tally
        self._plies += sum(file.rows for file, _ in change.added if file.table == "plies")
        self._pace.committed()
        for result in settled.results:
            result.discard()
        if self.state == "running":
            self._admit(self._backlog.release(settled.claims))

    def _record(self, tally: Tally, state: LakeState) -> Run:
        before = state.runs[self._id].earlier_dumps if self._id in state.runs else ()
        return Run(
            id=self._id,
            analysis=self._analysis.name,
            selection=self._request.selection,
            dumps=self._ledger.dumps(),
            state=self.state,
            tally=tally,
            started=self._started,
            updated=datetime.datetime.now(datetime.UTC),
            version=_VERSION,
            problems=tuple(self._problems),
            earlier_dumps=tuple(sorted({*before, *self._publisher.earlier_dumps})),
        )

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
