"""How a method scores equal centipawn losses from different starting evals."""

import pyarrow as pa

from plymill.pipeline.grading.macros import macro_script, open_database, quoted, read_sql
from plymill.schemas.method import Method


def sensitivity_study(method: Method) -> pa.Table:
    """The 136 cases, with evals from the mover's view."""
    with open_database(threads=1) as database:
        database.execute(macro_script([method]) + read_sql("sensitivity"))
        rows = database.sql(f"FROM study({quoted(method.name)})").to_arrow_table()
    return rows.drop_columns("loss_index" if method.move.measure == "accuracy" else "accuracy")
