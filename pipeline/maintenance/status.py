"""What a lake holds and what is going on in it, from the log and the leases alone."""

import datetime
from collections.abc import Collection, Iterator

import msgspec

from plymill.pipeline.lake.deleted_names import record_without_names
from plymill.pipeline.lake.deletions import kept_out
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.nights import cleared_runs, last_good_night, last_night
from plymill.pipeline.lake.staging import is_live, staging_areas
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.analysis import Analysis
from plymill.schemas.records import Run, Tally
from plymill.schemas.selection import Selection
from plymill.schemas.summaries import KeptOut, Night, NightState
from plymill.schemas.tasks import Lease


class AnalysisStatus(msgspec.Struct, frozen=True):
    """The size and cost of one analysis."""

    name: str
    """Its name, for `--analysis`."""
    engine: str | None
    """The engine's name; null for embedded evals."""
    games: int
    """Games that it holds."""
    plies: int
    """Plies of those games."""
    files: int
    """Its files, including those of its layers."""
    bytes: int
    """The size of those files."""
    core_hours: float
    """CPU time that went into those files."""
    outdated_parts: int = 0
    """Parts in an older format, which `compact` would upgrade."""


class AnalysisList(msgspec.Struct, frozen=True):
    """The analyses of a lake."""

    analyses: list[AnalysisStatus]
    """One entry for each. With `--drop`, those that remain."""


class RunStatus(msgspec.Struct, frozen=True):
    """How far one run has come."""

    run: str
    analysis: str
    state: str
    """One of the [states of a run](lake.md#maintenance), including `interrupted`."""
    updated: datetime.datetime
    """The time of its latest commit, or of the last renewal of its coordinator's lease."""
    seen: int
    graded: int
    already_in_lake: int
    filtered: int
    rejected: int
    pending: int
    dumps: tuple[str, ...] = ()
    selection: Selection | None = None
    """Its filters, sample and limit; null before its first commit."""
    problems: tuple[str, ...] = ()
    """A message for each thing that went wrong."""
    coordinator: str | None = None
    """While it runs: the process and host that coordinate it."""
    slots: int | None = None
    """While it runs: how many tasks can run at once."""
    games_per_second: float | None = None
    """While it runs: its speed."""
    seconds_left: float | None = None
    """While it runs: the estimated time to its end."""
    deleted: int = 0


class NightStatus(msgspec.Struct, frozen=True):
    """The outcome of a night, in short."""

    state: NightState
    """[How the night ended](../guides/nightly.md#how-a-night-ends)."""
    exit_code: int
    """The exit code of `nightly`."""
    finished: datetime.datetime
    """When it ended."""
    graded: int
    """Games graded, over all runs."""
    rejected: int
    """Games rejected, over all runs."""
    dumps_left: int
    """Dumps that the next night will continue."""
    problems: tuple[str, ...]
    """A message for each thing that went wrong."""


class WorkerStatus(msgspec.Struct, frozen=True):
    """A worker that is connected to the broker."""

    name: str
    """Its name."""
    slots: int
    """How many tasks it can run at once."""
    engine: str | None
    """The name of its default engine, if it has one."""
    version: str
    """Its version of plymill."""
    lake: str
    """The lake that it works on."""
    other_engines: tuple[str, ...] = ()
    """The names of its other engines."""


class LakeStatus(msgspec.Struct, frozen=True):
    """What a lake holds, and what is running in it."""

    lake: str
    """The lake's path or URL."""
    format: int
    """The version of the lake's format."""
    commits: int
    """Commits in its log."""
    analyses: list[AnalysisStatus]
    """Its analyses."""
    runs: list[RunStatus]
    """Its runs, oldest first."""
    last_night: NightStatus | None
    """The latest night, if there was one."""
    last_good_night: datetime.datetime | None
    """When the latest `done` or `deadline` night ended."""
    workers: list[WorkerStatus] | None = None
    """The live workers; null without a broker."""
    broker_problem: str | None = None
    """Why the broker could not be asked, if it could not."""
    kept_out: KeptOut | None = None
    """What `delete` keeps out of the lake, if anything."""


def lake_status(lake: Lake) -> LakeStatus:
    leases = [lease for area in staging_areas(lake.store) if (lease := area.last_lease())]
    lake.refresh()
    state = lake.state
    night, good_night = last_night(lake.store), last_good_night(lake.store)
    cleared = cleared_runs(lake.store)
    uncleared = [run for run in state.runs.values() if cleared.get(run.id) != run.updated]
    runs = {run.id: _recorded(run) for run in _runs_to_show(uncleared, good_night)}
    for lease in leases:
        run = lease.progress.run
        if lease.progress.analysis and is_live(lease):
            runs[run] = _live(lease, runs.get(run))
        elif lease.progress.analysis and run not in state.runs:
            runs.setdefault(run, _died_before_a_commit(lease))
    status = LakeStatus(
        lake=lake.store.location,
        format=state.format,
        commits=state.number,
        analyses=[analysis_status(state, analysis) for analysis in state.analyses.values()],
        runs=sorted(runs.values(), key=lambda run: run.updated),
        last_night=night_status(night) if night else None,
        last_good_night=good_night.finished if good_night else None,
        kept_out=kept_out(state.deletions),
    )
    return record_without_names(state.deletions, status)


def analysis_status(state: LakeState, analysis: Analysis) -> AnalysisStatus:
    files = [file for file in state.files.values() if file.analysis == analysis.name]
    return AnalysisStatus(
        name=analysis.name,
        engine=analysis.engine.name if analysis.engine else None,
        games=sum(file.rows for file in files if file.table == "games"),
        plies=sum(file.rows for file in files if file.table == "plies"),
        files=len(files),
        bytes=sum(file.size for file in files),
        core_hours=sum(file.cpu_seconds for file in files) / 3600,
        outdated_parts=sum(part.is_outdated for part in state.parts(analysis.name)),
    )


def night_status(night: Night) -> NightStatus:
    return NightStatus(
        state=night.state,
        exit_code=night.exit_code,
        finished=night.finished,
        graded=night.graded,
        rejected=night.rejected,
        dumps_left=len(night.left),
        problems=night.problems,
    )


def _runs_to_show(runs: Collection[Run], good_night: Night | None) -> Iterator[Run]:
    """Leaves out the unfinished runs of bad dumps that have since been replaced or removed.

    A dump that is downloaded again has other bytes, so its first run can never be finished.
    """

    def request(run: Run) -> tuple[object, ...]:
        return run.analysis, run.selection, *sorted(dump.name for dump in run.dumps)

    by_age = sorted(runs, key=lambda run: run.updated)
    completed = {request(run): run for run in by_age if run.state == "complete"}
    for run in by_age:
        replaced = _replaces(completed.get(request(run), run), run)
        removed = not run.tally.seen and good_night and good_night.started > run.updated
        if run.state == "complete" or not (replaced or removed):
            yield run


def _replaces(later: Run, run: Run) -> bool:
    """Another month can have the same file name, but it has none of the same games."""
    if later.updated <= run.updated:
        return False
    # A sample of the whole dump need not overlap with a sample of its beginning.
    is_comparable = run.tally.graded + run.tally.already_in_lake > 0 and not run.draw
    return later.tally.already_in_lake + later.tally.replaced > 0 or not is_comparable


def _counts(tally: Tally) -> tuple[int, int, int, int, int, int]:
    filtered, rejected = sum(tally.filtered.values()), sum(tally.rejected.values())
    return tally.seen, tally.graded, tally.already_in_lake, filtered, rejected, tally.pending


def _recorded(run: Run) -> RunStatus:
    return RunStatus(
        run.id,
        run.analysis,
        "interrupted" if run.state == "running" else run.state,
        run.updated,
        *_counts(run.tally),
        dumps=tuple(dump.name for dump in run.dumps),
        selection=run.selection,
        problems=run.problems,
        deleted=run.deleted,
    )


def _died_before_a_commit(lease: Lease) -> RunStatus:
    progress = lease.progress
    counts = _counts(progress.tally)
    return RunStatus(progress.run, progress.analysis, "interrupted", lease.renewed, *counts)


def _live(lease: Lease, recorded: RunStatus | None) -> RunStatus:
    progress = lease.progress
    return RunStatus(
        progress.run,
        progress.analysis,
        "running",
        lease.renewed,
        *_counts(progress.tally),
        dumps=recorded.dumps if recorded else (),
        selection=recorded.selection if recorded else None,
        problems=progress.problems,
        coordinator=f"process {lease.pid} on {lease.host_name}",
        slots=progress.slots,
        games_per_second=progress.games_per_second,
        seconds_left=progress.seconds_left,
        deleted=recorded.deleted if recorded else 0,
    )
