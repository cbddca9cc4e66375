"""What a lake holds and what is going on in it, from the log and the leases alone."""

import datetime

import msgspec

from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import leases
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.nightly.night import last_good_night, last_night
from plymill.schemas.analysis import Analysis
from plymill.schemas.records import Run, Tally
from plymill.schemas.selection import Selection
from plymill.schemas.summaries import Night
from plymill.schemas.tasks import Lease


class AnalysisStatus(msgspec.Struct, frozen=True):
    name: str
    engine: str | None
    games: int
    plies: int
    files: int
    bytes: int
    core_hours: float


class RunStatus(msgspec.Struct, frozen=True):
    run: str
    analysis: str
    state: str  # a RunState, or `interrupted` when its coordinator died
    updated: datetime.datetime
    seen: int
    graded: int
    already_in_lake: int
    filtered: int
    rejected: int
    pending: int
    dumps: tuple[str, ...] = ()
    selection: Selection | None = None
    problems: tuple[str, ...] = ()
    coordinator: str | None = None
    slots: int | None = None
    games_per_second: float | None = None
    seconds_left: float | None = None


class LakeStatus(msgspec.Struct, frozen=True):
    lake: str
    format: int
    commits: int
    analyses: list[AnalysisStatus]
    runs: list[RunStatus]  # oldest first
    last_night: Night | None
    last_good_night: datetime.datetime | None


def lake_status(lake: Lake) -> LakeStatus:
    live = {
        lease.progress.run: lease
        for lease in leases(lake.store).values()
        if lease.progress.analysis
    }
    lake.refresh()
    state = lake.state
    runs = {run.id: _recorded(run) for run in state.runs.values()}
    runs |= {run_id: _live(lease, runs.get(run_id)) for run_id, lease in live.items()}
    good_night = last_good_night(lake.store)
    return LakeStatus(
        lake=lake.store.location,
        format=state.format,
        commits=state.number,
        analyses=[analysis_status(state, analysis) for analysis in state.analyses.values()],
        runs=sorted(runs.values(), key=lambda run: run.updated),
        last_night=last_night(lake.store),
        last_good_night=good_night.finished if good_night else None,
    )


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
    )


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
    )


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
    )
