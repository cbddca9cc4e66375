"""Removing the old games of some runs. Unlike a deletion, it keeps nothing out afterwards."""

import datetime
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from plymill.pipeline.lake.change import SAMPLE_WEIGHTS, Change
from plymill.pipeline.lake.index import GameIndex
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.maintenance.deleted_rows import DeletedRows, RowCounts, totals
from plymill.pipeline.maintenance.row_removal import Removal, remove_rows
from plymill.schemas.records import Deletions, LakeFile, Run
from plymill.schemas.tables import DATE, GAME_ID, conform

_OF_ALL_RUNS = ("games", SAMPLE_WEIGHTS)
_IDS, _KEYS = pa.schema([GAME_ID]), pa.schema([GAME_ID, DATE])


class Expiry:
    """The runs lose their old games. A game leaves the lake unless another run lists it too."""

    def __init__(self, lake: Lake, run_ids: Collection[str], until: datetime.date) -> None:
        self._lake, self._run_ids, self._until = lake, run_ids, until
        self._old_rows = DeletedRows(lake, Deletions(until=until), self._is_own)
        self._index = GameIndex(lake)
        self._runs: list[Run] = []
        self._analyses: set[str] = set()
        self._dumps: set[tuple[str, str]] = set()  # each with its analysis
        self._other_lists: list[LakeFile] = []

    def preview(self) -> RowCounts:
        return self._lake.consistently(self._plan).counts

    def carry_out(self) -> RowCounts:
        return remove_rows(self._lake, self._plan)

    def _plan(self, state: LakeState) -> Removal:
        self._note_runs(state)
        counts = {}
        for file, rows in self._old_rows.find(state).items():
            if going := file.rows - len(self._remaining(file)) if self._sharers(file) else rows:
                counts[file] = going
        losers = totals(counts, "run_games", by="scope")
        dumps = {(file.analysis, file.scope) for file in counts if file.table == "rejects"}
        runs = [
            replace(run, expired_until=max(self._until, run.expired_until or self._until))
            for run in self._runs
            if run.id in losers or dumps & _dumps_of(run)
        ]
        change = Change(runs=runs, cause="some games were older than a nightly `keep`")
        return Removal(counts, self._remaining, change)

    def _note_runs(self, state: LakeState) -> None:
        self._runs = [run for run in state.runs.values() if run.id in self._run_ids]
        self._analyses = {run.analysis for run in self._runs}
        keepers = (r for r in state.runs.values() if not (r.id in self._run_ids or r.expired_until))
        self._dumps = {dump for run in self._runs for dump in _dumps_of(run)}
        self._dumps -= {dump for run in keepers for dump in _dumps_of(run)}
        self._other_lists = [f for f in state.files_of("run_games") if not self._is_own(f)]

    def _is_own(self, file: LakeFile) -> bool:
        if file.table in _OF_ALL_RUNS:
            return file.analysis in self._analyses
        if file.table == "rejects":
            return (file.analysis, file.scope) in self._dumps
        return file.scope in self._run_ids

    def _sharers(self, file: LakeFile) -> list[LakeFile]:
        """Return the other runs' lists that may have games of this file."""
        lists = self._other_lists if file.table in _OF_ALL_RUNS else ()
        return [f for f in lists if (f.analysis, f.month) == (file.analysis, file.month)]

    def _remaining(self, file: LakeFile) -> pa.Table:
        young = self._old_rows.remaining(file)
        if not (lists := self._sharers(file)):
            return young
        rows = self._lake.read(file, young.column_names)
        shared = self._index.stored(lists, conform(rows, _KEYS), _IDS)
        staying = pa.concat_tables([conform(young, _IDS), shared])
        return rows.filter(pc.is_in(rows["game_id"], staying["game_id"]))


def _dumps_of(run: Run) -> set[tuple[str, str]]:
    return {(run.analysis, id_) for id_ in (*(dump.id for dump in run.dumps), *run.earlier_dumps)}
