"""Merging graded shards into the files of a part: sorted, scored and encoded."""

import functools
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.grading.batch import bounded_batches
from plymill.pipeline.grading.catalog import built_in_methods
from plymill.pipeline.grading.labels import ADDED_COLUMNS, LABEL_METHODS, derived_columns
from plymill.pipeline.grading.scores import score_batch, scores_layer
from plymill.pipeline.lake.change import Change, new_name
from plymill.pipeline.lake.parts import by_month, in_game_order
from plymill.pipeline.lake.staging import TaskFile
from plymill.schemas.tables import STORED_PLIES, with_columns

_FEW_GAMES_A_MONTH = 10


def merge_shards(
    analysis: str, results: Sequence[TaskFile], leave_out: pa.ChunkedArray | None = None
) -> Change:
    """One part for each month, with one copy of each game."""
    graded = pa.concat_tables(result.table("games") for result in results)
    ids = pc.unique(graded["game_id"])
    if leave_out is not None:
        ids = ids.filter(pc.invert(pc.is_in(ids, leave_out)))
    if not len(ids):
        return Change()
    # Dictionaries halve the memory of a large part, but slow the writing of many tiny ones.
    packed = len(ids) > _FEW_GAMES_A_MONTH * len(pc.unique(graded["month"]))
    games, plies = in_game_order(
        graded,
        pa.concat_tables(result.table("plies", packed=packed) for result in results),
        keep=pa.chunked_array([ids]),
    )
    cpu_seconds = sum(result.stats().cpu_seconds for result in results)
    cpu_per_ply = cpu_seconds / max(1, pc.sum(graded["ply_count"]).as_py())
    return parts_of(analysis, games, plies, cpu_per_ply)


def parts_of(analysis: str, games: pa.Table, plies: pa.Table, cpu_per_ply: float) -> Change:
    """The files of games that are sorted by month. It labels their plies and scores them."""
    layer, (plies, scores) = scores_layer(), _graded(games, plies)
    change, first_ply, first_game = Change(layers=[layer]), 0, 0
    for month, month_games in by_month(games):
        month_plies = plies.slice(first_ply, pc.sum(month_games["ply_count"]).as_py())
        add = functools.partial(change.add, analysis=analysis, month=month, part=new_name())
        add("games", month_games, cpu_seconds=cpu_per_ply * month_plies.num_rows)
        add("plies", month_plies)
        add("player_games", scores.slice(2 * first_game, 2 * len(month_games)), scope=layer.key)
        first_ply += month_plies.num_rows
        first_game += month_games.num_rows
    return change


def _graded(games: pa.Table, plies: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The rows of `plies` as they are stored, and those of `player_games`."""
    derived, scores = [], []
    for batch in bounded_batches(games, plies, built_in_methods()):
        derived.append(derived_columns(batch, [*LABEL_METHODS, *ADDED_COLUMNS]))
        scores.append(score_batch(batch))
    columns = pa.concat_tables(derived)
    plies = with_columns(plies, {name: columns[name] for name in columns.column_names})
    return plies.select(STORED_PLIES.names), pa.concat_tables(scores)
