"""Adding a layer to games that are in the lake, from finding them to the commits."""

import logging
import time
from collections.abc import Callable
from contextlib import closing

import msgspec
import pyarrow as pa

from plymill.pipeline.coordinator.commit import MAX_RESULTS
from plymill.pipeline.coordinator.dispatcher import Dispatcher, OpenExecutor, failed_shard
from plymill.pipeline.coordinator.pace import Pace
from plymill.pipeline.coordinator.recovery import recover
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.layers import current_layers, layer_change, parts_with_unnamed_copies
from plymill.pipeline.lake.parts import FULL_SHARE, share_of_part
from plymill.pipeline.lake.staging import LeaseKeeper, OutdatedError, TaskFile
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.lake.uncovered import Uncovered
from plymill.schemas.layers import LinesSettings, MaiaSettings, PositionsSettings
from plymill.schemas.records import RunState, Tally
from plymill.schemas.summaries import LayerSummary
from plymill.schemas.tasks import LayerTask, Progress, Size

_ACTIVITIES = {
    LinesSettings.kind: "searching errors",
    MaiaSettings.kind: "judging errors",
    PositionsSettings.kind: "indexing positions",
}
_TABLES_OF_ERRORS = ("searched_errors", "maia")

log = logging.getLogger(__name__)


def add_layer(
    lake: Lake,
    task: LayerTask,
    run: str | None,
    open_executor: OpenExecutor,
    *,
    shard_games: int | None,
    should_stop: Callable[[], bool],
    on_progress: Callable[[Progress], None],
) -> LayerSummary:
    """Cover a run's games, or all of the task's analysis. Calling it again resumes."""
    while True:
        recover(lake)
        if parts_with_unnamed_copies(lake.state, task.analysis):
            from plymill.pipeline.grading import stale_layers  # loads DuckDB

            stale_layers.check_older_layers(lake, task.analysis)
        lake.commit(lambda state: _made_current(state, task))
        layering = _Layering(lake, task, run, Pace(shard_games))
        if not layering.wanted:
            return layering.summary("complete")
        lake.require_safe_store()
        try:
            with (
                LeaseKeeper(lake.store, layering.status(0), on_progress) as lease,
                closing(Dispatcher(lease.area, open_executor)) as dispatcher,
            ):
                state = layering.work(dispatcher, lease, should_stop)
            recover(lake)  # results that came after the dispatcher had closed
            return layering.summary(state)
        except OutdatedError as error:
            log.warning("%s Resuming from what the lake has.", error)


def _made_current(state: LakeState, task: LayerTask) -> Change | None:
    """Declaring a layer again puts it last, which makes it the one that the views show."""
    layer = task.layer
    shown = current_layers(state, task.analysis).get(layer.kind)
    return Change(layers=[layer]) if shown not in (None, layer) else None


class _Layering:
    def __init__(self, lake: Lake, task: LayerTask, run: str | None, pace: Pace) -> None:
        self._lake, self._task, self._run, self._pace = lake, task, run, pace
        self._started = time.monotonic()
        self._uncovered = Uncovered(lake, task, run)
        self.wanted = self._unsent = self._uncovered.count()
        self._all_sent = False  # not `_unsent`: other coordinators add and cover games meanwhile
        self._results: dict[str, TaskFile] = {}  # since the last commit, by task id
        self._size = Size()
        self._problems: list[str] = []
        self._games = self._errors = 0

    def work(
        self, dispatcher: Dispatcher, lease: LeaseKeeper, should_stop: Callable[[], bool]
    ) -> RunState:
        self._dispatcher, reason = dispatcher, None
        while not (should_stop() or (reason := dispatcher.reason_to_give_up())):
            self._collect_results()
            self._send_shards()
            lease.announce(self.status(dispatcher.executor.slots))
            # The last commit may find games replaced, whose new copies are then still to do.
            if self._results and (self._pace.commit_is_due() or not self._has_work()):
                self._commit()
            elif self._has_work():
                dispatcher.wait()
            else:
                break
        dispatcher.close()
        self._collect_results()
        self._commit()
        if not self._has_work():
            return "incomplete" if self._problems else "complete"
        self._problems += filter(None, [reason])
        return "failed" if reason else "stopped"

    def status(self, slots: int) -> Progress:
        run = self._lake.state.runs.get(self._run or "")
        return Progress(
            self._run or self._task.layer.key,
            self._task.analysis,
            _ACTIVITIES[self._task.layer.kind],
            tally=msgspec.structs.replace(run.tally, population={}) if run else Tally(),
            done=self._pace.done,
            remaining=max(0, self.wanted - self._pace.done),
            games_per_second=self._pace.games_per_second(),
            slots=slots,
            problems=tuple(self._problems),
        )

    def summary(self, state: RunState) -> LayerSummary:
        return LayerSummary(
            kind=self._task.layer.kind,
            layer=self._task.layer.key,
            state=state,
            games=self._games,
            errors=self._errors,
            pending=0 if state == "complete" else self._uncovered.count(),
            problems=tuple(self._problems),
            seconds=time.monotonic() - self._started,
            cpu_seconds=self._pace.cpu_seconds,
        )

    def _has_work(self) -> bool:
        return bool(self._dispatcher.open_shards) or not self._all_sent

    def _send_shards(self) -> None:
        while self._dispatcher.has_room:
            size = self._pace.shard_games(self._dispatcher.slots, self._unsent)
            tables = self._uncovered.cut(size)
            self._all_sent = tables is None
            if tables is None:
                return
            self._unsent -= tables["games"].num_rows
            self._dispatcher.submit(self._task, tables, tables["games"].select(["game_id"]))

    def _collect_results(self) -> None:
        for task in self._dispatcher.finished():
            games: pa.Table = task.games
            if error := task.result.exception():  # its games stay reserved, and are not sent again
                self._problems.append(failed_shard(games.num_rows, games["game_id"][0], error))
                if self._has_work():  # else the closing message says it
                    log.warning("%s", self._problems[-1])
                continue
            result = self._results[task.ref.id] = task.result.result()
            self._pace.record(games.num_rows, result.stats())
            self._size += result.stats().size
            if share_of_part(self._size) >= FULL_SHARE or len(self._results) >= MAX_RESULTS:
                self._commit()

    def _commit(self) -> None:
        results, self._results, self._size = self._results, {}, Size()
        if not results:
            return
        shards = [result.tables() for result in results.values()]
        change = self._lake.commit(lambda _: layer_change(self._lake, self._task, shards))
        covered = sum(file.rows for file, _ in change.added if file.table == "layer_games")
        self._games += covered
        self._errors += sum(
            file.rows for file, _ in change.added if file.table in _TABLES_OF_ERRORS
        )
        if covered < sum(tables["layer_games"].num_rows for tables in shards):
            self._uncovered.look_again()
            self._all_sent = False
        self._pace.restart_commit_timer()
        self._dispatcher.discard(list(results))
        for tables in shards:
            self._uncovered.release(tables["layer_games"]["game_id"].to_pylist())
