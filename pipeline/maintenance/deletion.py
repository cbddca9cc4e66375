"""Deleting games in one commit, and lifting a deletion.

The parts are rewritten into staging first. If another writer commits meanwhile, only the files that
it has changed are searched and rewritten again.
"""

import contextlib
import functools
from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
from msgspec.structs import replace

from plymill.base.errors import UsageError
from plymill.base.plaintext import counted
from plymill.base.progress_log import with_progress
from plymill.pipeline.coordinator.recovery import recover
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.deletions import (
    GamesToDelete,
    is_deleted,
    is_deleted_player,
    kept_out,
    mentions_deleted_player,
)
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.new_lake import DATA_CARD
from plymill.pipeline.lake.rewriting import rewrite_parts
from plymill.pipeline.lake.staged_files import StagedFiles, staged_files
from plymill.pipeline.lake.staging import leases
from plymill.pipeline.lake.state import LakeState, Part
from plymill.pipeline.maintenance.deleted_rows import DeletedRows, Found
from plymill.pipeline.maintenance.removal import require_idle
from plymill.pipeline.maintenance.verification import STRAYS, stray_files
from plymill.schemas.records import DELETED, LakeFile, Run
from plymill.schemas.summaries import DeletionSummary, UndeletionSummary
from plymill.schemas.tables import UNKNOWN_MONTH


class Deletion:
    def __init__(self, lake: Lake, wanted: GamesToDelete) -> None:
        self._lake, self._wanted = lake, wanted
        self._rows = DeletedRows(lake, wanted)
        self._found: dict[LakeFile, Found] = {}
        # The staged files that take the place of some files, once they have lost so many rows.
        self._replacements: dict[tuple[tuple[LakeFile, ...], int], list[LakeFile]] = {}

    def preview(self) -> DeletionSummary:
        self._found = self._lake.consistently(self._rows.find)
        return self._summary(self._strays())

    def carry_out(self) -> DeletionSummary:
        lake = self._lake
        with staged_files(lake, "deleting") as staged:
            lake.commit(functools.partial(self._change, staged))
        recover(lake)  # dead runs may have left some of the games in staging
        lake.store.map(lake.store.delete, strays := self._strays())
        return self._summary(strays)

    def _change(self, staged: StagedFiles, state: LakeState) -> Change | None:
        self._found = self._rows.find(state)
        deletions = self._wanted.added_to(state.deletions)
        affected = [file for file, found in self._found.items() if found.rows]
        if not affected and deletions == state.deletions:
            return None
        change = Change(deletions=deletions, cause="some games were deleted")
        parts, added = {part.id: part for part in state.parts()}, []
        for file in with_progress(affected, "Rewrote", "parts and lists"):
            part = parts.get(file.part)
            files = part.files if part else (file,)
            if (key := (files, self._found[file].rows)) not in self._replacements:
                self._replacements[key] = staged.put(self._rewritten(file, part))
            change.removed += files
            added += self._replacements[key]
        for run, games in self._counts("run_games", by="scope").items():
            change.runs.append(replace(state.runs[run], deleted=state.runs[run].deleted + games))
        staged.add_to(change, added)
        return change

    def _rewritten(self, file: LakeFile, part: Part | None) -> Change:
        change = Change()
        if self._found[file].rows == file.rows:
            return change
        rows = self._rows.remaining(file)
        if part:
            rewrite_parts(self._lake, change, [part], rows["game_id"])
        else:
            change.add(file.table, rows, analysis=file.analysis, month=file.month, scope=file.scope)
        return change

    def _strays(self) -> list[str]:
        """Files that are in no commit, such as a backup's, and hold some of the games."""
        store, found = self._lake.store, []
        for path in (*stray_files(self._lake), *store.walk(STRAYS)):
            with contextlib.suppress(FileNotFoundError, pa.ArrowException):
                if is_deleted(self._rows.deletions, parquet.decode(store.read(path))).any():
                    found.append(path)
        return found

    def _counts(self, table: str, *, by: str) -> dict[str, int]:
        counts = Counter[str]()
        for file, found in self._found.items():
            if file.table == table and found.rows:
                counts[getattr(file, by)] += found.rows
        return dict(counts)

    def _summary(self, strays: list[str]) -> DeletionSummary:
        games = self._counts("games", by="analysis")
        rejects = sum(self._counts("rejects", by="analysis").values())
        parts = {file: found for file, found in self._found.items() if file.table == "games"}
        warnings = list(self._warnings())
        if not (games or rejects):
            warnings.insert(0, "The lake has no such game. Check the spelling.")
        return DeletionSummary(
            games=sum(games.values()),
            games_by_analysis=games,
            games_by_run=self._counts("run_games", by="scope"),
            rejects=rejects,
            rewritten_parts=sum(0 < found.rows < file.rows for file, found in parts.items()),
            dropped_parts=sum(found.rows == file.rows for file, found in parts.items()),
            stray_files=tuple(strays),
            kept_out=kept_out(self._wanted.added_to(self._lake.state.deletions)),
            warnings=tuple(warnings),
        )

    def _warnings(self) -> Iterator[str]:
        texts = (file for file in self._found if file.table in ("games", "rejects"))
        undated = sum(file.rows for file in texts if file.month == UNKNOWN_MONTH)
        if self._wanted.until and undated:
            yield f"It leaves the games and rejects that have no date: {undated:,}."
        if not self._wanted.until and self._lake.store.exists(DATA_CARD):
            yield (
                f"This lake is an export. Its {DATA_CARD} and its weights/ stay as they are, and "
                "may hold the name or the ids. Export it again before you pass it on."
            )
        if not self._wanted.players:
            return
        if runs := self._runs_that_name_the_player():
            yield (
                f"The lake's log holds the name, as a filter or in a dump's name (run "
                f"{', '.join(runs)}). The log never changes, and the views and the records of "
                "nights repeat it. `plymill export` gives a lake without it."
            )
        if mentions := sum(found.mentions for found in self._found.values()):
            yield (
                f"The name is also in the tags of {counted(mentions, 'game')} of other players. "
                "Delete those with --game, or drop all tags with `plymill export --pseudonymise`."
            )
        if any(lease.progress.analysis for lease in leases(self._lake.store).values()):
            yield (
                "A run is grading. It will store none of these games, but its files in staging/ "
                "may hold some until it ends."
            )

    def _runs_that_name_the_player(self) -> list[str]:
        deletions, history = self._rows.deletions, self._lake.history()
        runs = [run for commit in history for run in (*commit.runs, *commit.source_runs)]
        players = {(run.id, name) for run in runs for name in run.selection.filters.players}
        texts = {(run.id, dump.name) for run in runs for dump in run.dumps}
        texts |= {(run.id, text) for run in runs for text in run.selection.filters.terminations}
        found = {run for run, name in players if is_deleted_player(deletions, name)}
        return sorted(
            found | {run for run, text in texts if mentions_deleted_player(deletions, text)}
        )


def undelete(lake: Lake, wanted: GamesToDelete) -> UndeletionSummary:
    """Admit the games again. They come back when their runs next read their dumps."""

    def prepare(state: LakeState) -> Change:
        deletions = wanted.taken_from(state.deletions)
        if deletions == state.deletions:
            raise UsageError(
                "The lake does not keep those games out. Give the name or the id as it was given "
                "to `plymill delete`; `plymill status` shows the date."
            )
        runs = [run for run in state.runs.values() if run.deleted or DELETED in run.tally.filtered]
        require_idle(lake, {run.analysis for run in runs})
        return Change(deletions=deletions, runs=list(map(to_be_read_again, runs)))

    runs = lake.commit(prepare).runs
    return UndeletionSummary(tuple(run.id for run in runs), kept_out(lake.state.deletions))


def to_be_read_again(run: Run) -> Run:
    """It stays complete, but its next call trusts no bookmark, as after a new reader."""
    return replace(run, dumps=tuple(replace(dump, reader_version=0) for dump in run.dumps))
