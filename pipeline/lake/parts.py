"""The size and row order of a part."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.lake.state import Part
from plymill.schemas.tasks import Size

# Large enough that a month is thousands of files, not millions; small enough to sort in memory.
PART_PLIES = 1_000_000
# These bound the memory of very short games, and of games with very long tags.
PART_GAMES = 50_000
PART_BYTES = 64 * 2**20
# A file this full is left as it is: one more shard, or a merge, could overfill it.
FULL_SHARE = 0.75
_EXPANSION = 8  # of a `games` file when it is read
_GAME_ORDER = [("month", "ascending"), ("game_id", "ascending")]


def share_of_part(size: Size) -> float:
    return max(size.plies / PART_PLIES, size.games / PART_GAMES, size.bytes / PART_BYTES)


def in_batches(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """Small parts of one analysis go together, as a player's archive has one for every month."""
    batch: list[Part] = []
    size = Size()
    for part in sorted(parts, key=lambda part: part.games.analysis):
        size += (own := Size(part.games.rows, part.plies.rows, _EXPANSION * part.games.size))
        if batch and (share_of_part(size) > 1 or part.games.analysis != batch[0].games.analysis):
            yield batch
            batch, size = [], own
        batch.append(part)
    if batch:
        yield batch


def by_month(rows: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    """Yield each month with its rows. `rows` must be sorted by month."""
    first = 0
    for each in pc.value_counts(rows["month"]).to_pylist():
        yield each["values"], rows.slice(first, each["counts"])
        first += each["counts"]


def sorted_by_month(rows: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    """Yield each month with its rows, sorted by game. `rows` may be in any order."""
    return by_month(rows.sort_by(_GAME_ORDER))


def in_game_order(
    games: pa.Table, plies: pa.Table, keep: pa.ChunkedArray
) -> tuple[pa.Table, pa.Table]:
    """The first copy of each game in `keep`, sorted by month, game and ply.

    `plies` must hold each game's plies together and in the order of `games`. Moving them as
    whole runs costs a fraction of sorting them.
    """
    chosen = pc.index_in(keep, value_set=games["game_id"])
    order = pc.sort_indices(
        games.select(["month", "game_id"]).take(chosen),
        _GAME_ORDER,
    )
    rows = chosen.take(order).to_numpy()
    all_counts = games["ply_count"].to_numpy().astype(np.int64)
    counts, old_starts = all_counts[rows], (np.cumsum(all_counts) - all_counts)[rows]
    shifts = np.repeat(old_starts - (np.cumsum(counts) - counts), counts)
    positions = pa.array(np.arange(len(shifts)) + shifts)
    # Column by column, so that only one is ever held twice, by us or by the allocator.
    schema, columns = plies.schema, plies.columns
    del plies
    for number in range(len(columns)):
        columns[number] = columns[number].take(positions)
        pa.default_memory_pool().release_unused()
    return games.take(rows), pa.Table.from_arrays(columns, schema=schema)
