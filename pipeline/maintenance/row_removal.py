"""Removing games from their parts, the runs' lists and the rejects, in one commit.

The parts are rewritten into staging first. If another writer commits meanwhile, only the files that
it has changed are rewritten again.
"""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa
from msgspec.structs import replace

from plymill.base.progress_log import with_progress
from plymill.base.threads import in_threads
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.hidden_names import hide_names
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.rewriting import rewrite_parts
from plymill.pipeline.lake.staged_files import staged_files
from plymill.pipeline.lake.state import LakeState, Part
from plymill.pipeline.maintenance.deleted_rows import RowCounts, totals
from plymill.schemas.records import Deletions, LakeFile


@dataclass(frozen=True)
class Removal:
    """What goes from one state of the lake."""

    counts: RowCounts
    remaining: Callable[[LakeFile], pa.Table]  # the other rows of one of those files
    records: Change  # whatever else the commit says


def deleting(deletions: Deletions, state: LakeState) -> Change:
    """Return the records of a commit after which the lake keeps out `deletions`."""
    changed = None if deletions == state.deletions else deletions
    return Change(deletions=changed, cause="some games were deleted")


def remove_rows(lake: Lake, plan: Callable[[LakeState], Removal]) -> RowCounts:
    """Commit what `plan` makes of the newest state. Each run counts the games that it loses."""
    # The staged files that take the place of some files, once they have lost so many rows.
    replacements: dict[tuple[tuple[LakeFile, ...], int], list[LakeFile]] = {}
    counts: RowCounts = {}

    def prepare(state: LakeState) -> Change | None:
        nonlocal counts
        removal = plan(state)
        counts, change = removal.counts, removal.records
        if not (counts or change.deletions or change.runs or change.source_runs):
            return None
        parts = {part.id: part for part in state.parts()}
        keys = {
            file: (parts[file.part].files if file.part in parts else (file,), rows)
            for file, rows in counts.items()
        }

        def rewrite(file: LakeFile) -> Change:
            rewritten = _rewritten(lake, removal, file, parts.get(file.part))
            hide_names(change.deletions or state.deletions, rewritten)
            return rewritten

        unwritten = [file for file, key in keys.items() if key not in replacements]
        results = in_threads(rewrite, with_progress(unwritten, "Rewrote", "parts and lists"))
        for file, rewritten in zip(unwritten, results, strict=True):
            replacements[keys[file]] = staged.put(rewritten)
        change.removed += (file for files, _ in keys.values() for file in files)
        runs = {run.id: run for run in change.runs}
        for run_id, games in totals(counts, "run_games", by="scope").items():
            run = runs.get(run_id) or state.runs[run_id]
            runs[run_id] = replace(run, deleted=run.deleted + games)
        change.runs = list(runs.values())
        staged.add_to(change, (file for key in keys.values() for file in replacements[key]))
        return change

    with staged_files(lake, "deleting") as staged:
        lake.commit(prepare)
    return counts


def _rewritten(lake: Lake, removal: Removal, file: LakeFile, part: Part | None) -> Change:
    change = Change()
    if removal.counts[file] == file.rows:
        return change
    rows = removal.remaining(file)
    if part:
        rewrite_parts(lake, change, [part], rows["game_id"])
    else:
        change.add(file.table, rows, analysis=file.analysis, month=file.month, scope=file.scope)
    return change
