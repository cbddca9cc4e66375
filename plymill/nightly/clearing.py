"""Clearing the problems of dumps that a night's sources no longer have."""

from pathlib import PurePosixPath

from plymill.pipeline.lake.deleted_names import text_without_names
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.nights import cleared_runs, files_that_ran, record_cleared_runs
from plymill.schemas.records import Run
from plymill.schemas.summaries import Night


def clear_old_problems(lake: Lake, night: Night, file: str) -> None:
    """Call it after a good night of the nightly file `file`.

    Such a night has tried every dump again or left it for later. So if an earlier night of the
    same file had a problem with any other dump, that dump has been removed or replaced.
    """
    cleared = cleared_runs(lake.store)
    names = (*night.left, *night.still_arriving)
    remaining = [PurePosixPath(text_without_names(lake.state.deletions, name)) for name in names]
    untried = [
        run
        for run in lake.state.runs.values()
        if run.problems
        and run.updated < night.started
        and run.updated != cleared.get(run.id)
        and not _has_any(run, remaining)
    ]
    files = files_that_ran(lake.store, untried)
    # Older releases did not record the file.
    gone = {run.id: run.updated for run in untried if files.get(run.id) in (file, "")}
    if gone:
        record_cleared_runs(lake.store, cleared | gone)


def _has_any(run: Run, names: list[PurePosixPath]) -> bool:
    """A dump's name gains or loses folders as others with its file name come and go."""
    recorded = [PurePosixPath(dump.name).parts for dump in run.dumps]
    return any(
        parts[-len(name.parts) :] == name.parts[-len(parts) :]
        for parts in recorded
        for name in names
    )
