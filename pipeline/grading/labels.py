"""The labels that are stored with each ply."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.grading.batch import batch_of
from plymill.pipeline.grading.book.marking import mark_book
from plymill.pipeline.grading.catalog import built_in_methods
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import PLIES, with_columns

_LABEL_METHODS = {"classification": "pawnbook", "judgement": "lichess"}


def finished_plies(analysis: Analysis, games: pa.Table, plies: pa.Table) -> pa.Table:
    """Plies that have their evals, with their book moves and labels."""
    plies = label_plies(games, mark_book(games, plies))
    return plies if analysis.engine else _with_implied_best_moves(games, plies)


def _with_implied_best_moves(games: pa.Table, plies: pa.Table) -> pa.Table:
    """Lichess names a best move at every error. Where it names none, that move was played."""
    with_best = pc.unique(plies.filter(pc.is_valid(plies["best_uci"]))["game_id"])
    is_implied = pc.and_(
        pc.and_(pc.is_valid(plies["judgement"]), pc.is_null(plies["best_uci"])),
        pc.is_in(plies["game_id"], with_best),
    )
    if not pc.any(is_implied).as_py():
        return plies
    best = pc.if_else(is_implied, plies["uci"], plies["best_uci"])
    return label_plies(games, with_columns(plies, {"best_uci": best}))


def label_plies(games: pa.Table, plies: pa.Table) -> pa.Table:
    """`plies`, in the same order, with `classification` and `judgement` filled."""
    if not len(plies):
        return plies
    with batch_of(games, plies, built_in_methods()) as batch:
        for name, method in _LABEL_METHODS.items():
            rows = batch.sql(
                f"SELECT _row, label FROM _graded('steps', '{method}')"
            ).to_arrow_table()
            labels = rows["label"].take(np.argsort(rows["_row"].to_numpy(), kind="stable"))
            plies = plies.set_column(plies.column_names.index(name), PLIES.field(name), labels)
    return plies
