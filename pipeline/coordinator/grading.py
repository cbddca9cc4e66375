"""One run, from its dumps to its commits. `_Run.work` is the path of every shard."""

import datetime
import importlib.metadata
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.backlog import QUEUED, Backlog, CheckedGames, check_against_lake
from plymill.pipeline.coordinator.commit import Committer, PendingPart, PendingRows
from plymill.pipeline.coordinator.copies import update_games
from plymill.pipeline.coordinator.dispatcher import Dispatcher, OpenExecutor, OpenTask, failed_shard
from plymill.pipeline.coordinator.drawing import (
    Drawing,
    Drawn,
    DrawnRunProgress,
    drawn_events,
    without_sample,
)
from plymill.pipeline.coordinator.pace import Pace
from plymill.pipeline.coordinator.progress import RunProgress
from plymill.pipeline.coordinator.recovery import recover
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.coordinator.scanning import Background, DumpEnded, Scan, Scanned
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import LeaseKeeper, OutdatedError, TaskFile
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.pgn.rejects import reject_rows
from plymill.schemas.records import Run, RunState, Tally
from plymill.schemas.summaries import RunSummary
from plymill.schemas.tasks import GradeTask, MergeTask, Progress

# How long idle workers wait for the scan to fill a shard before they get a smaller one.
SHORT_SHARD_WAIT_SECONDS = 2.0
# What the coordinator keeps of a game that is with a worker.
_TRACKED = {*QUEUED.names, "weight", "source_weight", "position"} - {"text"}
_VERSION = importlib.metadata.version("plymill")

_Event = Scanned | DumpEnded | Drawing | Drawn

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
    pace = Pace(shard_games, request.budget_seconds)
    while True:
        recover(lake)
        run = _Run(lake, request, pace)
        if request.is_complete(lake.state):
            return run.summary("complete")
        lake.require_safe_store()
        try:
            progress = Progress(request.run_id, request.analysis.name)
            with (
                LeaseKeeper(lake.store, progress, on_progress) as lease,
                closing(Dispatcher(lease.area, open_executor)) as dispatcher,
            ):
                state = run.work(dispatcher, lease, should_stop)
            recover(lake)  # results that came after the dispatcher had closed
            return run.summary(state)
        except OutdatedError as error:
            if request.has_pipe:
                raise PlymillError(f"{error} Run the same command again.") from None
            log.warning("%s Resuming from what the lake has.", error)


class _Run:
    def __init__(self, lake: Lake, request: Request, pace: Pace) -> None:
        self._lake, self._request, self._pace = lake, request, pace
        self._id, self._analysis = request.run_id, request.analysis
        self._started = datetime.datetime.now(datetime.UTC)
        self._started_at_commit = lake.state.number
        self._starts = request.starting_points(lake.state)
        self._draw_start = request.draw_start(lake.state)
        self._progress = (
            DrawnRunProgress(self._starts, self._draw_start)
            if request.selection.is_drawn
            else RunProgress(self._starts)
        )
        self._drawing: Tally | None = None  # of the scan, while a sample is being drawn
        self._committer = Committer(lake, self._analysis)
        self._problems: list[str] = []
        self._plies = self._unread_evals = 0
        self._last_shard_sent = 0.0
        # A selected game moves through these in turn.
        self._backlog = Backlog()  # waiting for a shard
        self._part = PendingPart()  # graded, and waiting for enough others to fill a part
        self._merging: dict[OpenTask, PendingPart] = {}  # being merged into a part by a worker
        self._merged: list[PendingPart] = []  # waiting for the commit
        # Games that are rejected or already in the lake go straight here.
        self._rows = PendingRows()

    def work(
        self, dispatcher: Dispatcher, lease: LeaseKeeper, should_stop: Callable[[], bool]
    ) -> RunState:
        """Work until done, stopped or hopeless, and in each case commit what was graded."""
        self._dispatcher, reason = dispatcher, None
        with self._scanning() as scan:
            while self._pace.seconds_left > 0 and not (
                should_stop() or (reason := dispatcher.reason_to_give_up())
            ):
                self._collect_results()
                self._take_from(scan)
                self._send_shards()
                self._send_merge()
                lease.announce(self._status())
                if not self._has_work():
                    break
                if self._merged or self._rows_are_due():
                    self._commit("running")
                else:
                    dispatcher.wait()
        return self._finish(reason)

    def summary(self, state: RunState) -> RunSummary:
        tally, draw = self._progress.tally, self._progress.draw()
        is_random = draw and self._request.selection.random_order
        return RunSummary(
            run=self._id,
            analysis=self._analysis.name,
            lake=self._lake.store.location,
            state=state,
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
            cpu_seconds=self._pace.cpu_seconds,
            engine_cpu_seconds=self._pace.engine_cpu_seconds,
            selection=self._request.selection,
            replaced=tally.replaced,
            unread_evals=self._unread_evals,
            fair_sample=draw.done.selected if draw and is_random else None,
        )

    @contextmanager
    def _scanning(self) -> Iterator[Background[_Event]]:
        request, scan = self._request, Scan(self._request, self._dispatcher, self._lake.store)
        with ExitStack() as stack:
            events: Iterator[_Event] = scan.events(self._starts)
            if request.selection.is_drawn:
                from plymill.pipeline.sampling.pool import Pool  # loads DuckDB

                pool = Pool(request.selection, request.sampler(self._lake.state))
                events = drawn_events(scan, stack.enter_context(closing(pool)), self._draw_start)
            yield stack.enter_context(closing(Background(events, self._dispatcher.wake)))

    def _take_from(self, scan: Background[_Event]) -> None:
        # Enough ahead that the end of the scan is seen in time to even out the last shards.
        slots = self._dispatcher.slots
        if not self._backlog.is_short_of(4 * slots * self._pace.shard_games(slots)):
            return
        match scan.take():
            case Scanned(dump, segment):
                number = self._progress.add_segment(dump, segment)
                self._rows.add_rejects(segment.rejects)
                numbers = pa.repeat(number, segment.candidates.num_rows)
                self._admit(segment.candidates.append_column("segment", numbers))
            case DumpEnded(dump, problem):
                self._progress.end_scan(dump, whole=not problem)
                if problem:
                    self._report(problem)
            case Drawing(tally, rejects):
                self._drawing = tally
                self._rows.add_rejects(rejects)
            case Drawn() as drawn:
                self._accept(drawn)

    def _accept(self, drawn: Drawn) -> None:
        assert isinstance(self._progress, DrawnRunProgress)
        self._drawing = None
        if not self._progress.accept(drawn, self._request):
            self._lake.commit(lambda state: without_sample(state, self._id))
            raise OutdatedError("The dumps no longer give the sample that this run began with.")
        for problem in drawn.problems.values():
            if problem not in self._problems:
                self._report(problem)

    def _admit(self, candidates: pa.Table) -> None:
        """Only the games that the lake lacks go into the backlog."""
        if not candidates.num_rows:
            return
        lake, index, analysis = self._lake, self._committer.index, self._analysis

        def check(_state: LakeState) -> CheckedGames:
            return check_against_lake(lake, index, analysis, candidates)

        def add_details(state: LakeState) -> Change | None:
            details = check(state).details
            return update_games(lake, analysis, *details) if details else None

        while (games := lake.consistently(check)).details:
            lake.commit(add_details)
        self._progress.found(games.known)
        self._rows.add_known(games.known)
        self._reject(games.refused, games.rejects)
        self._backlog.add(games.new)

    def _send_shards(self) -> None:
        dispatcher, scanning = self._dispatcher, self._progress.is_scanning
        while self._backlog and dispatcher.has_room:
            size = self._pace.shard_games(
                dispatcher.slots, None if scanning else len(self._backlog)
            )
            if scanning and self._backlog.is_short_of(size):
                waited = time.monotonic() - self._last_shard_sent > SHORT_SHARD_WAIT_SECONDS
                if not (waited and dispatcher.has_idle_slot):
                    return
            shard = self._backlog.cut(size)
            tables = {"candidates": shard.drop_columns("segment")}
            tracked = shard.select([name for name in shard.column_names if name in _TRACKED])
            dispatcher.submit(GradeTask(self._analysis), tables, tracked)
            self._last_shard_sent = time.monotonic()

    def _collect_results(self) -> None:
        for task in self._dispatcher.finished():
            error = task.result.exception()
            if task.games is None:  # a merge; if it has failed, the commit does it here
                part = self._merging.pop(task)
                if not error:
                    part.set_merged(task.ref.id, task.result.result())
                    self._pace.add_cost(task.result.result().stats())
                self._merged.append(part)
            elif error:
                self._rows.release += task.games["game_id"].to_pylist()
                first = f"{task.games['game_id'][0]} in {task.games['dump'][0]}"
                self._report(failed_shard(task.games.num_rows, first, error))
            else:
                self._add_to_part(task.ref.id, task.games, task.result.result())

    def _add_to_part(self, task_id: str, games: pa.Table, result: TaskFile) -> None:
        stats = result.stats()
        self._pace.record(games.num_rows, stats)
        self._unread_evals += stats.unread_evals
        if stats.size.games < games.num_rows:
            rejects = result.table("rejects")
            refused = games.take(pc.index_in(rejects["game_id"], value_set=games["game_id"]))
            self._reject(refused, rejects)
            self._rows.release += refused["game_id"].to_pylist()
            # One at a time, each copy of a refused game would cost a task and a commit.
            copies = self._backlog.take_identical(refused)
            like = rejects.take(pc.index_in(copies["game_id"], value_set=rejects["game_id"]))
            reasons, details = like["reason"].to_pylist(), like["detail"].to_pylist()
            self._reject(copies, reject_rows(copies, reasons, details))
            games = games.filter(pc.invert(pc.is_in(games["game_id"], rejects["game_id"])))
        self._part.add(task_id, games, stats.size)
        if self._part.is_full:
            self._close_part()

    def _reject(self, games: pa.Table, rejects: pa.Table) -> None:
        self._progress.rejected(games, rejects["reason"].to_pylist())
        self._rows.add_rejects(rejects)

    def _send_merge(self) -> None:
        """A part that is not full is merged when a commit is due, or no more shards can come."""
        if self._part.results and (self._pace.commit_is_due() or self._is_waiting_for_commit()):
            self._close_part()

    def _close_part(self) -> None:
        part, self._part = self._part, PendingPart()
        self._pace.restart_commit_timer()
        if part.size.games and not self._dispatcher.is_closed:
            merge = MergeTask(self._analysis.name, tuple(part.results))
            self._merging[self._dispatcher.submit(merge, {})] = part
        else:
            self._merged.append(part)

    def _is_waiting_for_commit(self) -> bool:
        """Whether workers have nothing to do until the next commit.

        That is so at the end, and when the backlog holds only further copies of uncommitted games.
        """
        if self._backlog or self._dispatcher.open_shards:
            return False
        return not (self._progress.is_scanning and self._backlog.is_short_of(1))

    def _rows_are_due(self) -> bool:
        if self._rows.is_full or (self._rows.release and self._is_waiting_for_commit()):
            return True
        return self._progress.has_changed and self._pace.commit_is_due()

    def _has_work(self) -> bool:
        return self._has_ungraded_games() or bool(self._merging)

    def _has_ungraded_games(self) -> bool:
        unsent = self._progress.is_scanning or self._backlog or self._backlog.holds_copies
        return bool(unsent or self._dispatcher.open_shards)

    def _finish(self, reason_to_give_up: str | None) -> RunState:
        """Commit every graded game. Parts that no worker has merged are merged here."""
        self._dispatcher.close()
        self._collect_results()
        unfinished = self._has_ungraded_games()
        if self._part.results:
            self._close_part()
        self._merged += self._merging.values()
        while len(self._merged) > 1:
            self._commit("running")
        state: RunState = (
            "stopped" if unfinished else "incomplete" if self._problems else "complete"
        )
        if reason_to_give_up and unfinished:
            self._problems.append(reason_to_give_up)
            state = "failed"
        self._commit(state)
        return state

    def _commit(self, run_state: RunState) -> None:
        # One part at a time, since two might replace games of the same older part.
        parts, self._merged = self._merged[:1], self._merged[1:]
        rows, self._rows = self._rows, PendingRows()
        for part in parts:
            self._progress.graded(part.games)

        def prepare(state: LakeState) -> Change:
            # The lease does not prevent this: it expires while a run is suspended, and a run
            # reads the lake before it has one.
            if self._lake.last_removal.get(self._analysis.name, 0) > self._started_at_commit:
                raise OutdatedError(f"Files of {self._analysis.name} were dropped during this run.")
            draw = self._progress.draw() if self._request.selection.random_order else None
            change, correction = self._committer.prepare(
                self._id, parts, rows, self._dispatcher.area, draw.position if draw else None
            )
            others = [run for run in change.runs if run.id != self._id]
            change.runs = [
                self._record(run_state, self._progress.tally + correction, state),
                *others,
            ]
            return change

        change = self._lake.commit(prepare)
        self._committer.committed()
        self._progress.committed(change.runs[0].tally)
        self._pace.restart_commit_timer()
        self._plies += sum(part.size.plies for part in parts)
        self._dispatcher.discard([task_id for part in parts for task_id in part.staged])
        if not self._dispatcher.is_closed:
            graded = [game for part in parts for game in part.games["game_id"].to_pylist()]
            self._admit(self._backlog.release([*graded, *rows.release]))

    def _record(self, run_state: RunState, tally: Tally, state: LakeState) -> Run:
        before = state.runs[self._id].earlier_dumps if self._id in state.runs else ()
        return Run(
            id=self._id,
            analysis=self._analysis.name,
            selection=self._request.selection,
            dumps=self._progress.dumps(),
            state=run_state,
            tally=tally,
            started=self._started,
            updated=datetime.datetime.now(datetime.UTC),
            version=_VERSION,
            problems=tuple(self._problems),
            earlier_dumps=tuple(sorted({*before, *self._committer.earlier_dumps})),
            draw=self._progress.draw(),
        )

    def _status(self) -> Progress:
        if self._drawing:
            tally = Tally(
                self._drawing.seen, self._drawing.selected, filtered=self._drawing.filtered
            )
            return Progress(self._id, self._analysis.name, "scanning", tally)
        uncommitted = (self._part, *self._merging.values(), *self._merged)
        tally = msgspec.structs.replace(self._progress.tally, population={})
        tally += Tally(graded=sum(part.size.games for part in uncommitted))
        to_come = self._progress.games_to_come(self._request)
        return Progress(
            self._id,
            self._analysis.name,
            tally=tally,
            done=self._pace.done,
            remaining=None if to_come is None else tally.pending + to_come,
            games_per_second=self._pace.games_per_second(),
            slots=self._dispatcher.executor.slots,
            problems=tuple(self._problems),
        )

    def _report(self, problem: str) -> None:
        self._problems.append(problem)
        if self._has_work():  # else the closing message says it
            log.warning("%s", problem)
