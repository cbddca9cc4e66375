"""Finding the rows that a deletion removes. Files never change, so each is read only once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.progress_log import with_progress
from plymill.base.threads import in_threads
from plymill.pipeline.lake.change import SAMPLE_WEIGHTS
from plymill.pipeline.lake.deletions import (
    DECIDING_COLUMNS,
    is_deleted,
    last_days_without_month,
    month_is_over_by,
)
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.pgn.lines import Mask
from plymill.schemas.records import Deletions, LakeFile
from plymill.schemas.tables import UNKNOWN_MONTH

LISTS = ("run_games", "run_weights", SAMPLE_WEIGHTS)

# How many of each file's rows go.
RowCounts = Mapping[LakeFile, int]


@dataclass(frozen=True)
class _Found:
    """What a search finds in one file."""

    rows: int = 0
    # The runs' lists have no names and no years, so they are searched for these ids.
    game_ids: frozenset[str] = frozenset()
    undated: int = 0


class DeletedRows:
    def __init__(
        self,
        lake: Lake,
        deletions: Deletions,
        may_hold: Callable[[LakeFile], bool] = lambda _: True,
    ) -> None:
        """Prepare to remove what the new `deletions` match.

        Files that fail `may_hold` are left as they are.
        """
        self._lake, self.deletions, self._may_hold = lake, deletions, may_hold
        self._found: dict[tuple[str, frozenset[str]], _Found] = {}
        self._ids: dict[tuple[str, str], frozenset[str]] = {}  # by analysis and month
        self._lists_have_dates = not lake.state.files_of(SAMPLE_WEIGHTS)  # an export's have none
        self.undated = 0  # games and rejects that a deletion by date cannot place

    def find(self, state: LakeState) -> RowCounts:
        """Count the rows that go from the `games` files, and from the files that are in no part."""
        found = self._search(state.files_of("games"), "parts")
        ids = defaultdict[tuple[str, str], set[str]](set)
        for file, own in found.items():
            ids[file.analysis, file.month] |= own.game_ids
        self._ids = {key: frozenset(values) for key, values in ids.items()}
        files = [f for table in (*LISTS, "rejects") for f in state.files_of(table)]
        found |= self._search(files, "lists")
        self.undated = sum(own.undated for own in found.values())
        return {file: own.rows for file, own in found.items() if own.rows}

    def remaining(self, file: LakeFile) -> pa.Table:
        """Return the rows that stay of a file that `find` has searched."""
        rows = self._read(file)
        return rows.filter(~self._is_deleted(file, rows))

    def _search(self, files: Iterable[LakeFile], noun: str) -> dict[LakeFile, _Found]:
        searched = list(filter(self._may_hold, files))
        results = in_threads(self._in, with_progress(searched, "Searched", noun))
        return dict(zip(searched, results, strict=True))

    def _in(self, file: LakeFile) -> _Found:
        key = file.path, self._ids_for(file)
        if key not in self._found:
            self._found[key] = self._without_reading(file) or self._by_reading(file)
        return self._found[key]

    def _ids_for(self, file: LakeFile) -> frozenset[str]:
        if file.table not in LISTS:
            return frozenset()
        return self._ids.get((file.analysis, file.month), frozenset())

    def _without_reading(self, file: LakeFile) -> _Found | None:
        """Answer from the log alone, where it can tell."""
        until = self.deletions.until
        if until and file.month != UNKNOWN_MONTH:
            is_all_older = file.dates and file.dates[1] <= until and self._lists_have_dates
            if is_all_older or month_is_over_by(file.month, until):
                return _Found(file.rows)
            if file.month > until.isoformat() or (file.dates and file.dates[0] > until):
                return _Found()
            return None
        is_ruled_out = file.table in LISTS and not (self._ids_for(file) or self.deletions.games)
        return _Found() if is_ruled_out else None

    def _by_reading(self, file: LakeFile) -> _Found:
        rows = self._read(file)
        ids = rows["game_id"].filter(self._is_deleted(file, rows))
        is_dated = self.deletions.until and file.month != UNKNOWN_MONTH
        if file.table in LISTS or (is_dated and self._lists_have_dates):
            return _Found(len(ids))
        last_days = last_days_without_month(rows).values() if self.deletions.until else ()
        return _Found(len(ids), frozenset(ids.to_pylist()), sum(not day for day in last_days))

    def _read(self, file: LakeFile) -> pa.Table:
        return self._lake.read(file, DECIDING_COLUMNS if file.table == "games" else None)

    def _is_deleted(self, file: LakeFile, rows: pa.Table) -> Mask:
        is_theirs = pc.is_in(rows["game_id"], pa.array(self._ids_for(file), pa.string()))
        return np.asarray(is_deleted(self.deletions, rows) | is_theirs.to_numpy())


def totals(counts: RowCounts, table: str, *, by: str) -> dict[str, int]:
    """Sum the rows of one table by an attribute of their files."""
    sums = Counter[str]()
    for file, rows in counts.items():
        if file.table == table:
            sums[getattr(file, by)] += rows
    return dict(+sums)
