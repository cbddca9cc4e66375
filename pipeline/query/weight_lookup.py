"""The SQL function behind `player_games.sample_weight`.

With a join in the view, most queries would read the runs' lists of games, whether or not they use
the weight. DuckDB calls a function only for a query that reads its column.
"""

import threading
from collections.abc import Callable

import duckdb
import numpy as np
import numpy.typing as npt
import pyarrow as pa

from plymill.base.assets import read_asset

_Table = tuple[npt.NDArray[np.uint64], npt.NDArray[np.float64]]


class WeightLookup:
    """The first call reads all weights, and keeps them in 16 bytes a game."""

    def __init__(self, connect: Callable[[], duckdb.DuckDBPyConnection]) -> None:
        self._connect = connect  # to another database, since the caller's is busy with its query
        self._lock = threading.Lock()
        self._table: _Table | None = None

    def weights_of(self, keys: pa.ChunkedArray) -> pa.Array:
        """Look up each game's sample weight. It is NULL for a game that no run lists."""
        known, weights = self._loaded()
        if not len(known):
            return pa.nulls(len(keys), pa.float64())
        wanted = keys.to_numpy()
        places = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        return pa.array(weights[places], mask=known[places] != wanted)

    def _loaded(self) -> _Table:
        with self._lock:
            if self._table is None:
                with self._connect() as connection:
                    query = read_asset("pipeline/query/weight_lookup.sql")
                    rows = connection.sql(query).to_arrow_table()
                self._table = rows["key"].to_numpy(), rows["sample_weight"].to_numpy()
            return self._table
