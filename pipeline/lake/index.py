"""Finding out which games a table already has, without reading the whole of a large lake."""

import bisect
import collections
import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import PARALLEL_REQUESTS
from plymill.pipeline.pgn.lines import runs
from plymill.schemas.records import LakeFile

# Two exports of one game can disagree by a day, when one gives local time.
DATE_SLACK = datetime.timedelta(days=1)
# Up to this many ids, all are searched, which also finds a copy whose date is wrong.
SMALL_TABLE_ROWS = 1_000_000
HASHED_ID_LENGTH = 32  # every site's ids are shorter
# At 8 bytes an id, the cache holds three days of Lichess in 96 MB.
BLOCK_IDS, MAX_BLOCKS = 500_000, 24
_FILE_MASK = np.uint64(2**20 - 1)

_Keys = np.typing.NDArray[np.uint64]


@dataclass
class _Block:
    """The ids of some files, as sorted keys: 44 bits of hash, then the file's place in `paths`."""

    paths: list[str] = field(default_factory=list)
    keys: _Keys = field(default_factory=lambda: np.zeros(0, np.uint64))

    def add(self, files: Sequence[LakeFile], hashes: Sequence[_Keys]) -> None:
        new = [each | np.uint64(number) for number, each in enumerate(hashes, len(self.paths))]
        self.keys = np.sort(np.concatenate([self.keys, *new]), kind="stable")
        self.paths += (file.path for file in files)

    def paths_with(self, hashes: _Keys) -> set[str]:
        starts = self.keys.searchsorted(hashes)
        counts = self.keys.searchsorted(hashes | _FILE_MASK, "right") - starts
        return {self.paths[n] for n in np.unique(self.keys[runs(starts, counts)] & _FILE_MASK)}


class GameIndex:
    """Keeps hashes of the ids that it has read, so that only a file with a match is read again."""

    def __init__(self, lake: Lake, key: str = "game_id") -> None:
        """Index the lake's games by their ids, or by another column, such as `moves_hash`."""
        self._lake, self._key = lake, key
        self._blocks = collections.deque([_Block()], maxlen=MAX_BLOCKS)

    def matches(
        self, files: Sequence[LakeFile], games: pa.Table, columns: Sequence[str] = ("game_id",)
    ) -> Iterator[tuple[LakeFile, pa.Table]]:
        """Each file that has some of `games` (`game_id`, `date`), with its rows of them."""
        if not (games.num_rows and files):
            return
        wanted = games[self._key].combine_chunks()
        for file in self._files_with_hashes(_files_to_search(files, games), _hashes(wanted)):
            rows = self._lake.read(file, columns)
            if (rows := rows.filter(pc.is_in(rows[self._key], wanted))).num_rows:
                yield file, rows

    def stored(self, files: Sequence[LakeFile], games: pa.Table, schema: pa.Schema) -> pa.Table:
        """The columns of `schema` as the files have them, for those `games` that they have."""
        found = (rows for _, rows in self.matches(files, games, schema.names))
        return pa.concat_tables([schema.empty_table(), *found])

    def absent(self, files: Sequence[LakeFile], games: pa.Table) -> pa.Table:
        """The first row for each of `games` that the files lack."""
        found = self.stored(files, games, pa.schema([("game_id", pa.string())]))
        known = pc.is_in(games["game_id"], value_set=found["game_id"])
        return games.filter(first_of_each(games["game_id"]) & ~known.to_numpy())

    def _files_with_hashes(self, files: Sequence[LakeFile], hashes: _Keys) -> list[LakeFile]:
        hits = set[str]().union(*(block.paths_with(hashes) for block in self._blocks))
        cached = set[str]().union(*(block.paths for block in self._blocks))
        unread = [file for file in files if file.path not in cached]
        for first in range(0, len(unread), PARALLEL_REQUESTS):
            some = unread[first : first + PARALLEL_REQUESTS]
            if len(self._blocks[-1].keys) >= BLOCK_IDS:
                self._blocks.append(_Block())  # which may push the oldest out
            self._blocks[-1].add(some, self._lake.store.map(self._read_hashes, some))
            hits |= self._blocks[-1].paths_with(hashes)
        return [file for file in files if file.path in hits]

    def _read_hashes(self, file: LakeFile) -> _Keys:
        return _hashes(self._lake.read(file, [self._key])[self._key])


def _hashes(ids: pa.Array) -> _Keys:
    """Return the ids' hashes in order, with the bits of the file's number cleared."""
    hashes = np.fromiter(map(hash, ids.to_numpy(zero_copy_only=False)), np.int64, len(ids))
    return np.sort(hashes.view(np.uint64) & ~_FILE_MASK)


def first_of_each(values: pa.ChunkedArray) -> np.typing.NDArray[np.bool_]:
    """Mark the places where a value appears for the first time."""
    return np.asarray(pc.index_in(values, value_set=values).to_numpy() == np.arange(len(values)))


def _files_to_search(files: Sequence[LakeFile], games: pa.Table) -> Sequence[LakeFile]:
    if sum(file.rows for file in files) <= SMALL_TABLE_ROWS or _has_undated_site_id(games):
        return files
    days = sorted(pc.unique(games["date"]).drop_null().to_pylist())
    return [file for file in files if file.dates is None or _touches(file.dates, days)]


def _has_undated_site_id(games: pa.Table) -> bool:
    """An undated copy of a game has the same site id, but not the same hashed id."""
    undated = games["game_id"].filter(pc.is_null(games["date"]))
    return bool(pc.any(pc.not_equal(pc.binary_length(undated), HASHED_ID_LENGTH)).as_py())


def _touches(span: tuple[datetime.date, datetime.date], days: list[datetime.date]) -> bool:
    # Differences, since adding the slack to a date could overflow it.
    nearest = bisect.bisect_left(days, -DATE_SLACK, key=lambda day: day - span[0])
    return nearest < len(days) and days[nearest] - span[1] <= DATE_SLACK
