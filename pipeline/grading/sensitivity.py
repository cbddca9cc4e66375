"""How a method scores equal centipawn losses from different starting evals."""

import pyarrow as pa

from plymill.base.database import open_database
from plymill.base.sqltext import quoted, read_sql
from plymill.pipeline.grading.macros import macro_script
from plymill.schemas.method import Method
from plymill.schemas.tables import TEXT, column

CASES = pa.schema(
    [
        column("method", TEXT, "The method's name."),
        column("kind", TEXT, "`grid`, or `clipping` for a case that starts beyond 1000 cp."),
        column("color", TEXT, "The mover's colour."),
        column("before_cp", pa.int32(), "The eval before the move, from the mover's view."),
        column("after_cp", pa.int32(), "The eval after the move, from the mover's view."),
        column("lost_cp", pa.int32(), "`before_cp` minus `after_cp`."),
        column("win_percent_before", pa.float64(), "The mover's win percent before the move."),
        column("win_percent_after", pa.float64(), "The mover's win percent after the move."),
        column("win_loss", pa.float64(), "Win percent that the move lost."),
        column("accuracy", pa.float64(), "The move's accuracy, if the method measures that."),
        column("loss_index", pa.float64(), "Its loss index, if the method measures that instead."),
        column("label", TEXT, "The method's label for the move."),
    ]
)


def sensitivity_study(method: Method) -> pa.Table:
    """The 136 cases, with evals from the mover's view."""
    with open_database(threads=1) as database:
        database.execute(macro_script([method]) + read_sql("sensitivity"))
        rows = (
            database.sql(f"FROM study({quoted(method.name)})").to_arrow_table().select(CASES.names)
        )
    return rows.drop_columns("loss_index" if method.move.measure == "accuracy" else "accuracy")
