"""Adding a layer to games that are in the lake, from finding them to the commits."""

import logging
import time
from collections.abc import Callable

import msgspec
import pyarrow as pa

from plymill.pipeline.coordinator.dispatcher import Result
from plymill.pipeline.coordinator.executor import OpenExecutor
from plymill.pipeline.coordinator.flight import TICK_SECONDS, Flight, open_flight, set_aside_notice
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
from plymill.schemas.plaintext import without_secrets
from plymill.schemas.records import RunState, Tally
from plymill.schemas.summaries import LayerSummary
from plymill.schemas.tasks import LayerTask, Progress

_ACTIVITIES = {LinesSettings.kind: "searching errors", MaiaSettings.kind: "judging errors"}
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
    recover(lake)
    lake.commit(lambda state: _made_current(state, task))
    layering = _Layering(lake, task, run, Pace(shard_games))
    if layering.pending and not should_stop():
        with open_flight(lake, layering.progress(slots=0), open_executor, on_progress) as flight:
            layering.drive(flight, should_stop)
    return layering.summary()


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
        self._publisher = Publisher(lake)
        self.pending = self._unsent = self._uncovered.count()
        self._state: RunState = "stopped" if self.pending else "complete"
        self._results: list[Result] = []
        self._claims: list[str] = []
        self._problems: list[str] = []
        self._games = self._errors = 0
        self._cpu_seconds = 0.0

    def drive(self, flight: Flight, should_stop: Callable[[], bool]) -> None:
        try:
            while self._state == "stopped" and not should_stop():
                flight.wake.clear()
                self._step(flight)
                flight.announce(self.progress(flight.dispatcher.executor.slots))
                if self._should_commit():
                    self._commit()
                elif flight:
                    flight.wake.wait(TICK_SECONDS)
        finally:
            flight.dispatcher.close()
        self._collect(flight)
        self._commit()
        self.pending = self._uncovered.count() if self._state != "complete" else 0

    def progress(self, slots: int) -> Progress:
        run = self._lake.state.runs.get(self._run or "")
        return Progress(
            self._run or self._task.layer.key,
            self._task.analysis,
            _ACTIVITIES[self._task.layer.kind],
            tally=msgspec.structs.replace(run.tally, population={}) if run else Tally(),
            done=self._pace.done,
            remaining=max(0, self.pending - self._pace.done),
            games_per_second=self._pace.games_per_second(),
            slots=slots,
            problems=tuple(self._problems),
        )

    def summary(self) -> LayerSummary:
        return LayerSummary(
            kind=self._task.layer.kind,
            layer=self._task.layer.key,
            state=self._state,
            games=self._games,
            errors=self._errors,
            pending=self.pending,
            problems=tuple(self._problems),
            seconds=time.monotonic() - self._started,
            cpu_seconds=self._cpu_seconds,
        )

    def _step(self, flight: Flight) -> None:
        self._collect(flight)
        if reason := flight.reason_to_give_up():
            self._problems.append(without_secrets(reason))
            self._state = "failed"
            return
        while flight.has_room:
            tables = self._uncovered.cut(self._pace.shard_games(flight.slots, self._unsent))
            if tables is None:
                break
            self._unsent -= tables["games"].num_rows
            flight.send(self._task, tables, tables["games"].select(["game_id"]))
        if not flight:
            self._state = "incomplete" if self._problems else "complete"

    def _collect(self, flight: Flight) -> None:
        for shard, outcome in flight.returns():
            if isinstance(outcome, Result):
                self._settle(shard, outcome)
                continue
            # Its games stay claimed, so that this call does not try them again.
            notice = set_aside_notice(shard.num_rows, shard["game_id"][0].as_py(), outcome)
            self._problems.append(without_secrets(notice))
            if flight:  # else the closing message says it
                log.warning("%s", notice)

    def _settle(self, shard: pa.Table, result: Result) -> None:
        receipt = result.parcel.receipt()
        self._pace.record(shard.num_rows, receipt.seconds)
        self._cpu_seconds += receipt.cpu_seconds
        self._results.append(result)
        self._claims += shard["game_id"].to_pylist()

    def _should_commit(self) -> bool:
        size = sum(len(result.parcel.content) for result in self._results)
        is_full = size >= BYTES_PER_COMMIT or len(self._results) >= MAX_RESULTS
        return bool(self._results) and (is_full or self._pace.commit_is_due())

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
        self._results, self._claims = [], []
