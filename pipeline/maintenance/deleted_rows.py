"""Finding the rows that a deletion removes. Files never change, so each is read only once."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.progress_log import with_progress
from plymill.pipeline.lake.deletions import (
    DECIDING_COLUMNS,
    GamesToDelete,
    is_deleted,
    month_is_over_by,
)
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.records import Deletions, LakeFile

# The tables that are in no part.
_SIDE_TABLES = ("run_games", "run_weights", "rejects")
# The columns in which another player's game may have the name.
_FREE_TEXT = {"games": ["event", "termination", "opening", "tags"], "rejects": ["text"]}


@dataclass(frozen=True)
class Found:
    """What the deletion finds in one file."""

    rows: int = 0
    # Of a player's games. The runs' lists have no names, so they are searched for these.
    game_ids: frozenset[str] = field(default_factory=frozenset)
    mentions: int = 0  # other games with the player's name in a tag


class DeletedRows:
    def __init__(self, lake: Lake, wanted: GamesToDelete) -> None:
        self._lake, self._wanted = lake, wanted
        self.deletions = wanted.added_to(Deletions())  # this one alone
        self._found: dict[tuple[str, frozenset[str]], Found] = {}
        self._ids: dict[tuple[str, str], frozenset[str]] = {}  # by analysis and month

    def find(self, state: LakeState) -> dict[LakeFile, Found]:
        """For every `games` file, and every file that is in no part."""
        files = state.files_of("games")
        found = {file: self._in(file) for file in with_progress(files, "Searched", "parts")}
        ids = defaultdict[tuple[str, str], set[str]](set)
        for file, own in found.items():
            ids[file.analysis, file.month] |= own.game_ids
        self._ids = {key: frozenset(values) for key, values in ids.items()}
        files = [file for table in _SIDE_TABLES for file in state.files_of(table)]
        return found | {file: self._in(file) for file in with_progress(files, "Searched", "lists")}

    def remaining(self, file: LakeFile) -> pa.Table:
        """The rows that stay of a file that `find` has searched."""
        rows = self._lake.read(file, DECIDING_COLUMNS if file.table == "games" else None)
        return rows.filter(~self._is_deleted(file, rows))

    def _in(self, file: LakeFile) -> Found:
        key = file.path, self._ids_for(file)
        if key not in self._found:
            self._found[key] = self._without_reading(file) or self._by_reading(file)
        return self._found[key]

    def _ids_for(self, file: LakeFile) -> frozenset[str]:
        if file.table == "games":
            return frozenset()
        return self._ids.get((file.analysis, file.month), frozenset())

    def _without_reading(self, file: LakeFile) -> Found | None:
        """What the log alone can tell."""
        if until := self._wanted.until:
            if month_is_over_by(file.month, until) or (file.dates and file.dates[1] <= until):
                return Found(file.rows)
            if file.month > until.isoformat() or (file.dates and file.dates[0] > until):
                return Found()
        is_list = file.table in ("run_games", "run_weights")
        return Found() if self._wanted.players and is_list and not self._ids_for(file) else None

    def _by_reading(self, file: LakeFile) -> Found:
        if not (file.table in _FREE_TEXT and self._wanted.players):
            return Found(file.rows - len(self.remaining(file)))
        columns = [*DECIDING_COLUMNS, *_FREE_TEXT["games"]] if file.table == "games" else None
        rows = self._lake.read(file, columns)
        is_theirs = self._is_deleted(file, rows)
        ids = rows["game_id"].filter(is_theirs).to_pylist()
        others = rows.filter(~is_theirs).select(_FREE_TEXT[file.table])
        return Found(len(ids), frozenset(ids), self._mentions(others))

    def _is_deleted(self, file: LakeFile, rows: pa.Table) -> np.typing.NDArray[np.bool_]:
        is_theirs = pc.is_in(rows["game_id"], pa.array(self._ids_for(file), pa.string()))
        return np.asarray(is_deleted(self.deletions, rows) | is_theirs.to_numpy())

    def _mentions(self, texts: pa.Table) -> int:
        """The number of rows that have a name as a whole word."""
        names = "|".join(map(re.escape, self._wanted.players))
        word = rf"(?i)(^|[^\pL\pN_-])({names})($|[^\pL\pN_-])"
        found = np.zeros(len(texts), bool)
        for values in texts.columns:
            if pa.types.is_map(values.type):
                values = _joined_values(values)
            found |= pc.match_substring_regex(values, word).fill_null(False).to_numpy()
        return int(found.sum())


def _joined_values(tags: pa.ChunkedArray) -> pa.ChunkedArray:
    maps = tags.combine_chunks()
    return pa.chunked_array(
        [pc.binary_join(pa.ListArray.from_arrays(maps.offsets, maps.items), "\n")]
    )
