"""The errors that the lines and Maia layers describe."""

import pyarrow as pa

from plymill.pipeline.grading.batch import batch_of
from plymill.pipeline.grading.catalog import built_in_methods

_ERRORS = """
    SELECT _row, win_loss FROM _graded('steps', 'pawnbook')
    WHERE classification IN ('inaccuracy', 'mistake', 'blunder') AND is_best IS NOT TRUE
    ORDER BY _row
"""


def error_rows(games: pa.Table, plies: pa.Table) -> pa.Table:
    """Return the rows of `plies` that `pawnbook` calls errors, each with its `win_loss`."""
    with batch_of(games, plies, built_in_methods()) as batch:
        found = batch.sql(_ERRORS).to_arrow_table()
    return plies.take(found["_row"]).append_column("win_loss", found["win_loss"])
