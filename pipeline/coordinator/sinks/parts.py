"""Committing graded games as parts, together with their run's record."""

import dataclasses
import datetime
from typing import Any

import pyarrow as pa
from msgspec.structs import replace

from plymill.base.version import VERSION
from plymill.pipeline.coordinator.commit import Committer, PendingRows
from plymill.pipeline.coordinator.copies import update_games
from plymill.pipeline.coordinator.known_games import Details, check_against_lake
from plymill.pipeline.coordinator.lost_games import unlist_lost_games
from plymill.pipeline.coordinator.other_spellings import OtherSpellings
from plymill.pipeline.coordinator.request import Request, to_be_read_again
from plymill.pipeline.coordinator.sinks.sink import CheckedGames, ShardResults, Sink, Standing
from plymill.pipeline.coordinator.sources.source import GradingSource
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.deletions import is_played_until
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import OutdatedError, StagingArea, TaskFile
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.records import DELETED, Run, Tally
from plymill.schemas.tables import REJECTS
from plymill.schemas.tasks import GradeTask, MergeTask, Progress


class PartsSink(Sink):
    def __init__(self, lake: Lake, request: Request, source: GradingSource[Any]) -> None:
        self.task = GradeTask(request.analysis)
        self.started = datetime.datetime.now(datetime.UTC)
        self.plies = self.unread_evals = 0
        self._lake, self._request, self._source = lake, request, source
        self._run_id, self._analysis = request.run_id, request.analysis
        self._started_at_commit = lake.state.number
        self._committer = Committer(lake, self._analysis)
        self._spellings = OtherSpellings(lake, self._analysis.name)
        self._rows = PendingRows()
        self._has_met_expired_games = False

    def check(self, games: pa.Table) -> CheckedGames:
        """Games that are too old for the request count as deleted."""
        until = self._request.expired_until
        if not (until and (is_expired := is_played_until(until, games)).any()):
            return self._check_against_lake(games)
        self._has_met_expired_games = True
        checked = self._check_against_lake(games.filter(~is_expired))
        deleted = [games.filter(is_expired), *filter(None, [checked.deleted])]
        return dataclasses.replace(checked, deleted=pa.concat_tables(deleted))

    def _check_against_lake(self, games: pa.Table) -> CheckedGames:
        """A copy that only adds details, such as clocks, needs no worker and is stored here."""
        lake, index, analysis = self._lake, self._committer.index, self._analysis

        def check(_: LakeState) -> tuple[CheckedGames, Details | None]:
            return check_against_lake(lake, index, self._spellings, analysis, games)

        def add_details(state: LakeState) -> Change | None:
            details = check(state)[1]
            return update_games(lake, analysis, *details) if details else None

        while True:
            checked, details = lake.consistently(check)
            if not details:
                self._rows.add_found(checked.found)
                return checked
            lake.commit(add_details)

    def task_tables(self, shard: pa.Table) -> dict[str, pa.Table]:
        return {"candidates": shard}

    def read_result(self, result: TaskFile, games: int) -> pa.Table:
        stats = result.stats()
        self.unread_evals += stats.unread_evals
        return result.table("rejects") if stats.size.games < games else REJECTS.empty_table()

    def add_rejects(self, rejects: pa.Table) -> None:
        self._rows.add_rejects(rejects)

    def merge_task(self, results: ShardResults) -> MergeTask | None:
        if not results.size.games:
            return None
        return MergeTask(self._analysis.name, tuple(results.task_ids))

    @property
    def is_full(self) -> bool:
        return self._rows.is_full

    def commit(self, results: ShardResults, area: StagingArea, standing: Standing) -> Tally:
        rows, self._rows = self._rows, PendingRows()
        draw = self._source.resume_point().draw
        list_before = draw.next_rank if draw and self._request.selection.random_order else None

        def prepare(state: LakeState) -> Change:
            # The lease does not prevent this: it expires while a run is suspended, and a run
            # reads the lake before it has one.
            if self._lake.last_removal.get(self._analysis.name, 0) > self._started_at_commit:
                raise OutdatedError(f"Files of {self._analysis.name} were dropped during this run.")
            change, correction = self._committer.prepare(
                self._run_id, results, rows, area, list_before
            )
            others = [run for run in change.runs if run.id != self._run_id]
            record = self._record(state, standing, correction)
            change.runs = [_without_returned_games(record, state, change), *others]
            return change

        change = self._lake.commit(prepare)
        self._committer.note_commit()
        if standing.state == "complete":
            index = self._committer.index
            self._lake.commit(lambda _: unlist_lost_games(self._lake, index, self._run_id))
        if results:
            self._spellings.note_stored(results.games["game_id"])
        self.plies += results.size.plies
        return change.runs[0].tally

    def describe(self, tally: Tally) -> Progress:
        return Progress(self._run_id, self._analysis.name, tally=tally)

    def _record(self, state: LakeState, standing: Standing, correction: Tally) -> Run:
        resume_point, before = self._source.resume_point(), state.runs.get(self._run_id)
        earlier_dumps = {*(before.earlier_dumps if before else ()), *self._committer.earlier_dumps}
        lacks_old_games = self._has_met_expired_games or (before and before.expired_until)
        record = Run(
            id=self._run_id,
            analysis=self._analysis.name,
            selection=self._request.selection,
            dumps=resume_point.dumps,
            state=standing.state,
            tally=standing.tally + correction,
            started=self.started,
            updated=datetime.datetime.now(datetime.UTC),
            version=VERSION,
            problems=standing.problems,
            earlier_dumps=tuple(sorted(earlier_dumps)),
            draw=resume_point.draw,
            deleted=(before.deleted if before else 0) + self._committer.deleted_before_listing,
            not_exported=before.not_exported if before else 0,
            expired_until=self._request.expired_until if lacks_old_games else None,
        )
        # Its bookmarks are past the games that it left out before they were admitted again.
        has_left_out = record.deleted or DELETED in record.tally.filtered
        was_marked = before and before == to_be_read_again(before)
        if self._lake.last_undeletion > self._started_at_commit and (has_left_out or was_marked):
            return to_be_read_again(record)
        return record


def _without_returned_games(run: Run, state: LakeState, change: Change) -> Run:
    """A game that the run lists again no longer counts as deleted, or as left out of an export."""
    if run.state != "complete" or not (run.deleted or run.not_exported):
        return run
    if run.selection.from_runs:
        sources = filter(None, map(state.runs.get, run.selection.from_runs))
        lacking = sum(source.deleted + source.not_exported for source in sources)
    else:
        added = (
            file for file, _ in change.added if (file.table, file.scope) == ("run_games", run.id)
        )
        listed = state.listed_games(run.id) + sum(file.rows for file in added)
        chosen = run.tally.graded + run.tally.already_in_lake + run.tally.filtered.get(DELETED, 0)
        lacking = max(chosen - listed, 0)
    deleted = min(run.deleted, lacking)
    return replace(run, deleted=deleted, not_exported=min(run.not_exported, lacking - deleted))
