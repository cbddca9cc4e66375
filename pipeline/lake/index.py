"""Finding out which games a table already has, without reading the whole of a large lake."""

import bisect
import datetime
import itertools
from collections import OrderedDict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.lake.lake import Lake
from plymill.schemas.records import LakeFile

# Two exports of one game can disagree by a day, when one gives local time.
DATE_SLACK = datetime.timedelta(days=1)
# Up to this many ids, all are searched, which also finds a copy whose date is wrong.
SMALL_TABLE_ROWS = 1_000_000
HASHED_ID_LENGTH = 32  # every site's ids are shorter
CACHE_BYTES = 64 * 2**20
FILES_PER_PROBE = 64


class GameIndex:
    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self._ids = OrderedDict[str, pa.Array]()
        self._cached_bytes = 0

    def matches(
        self, files: Sequence[LakeFile], games: pa.Table
    ) -> Iterator[tuple[LakeFile, pa.Array]]:
        """Each file that has some of `games` (`game_id`, `date`), with the row numbers there."""
        if not games.num_rows:
            return
        wanted = games["game_id"].combine_chunks()
        suspects = _files_to_search(files, games)
        for start in range(0, len(suspects), FILES_PER_PROBE):
            group = suspects[start : start + FILES_PER_PROBE]
            ids = pa.chunked_array([self._ids_of(file) for file in group], pa.string())
            hits = np.flatnonzero(pc.is_in(ids, value_set=wanted).to_numpy())
            edges = [0, *itertools.accumulate(file.rows for file in group)]
            for file, (first, end) in zip(group, itertools.pairwise(edges), strict=True):
                rows = hits[np.searchsorted(hits, first) : np.searchsorted(hits, end)]
                if len(rows):
                    yield file, pa.array(rows - first)

    def stored(self, files: Sequence[LakeFile], games: pa.Table, schema: pa.Schema) -> pa.Table:
        """The columns of `schema` as the files have them, for those `games` that they have."""
        found = [
            self._lake.read(file, schema.names).take(rows)
            for file, rows in self.matches(files, games)
        ]
        return pa.concat_tables([schema.empty_table(), *found])

    def absent(self, files: Sequence[LakeFile], games: pa.Table) -> pa.Table:
        """The first row for each of `games` that the files lack."""
        found = [self._ids_of(file).take(rows) for file, rows in self.matches(files, games)]
        known = pc.is_in(games["game_id"], value_set=pa.chunked_array(found, pa.string()))
        return games.filter(first_of_each(games["game_id"]) & ~known.to_numpy())

    def _ids_of(self, file: LakeFile) -> pa.Array:
        if file.path not in self._ids:
            ids = self._lake.read(file, ["game_id"])["game_id"].combine_chunks()
            while self._ids and self._cached_bytes + ids.nbytes > CACHE_BYTES:
                self._cached_bytes -= self._ids.popitem(last=False)[1].nbytes
            self._ids[file.path] = ids
            self._cached_bytes += ids.nbytes
        self._ids.move_to_end(file.path)
        return self._ids[file.path]


def first_of_each(values: pa.ChunkedArray) -> np.typing.NDArray[np.bool_]:
    """True where a value appears for the first time."""
    return np.asarray(pc.index_in(values, value_set=values).to_numpy() == np.arange(len(values)))


def _files_to_search(files: Sequence[LakeFile], games: pa.Table) -> Sequence[LakeFile]:
    if sum(file.rows for file in files) <= SMALL_TABLE_ROWS or _any_could_be_anywhere(games):
        return files
    days = sorted(pc.unique(games["date"]).drop_null().to_pylist())
    return [file for file in files if file.dates is None or _touches(file.dates, days)]


def _any_could_be_anywhere(games: pa.Table) -> bool:
    """A copy that has lost its date keeps a site's id, whereas a hashed id covers the date."""
    undated = games["game_id"].filter(pc.is_null(games["date"]))
    return bool(pc.any(pc.not_equal(pc.binary_length(undated), HASHED_ID_LENGTH)).as_py())


def _touches(span: tuple[datetime.date, datetime.date], days: list[datetime.date]) -> bool:
    # Differences, since adding the slack to a date could overflow it.
    nearest = bisect.bisect_left(days, -DATE_SLACK, key=lambda day: day - span[0])
    return nearest < len(days) and days[nearest] - span[1] <= DATE_SLACK
