"""The coordinator's jobs. Each joins a source to a sink, and sums up the outcome."""

import datetime
import tempfile
import time
from collections.abc import Callable
from typing import Any

from plymill.base.errors import PlymillError, UsageError
from plymill.pipeline.coordinator.dispatcher import OpenExecutor
from plymill.pipeline.coordinator.loop import Controls, coordinate
from plymill.pipeline.coordinator.pace import Pace
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.coordinator.sinks.layer import LayerSink, LayerTrialSink
from plymill.pipeline.coordinator.sinks.parts import PartsSink
from plymill.pipeline.coordinator.sources.dumps import DumpScanSource
from plymill.pipeline.coordinator.sources.runs import EarlierRunsSource
from plymill.pipeline.coordinator.sources.source import GradingSource
from plymill.pipeline.coordinator.sources.uncovered import UncoveredSource, Wanted, count_uncovered
from plymill.pipeline.ingest.selection.hash_sampler import STRATUM_NAMES
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.layers import current_layers, parts_with_unnamed_copies
from plymill.pipeline.lake.new_lake import is_pseudonymised
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.summaries import CellCount, LayerSummary, RunEstimate, RunSummary
from plymill.schemas.tasks import LayerTask, Progress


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
    if request.dumps and is_pseudonymised(lake.state):
        raise UsageError(
            f"{lake.store.location} is an export with pseudonyms. A dump would add real names to "
            "it, and games that it already has or that were deleted. Give --lake another folder."
        )
    request = request.continuing(lake.state)

    def connect() -> tuple[GradingSource[Any], PartsSink]:
        source: GradingSource[Any]
        if request.selection.is_drawn:
            from plymill.pipeline.coordinator.sources.sample import SampleSource  # loads DuckDB

            source = SampleSource(lake, request, _scan(lake, request, LakeState()))
        else:
            source = _scan(lake, request, lake.state)
        return source, PartsSink(lake, request, source)

    pace = Pace(shard_games, request.budget_seconds)
    outcome = coordinate(lake, connect, Controls(open_executor, pace, should_stop, on_progress))
    tally, draw = outcome.standing.tally, outcome.source.resume_point().draw
    return RunSummary(
        run=request.run_id,
        analysis=request.analysis.name,
        lake=lake.store.location,
        state=outcome.standing.state,
        seen=tally.seen,
        graded=tally.graded,
        already_in_lake=tally.already_in_lake,
        filtered=sum(tally.filtered.values()),
        rejected=sum(tally.rejected.values()),
        pending=tally.pending,
        filtered_by_reason=tally.filtered,
        rejected_by_reason=tally.rejected,
        problems=outcome.standing.problems,
        plies=outcome.sink.plies,
        seconds=(datetime.datetime.now(datetime.UTC) - outcome.sink.started).total_seconds(),
        cpu_seconds=pace.cpu_seconds,
        engine_cpu_seconds=pace.engine_cpu_seconds,
        selection=request.selection,
        replaced=tally.replaced,
        unread_evals=outcome.sink.unread_evals,
        fair_sample=draw.done.selected if draw and request.selection.random_order else None,
    )


def add_layer(
    lake: Lake,
    task: LayerTask,
    wanted: Wanted,
    open_executor: OpenExecutor,
    *,
    shard_games: int | None,
    should_stop: Callable[[], bool],
    on_progress: Callable[[Progress], None],
) -> LayerSummary:
    """Cover the wanted games of the task's analysis. Calling it again resumes."""
    run = wanted if isinstance(wanted, str) else None
    sink, pace, started = LayerSink(lake, task, run), Pace(shard_games), time.monotonic()

    def connect() -> tuple[UncoveredSource, LayerSink]:
        if parts_with_unnamed_copies(lake.state, task.analysis):
            from plymill.pipeline.upgrade.stale_layers import check_older_layers  # loads DuckDB

            check_older_layers(lake, task.analysis)
        lake.commit(lambda state: _made_current(state, task))
        sink.has_left_out = False
        return UncoveredSource(lake, task, wanted), sink

    controls = Controls(open_executor, pace, should_stop, on_progress)
    standing = coordinate(lake, connect, controls).standing
    while standing.state == "complete" and sink.has_left_out:
        standing = coordinate(lake, connect, controls).standing
    return LayerSummary(
        kind=task.layer.kind,
        layer=task.layer.key,
        state=standing.state,
        games=sink.games,
        errors=sink.errors,
        pending=0 if standing.state == "complete" else count_uncovered(lake, task, wanted),
        problems=standing.problems,
        seconds=time.monotonic() - started,
        cpu_seconds=pace.cpu_seconds,
    )


def estimate_run(
    lake: Lake | None,
    request: Request,
    open_executor: OpenExecutor,
    on_progress: Callable[[Progress], None],
) -> tuple[RunEstimate, Change]:
    """Scan everything and grade a few games, in a scratch folder. `lake` is only read.

    It also returns those few games, on which a layer can be tried.
    """
    from plymill.pipeline.coordinator.sinks.dry_run import DryRunSink  # these load DuckDB
    from plymill.pipeline.coordinator.sources.survey import SurveySource

    with tempfile.TemporaryDirectory(prefix="plymill-") as folder:
        scratch = Lake.open(folder, create=True)
        request = request.continuing((lake or scratch).state)
        scan = _scan(lake or scratch, request, LakeState())
        source = SurveySource(scan, request.selection, request.sampler((lake or scratch).state))
        sink = DryRunSink(lake, request)
        controls = Controls(
            open_executor, Pace(None), sink.trials.have_measured_enough, on_progress
        )
        standing = coordinate(scratch, lambda: (source, sink), controls).standing
    if standing.state == "failed":
        raise PlymillError(standing.problems[-1])
    tally, repeats = source.tally + sink.found, sink.repeats()
    to_grade = tally.pending - repeats
    trial_parts = sink.trial_parts()
    estimate = RunEstimate(
        analysis=request.analysis.name,
        seen=tally.seen,
        to_grade=to_grade,
        already_in_lake=tally.already_in_lake + repeats,
        filtered=sum(tally.filtered.values()),
        rejected=sum(tally.rejected.values()),
        filtered_by_reason=tally.filtered,
        rejected_by_reason=tally.rejected,
        problems=standing.problems,
        trial_games=sink.trials.games,
        core_hours=to_grade * sink.trials.seconds_a_game() / 3600,
        disk_bytes=to_grade * sink.bytes_a_game(trial_parts),
        selection=request.selection,
        cells=tuple(
            CellCount(stratum, tally.population[stratum], sink.taken[stratum])
            for stratum in STRATUM_NAMES
            if stratum in tally.population
        ),
        players=source.players,
        players_taken=sink.players(),
    )
    return estimate, trial_parts


def try_layer(
    lake: Lake,
    task: LayerTask,
    wanted: Wanted,
    open_executor: OpenExecutor,
    on_progress: Callable[[Progress], None],
) -> float:
    """Make a layer's rows for a few games, and give the CPU seconds of one. `lake` is only read."""
    sink = LayerTrialSink(lake, task)
    controls = Controls(open_executor, Pace(None), sink.trials.have_measured_enough, on_progress)
    with tempfile.TemporaryDirectory(prefix="plymill-") as folder:
        scratch, source = Lake.open(folder, create=True), UncoveredSource(lake, task, wanted)
        standing = coordinate(scratch, lambda: (source, sink), controls).standing
    if standing.state == "failed":
        raise PlymillError(standing.problems[-1])
    return sink.trials.seconds_a_game()


def _scan(lake: Lake, request: Request, state: LakeState) -> DumpScanSource | EarlierRunsSource:
    """The request's input, from where `state` says that an earlier call has left it."""
    starts = request.starting_points(state)
    if request.earlier_runs:
        sampler = request.sampler(lake.state)
        return EarlierRunsSource(lake.store, request.selection, sampler, starts[0])
    return DumpScanSource(request.dumps, request.selection, starts)


def _made_current(state: LakeState, task: LayerTask) -> Change | None:
    """Declaring a layer again puts it last, which makes it the one that the views show."""
    layer = task.layer
    shown = current_layers(state, task.analysis).get(layer.kind)
    return Change(layers=[layer]) if shown not in (None, layer) else None
