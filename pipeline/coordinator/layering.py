"""Adding a layer to games that are in the lake, from finding them to the commits."""

import time
from collections.abc import Callable

import msgspec
import pyarrow as pa

from plymill.pipeline.coordinator.dispatcher import Result
from plymill.pipeline.coordinator.executor import OpenExecutor
from plymill.pipeline.coordinator.flight import open_flight
from plymill.pipeline.coordinator.loop import Loop
from plymill.pipeline.coordinator.pace import Pace
from plymill.pipeline.coordinator.publisher import Publisher
from plymill.pipeline.coordinator.recovery import BYTES_PER_COMMIT, recover
from plymill.pipeline.coordinator.settled import MAX_RESULTS
from plymill.pipeline.coordinator.uncovered import Uncovered
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.layers import current_layers
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.layers import LinesSettings, MaiaSettings
from plymill.schemas.records import Tally
from plymill.schemas.summaries import LayerSummary
from plymill.schemas.tasks import LayerTask, Progress

_ACTIVITIES = {LinesSettings.kind: "searching errors", MaiaSettings.kind: "judging errors"}
_TABLES_OF_ERRORS = ("searched_errors", "maia")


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
    recover(lake)
    lake.commit(lambda state: _made_current(state, task))
    layering = _Layering(lake, task, run, Pace(shard_games))
    if layering.state == "running":
        progress = Progress(run or task.layer.key, task.analysis, _ACTIVITIES[task.layer.kind])
        with open_flight(lake, progress, open_executor, on_progress) as flight:
            layering.drive(flight, should_stop)
    return layering.summary()


def _made_current(state: LakeState, task: LayerTask) -> Change | None:
    """Declaring a layer again puts it last, which makes it the one that the views show."""
    layer = task.layer
    shown = current_layers(state, task.analysis).get(layer.kind)
    return Change(layers=[layer]) if shown not in (None, layer) else None


class _Layering(Loop):
    def __init__(self, lake: Lake, task: LayerTask, run: str | None, pace: Pace) -> None:
        self._lake, self._task, self._run = lake, task, run
        self._started = time.monotonic()
        self._uncovered = Uncovered(lake, task, run)
        self._wanted = self._unsent = self._uncovered.count()
        super().__init__(pace, has_work=bool(self._wanted))
        self._all_sent = False  # not `_unsent`: other coordinators add and cover games meanwhile
        self._publisher = Publisher(lake)
        self._results: list[Result] = []
        self._claims: list[str] = []
        self._games = self._errors = self._bytes = 0

    def summary(self) -> LayerSummary:
        return LayerSummary(
            kind=self._task.layer.kind,
            layer=self._task.layer.key,
            state=self.state,
            games=self._games,
            errors=self._errors,
            pending=0 if self.state == "complete" else self._uncovered.count(),
            problems=tuple(self._problems),
            seconds=time.monotonic() - self._started,
            cpu_seconds=self._cpu_seconds,
        )

    def _has_unsent(self) -> bool:
        return not self._all_sent

    def _send(self) -> None:
        while self._flight.has_room:
            tables = self._uncovered.cut(self._pace.shard_games(self._flight.slots, self._unsent))
            self._all_sent = tables is None
            if tables is None:
                return
            self._unsent -= tables["games"].num_rows
            self._flight.send(self._task, tables, tables["games"].select(["game_id"]))

    def _settle(self, shard: pa.Table, result: Result) -> None:
        self._results.append(result)
        self._bytes += len(result.parcel.content)
        self._claims += shard["game_id"].to_pylist()

    def _set_aside(self, shard: pa.Table) -> str:
        # Its games stay claimed, so that this call does not try them again.
        return str(shard["game_id"][0])

    def _is_full(self) -> bool:
        return self._bytes >= BYTES_PER_COMMIT or len(self._results) >= MAX_RESULTS

    def _should_commit(self) -> bool:
        return bool(self._results) and self._pace.commit_is_due()

    def _commit(self) -> None:
        def prepare(_: LakeState) -> Change:
            change = Change()
            self._publisher.add_results(change, self._results)
            return change

        for file, _ in self._lake.commit(prepare).added:
            self._games += file.rows * (file.table == "layer_games")
            self._errors += file.rows * (file.table in _TABLES_OF_ERRORS)
        self._pace.committed()
        for result in self._results:
            result.discard()
        self._uncovered.release(self._claims)
        self._results, self._claims, self._bytes = [], [], 0

    def _progress(self) -> Progress:
        run = self._lake.state.runs.get(self._run or "")
        return Progress(
            self._run or self._task.layer.key,
            self._task.analysis,
            _ACTIVITIES[self._task.layer.kind],
            tally=msgspec.structs.replace(run.tally, population={}) if run else Tally(),
            done=self._pace.done,
            remaining=max(0, self._wanted - self._pace.done),
            games_per_second=self._pace.games_per_second(),
            slots=self._flight.dispatcher.executor.slots,
            problems=tuple(self._problems),
        )
