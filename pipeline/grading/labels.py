"""The labels that are stored with each ply."""

import numpy as np
import pyarrow as pa

from plymill.pipeline.grading.batch import batch_of
from plymill.pipeline.grading.catalog import built_in_methods
from plymill.schemas.tables import PLIES

_LABEL_METHODS = {"classification": "pawnbook", "judgement": "lichess"}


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
