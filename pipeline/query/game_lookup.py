"""The SQL functions behind the columns that `moves` and `player_games` take from `games`.

DuckDB drops an unused join only under an aggregate, but it calls a function only for a query that
reads its column. A row names its file, so only the parts that a query reads are looked at.
"""

import functools
import threading
from collections.abc import Callable

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.grading.events import SOURCE_COLUMNS, ask, with_events
from plymill.pipeline.query.snapshot import Snapshot
from plymill.schemas.records import LakeFile
from plymill.schemas.tables import EVENT_COLUMNS, GAMES

LOOKED_UP = pa.schema([*EVENT_COLUMNS, GAMES.field("utc_time"), ("ratings", pa.list_(pa.int32()))])
# The values that need no tags, which are slow to read, each with the columns that it does need.
_WITHOUT_TAGS = {
    "utc_time": ("utc_time", ["utc_time"]),
    "ratings": ("[white_elo, black_elo]", ["white_elo", "black_elo"]),
    "rating_pool": ("_lichess_pool(url, variant)", ["url", "variant"]),  # NULL for other sites
}

# One column of a full part takes about 300 kB. DuckDB reads one or two files on each thread.
_KEPT_COLUMNS = 256


class GameLookup:
    def __init__(self, snapshot: Snapshot, part_of_file: Callable[[str], str]) -> None:
        self._snapshot, self._part_of_file = snapshot, part_of_file
        self._games_files = {part.id: part.games for part in snapshot.parts}
        self._lock = threading.Lock()
        # The plies of older parts are sorted together, so they come in no order of files.
        has_older = any(part.is_outdated for part in snapshot.parts)
        self._column = functools.lru_cache(None if has_older else _KEPT_COLUMNS)(self._read_column)

    def function(self, name: str) -> Callable[[pa.ChunkedArray, pa.ChunkedArray], pa.Array]:
        """Return the function that gives a column, from rows' files and their `hash(game_id)`."""
        return lambda files, keys: self._values(name, files.combine_chunks(), keys.to_numpy())

    def _values(self, name: str, files: pa.Array, keys: npt.NDArray[np.uint64]) -> pa.Array:
        if len(pc.unique(files)) == 1:
            return self._values_in(name, files[0].as_py(), keys)
        encoded = files.dictionary_encode()
        numbers = encoded.indices.to_numpy()
        pieces = [
            self._values_in(name, file, keys[numbers == number])
            for number, file in enumerate(encoded.dictionary.to_pylist())
        ]
        return pa.concat_arrays(pieces).take(np.argsort(np.argsort(numbers, kind="stable")))

    def _values_in(self, name: str, file: str, keys: npt.NDArray[np.uint64]) -> pa.Array:
        with self._lock:
            known, values = self._column(name, file)
        return values.take(np.searchsorted(known, keys))

    def _read_column(self, name: str, file: str) -> tuple[npt.NDArray[np.uint64], pa.Array]:
        rows = self._keyed_values(name, self._games_files[self._part_of_file(file)]).sort_by("key")
        return rows["key"].to_numpy(), rows["value"].combine_chunks()

    def _keyed_values(self, name: str, games_file: LakeFile) -> pa.Table:
        if name in _WITHOUT_TAGS:
            value, columns = _WITHOUT_TAGS[name]
            games = self._snapshot.read_file(games_file, ["game_id", *columns])
            rows = ask(games, f"SELECT hash(game_id) AS key, {value} AS value FROM games")
            if name != "rating_pool" or not rows["value"].null_count:
                return rows
        games = self._snapshot.read_file(games_file, SOURCE_COLUMNS)
        return with_events(games, f"hash(game_id) AS key, {name} AS value")
