"""Choosing which of a lake's graded games get a layer, by run, filter and sample."""

from collections.abc import Sequence

import duckdb
import pyarrow as pa

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.base.sqltext import render_sql
from plymill.pipeline.grading.catalog import load_methods
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.query.connection import on_newest_snapshot
from plymill.pipeline.query.filters import filter_condition
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.sampling.pool import MEMORY_LIMIT
from plymill.schemas.analysis import Analysis
from plymill.schemas.records import LakeFile, Run
from plymill.schemas.selection import Selection


class SelectedGames:
    """The games are chosen once, and listed in a table that can spill to disk."""

    def __init__(
        self,
        lake: Lake,
        analysis: Analysis,
        runs: Sequence[Run],
        selection: Selection,
        where: str | None,
    ) -> None:
        condition = filter_condition(selection.filters, analysis, where)
        query = render_sql(
            "pipeline/sampling/layer_games.sql", selection=selection, condition=condition
        )

        def scope() -> Scope:
            return Scope(Snapshot(lake, [analysis.name], runs), load_methods(()))

        try:
            self._database = on_newest_snapshot(
                lake, scope, MEMORY_LIMIT, lambda database: database.execute(query)
            )
        except duckdb.Error as error:
            if where is None:
                raise
            raise UsageError(
                f"--where cannot be used on `games`. {printable(str(error).splitlines()[0])}"
            ) from None
        self.count = len(self._database.table("chosen_games"))
        months = self._database.execute("SELECT DISTINCT month FROM chosen_games").fetchall()
        self._months = {month for (month,) in months}

    def months(self, state: LakeState) -> set[str]:
        return self._months

    def among(self, state: LakeState, file: LakeFile, games: pa.Table) -> pa.ChunkedArray:
        with self._database.cursor() as cursor:  # a source reads on a thread of its own
            cursor.register("part_games", games)
            query = render_sql("pipeline/sampling/layer_games_of_part.sql", file=file)
            return cursor.sql(query).to_arrow_table()["game_id"]

    def close(self) -> None:
        self._database.close()
