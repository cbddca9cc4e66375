"""A game's rows of other tables as a list in its own row, so that they stay together."""

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc


def nested_plies(games: pa.Table, plies: pa.Table) -> pa.Array:
    """A list of plies for each game. `plies` must follow the order of `games`."""
    return _lists(plies, games["ply_count"].to_numpy())


def nested_by_id(games: pa.Table, rows: pa.Table) -> pa.Array:
    """A list for each game of the rows that have its `game_id`, in their order."""
    rows = rows.filter(pc.is_in(rows["game_id"], games["game_id"]))
    owners = pc.index_in(rows["game_id"], games["game_id"]).to_numpy()
    counts = np.bincount(owners, minlength=len(games))
    return _lists(rows.take(np.argsort(owners, kind="stable")), counts)


def unnested(lists: pa.ChunkedArray) -> pa.Table:
    """The rows of all lists, in order."""
    rows = pc.list_flatten(lists)
    return pa.table(rows.flatten(), names=[field.name for field in rows.type])


def _lists(rows: pa.Table, counts: npt.NDArray[np.integer]) -> pa.Array:
    offsets = np.append(0, np.cumsum(counts)).astype(np.int32)
    columns = [column.combine_chunks() for column in rows.columns]
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(columns, rows.column_names))
