"""The SQL functions behind the columns that layers add to `moves`.

DuckDB drops an unused join only under an aggregate, but it calls a function only for a query that
reads its column. A ply names its file, so only the layers of a few parts are in memory at a time.
"""

import functools
import threading
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.cores import core_count
from plymill.pipeline.pgn.lines import Integers
from plymill.pipeline.query.snapshot import Snapshot
from plymill.schemas.layers import LAYER_COLUMNS, LAYER_TABLES, MoveColumn
from plymill.schemas.tables import conform

_NO_GAME = -1


class _PartRows:
    """One part's rows in some tables of a layer. A column is read when it is first needed."""

    def __init__(self, read: Callable[[list[str]], pa.Table]) -> None:
        self._read = read
        self._columns: dict[str, pa.Array] = {}
        rows = read(["game_id", "ply"])
        games = rows["game_id"].combine_chunks().dictionary_encode()
        self._numbers = {game: number for number, game in enumerate(games.dictionary.to_pylist())}
        keys = _keys(games.indices.to_numpy(), rows["ply"].to_numpy())
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def column(self, name: str) -> pa.Array:
        if name not in self._columns:
            # `ply` gives the number of rows, where a file lacks the column.
            self._columns[name] = self._read([name, "ply"])[name].combine_chunks()
        return self._columns[name]

    def places(self, game_ids: pa.Array, plies: Integers) -> pa.Array:
        """Give the number of each ply's row, or NULL if it has none."""
        if not len(self._keys):
            return pa.nulls(len(plies), pa.int64())
        games = game_ids.dictionary_encode()
        numbers = [self._numbers.get(game, _NO_GAME) for game in games.dictionary.to_pylist()]
        wanted = _keys(np.array(numbers)[games.indices.to_numpy()], plies)
        found = np.searchsorted(self._keys, wanted).clip(max=len(self._keys) - 1)
        return pa.array(self._order[found], mask=self._keys[found] != wanted)


def _keys(game_numbers: Integers, plies: Integers) -> Integers:
    return game_numbers.astype(np.int64) << 32 | plies


class MoveLookup:
    def __init__(self, snapshot: Snapshot, part_of_file: Callable[[str], str]) -> None:
        self._snapshot, self._part_of_file = snapshot, part_of_file
        self._parts = {part.id: part for part in snapshot.parts}
        self._lock = threading.Lock()
        # DuckDB's threads go through the files in order, and several share a full one.
        kept_parts = 2 + core_count() // 4
        self._rows = {
            column.tables: functools.lru_cache(kept_parts)(
                functools.partial(self._read_rows, kind, column.tables)
            )
            for kind, column in LAYER_COLUMNS
        }

    def function(self, column: MoveColumn) -> Callable[..., pa.Array]:
        """Return the function that gives a column, from plies' files, games and numbers."""

        def values(
            files: pa.ChunkedArray, games: pa.ChunkedArray, plies: pa.ChunkedArray
        ) -> pa.Array:
            runs = pc.run_end_encode(files.combine_chunks())
            ends, game_ids, numbers = (
                runs.run_ends.to_pylist(),
                games.combine_chunks(),
                plies.to_numpy(),
            )
            return pa.concat_arrays(
                self._values(column, file, game_ids[start:end], numbers[start:end])
                for file, start, end in zip(runs.values.to_pylist(), [0, *ends], ends, strict=False)
            )

        return values

    def _values(self, column: MoveColumn, file: str, games: pa.Array, plies: Integers) -> pa.Array:
        with self._lock:
            rows = self._rows[column.tables](file)
            values = rows.column(column.stored_name)
        return values.take(rows.places(games, plies - 1 if column.start_table else plies))

    def _read_rows(self, kind: str, tables: tuple[str, ...], file: str) -> _PartRows:
        part = self._parts[self._part_of_file(file)]
        layer = self._snapshot.current_layers[part.games.analysis].get(kind)
        files = [each for table in tables for each in part.layer(table, layer.key)] if layer else []

        def read(names: list[str]) -> pa.Table:
            """Read some columns, with NULL in those that an outdated layer lacks."""
            schema = pa.schema(map(LAYER_TABLES[tables[0]].field, names))
            pieces = (conform(self._snapshot.read_file(each, names), schema) for each in files)
            return pa.concat_tables([schema.empty_table(), *pieces])

        return _PartRows(read)
