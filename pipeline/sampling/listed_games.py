"""Reading the games that some runs list, part by part, while the lake goes on changing."""

import functools
from collections.abc import Iterator, Mapping, Sequence

import duckdb
import pyarrow as pa

from plymill.base.sqltext import render_sql
from plymill.pipeline.grading.catalog import load_methods
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState, Part
from plymill.pipeline.query.connection import on_newest_snapshot
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.sampling.pool import MEMORY_LIMIT
from plymill.schemas.records import Run

_READ_IDS = "SELECT _listed_id(0)"
_MARK_READ = "DELETE FROM members WHERE game_id IN (SELECT game_id FROM part_games)"


class ListedGames:
    """Each game is read once, from whichever part holds it when its turn comes.

    The table `members` has those that are left, so a compaction can move them to other parts.
    """

    def __init__(self, lake: Lake, runs: Sequence[Run], *, needs_ids: bool) -> None:
        self._lake, self._analysis = lake, runs[0].analysis

        def list_members(database: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
            if needs_ids:  # read them now, while the snapshot's files are there
                database.execute(_READ_IDS).fetchall()
            return database.execute(render_sql("pipeline/sampling/members.sql"))

        def scope() -> Scope:
            return Scope(Snapshot(lake, [self._analysis], runs), load_methods(()))

        self._database = on_newest_snapshot(lake, scope, MEMORY_LIMIT, list_members)
        self._left = self._total = len(self._database.table("members"))
        months = self._database.execute("SELECT DISTINCT month FROM members").fetchall()
        # A part that comes later may hold a replaced game under any month, so none is ruled out.
        self._first_parts = {part.id for part in lake.state.parts(self._analysis)}
        self._done = {
            part.id
            for part in lake.state.parts(self._analysis)
            if (part.games.month,) not in months
        }
        self._waiting: list[Part] = []
        self._listed_at = -1

    @property
    def share_read(self) -> float:
        return 1 - self._left / self._total

    def by_part(self, values: Mapping[str, object]) -> Iterator[tuple[pa.Table, bytes]]:
        """The rows of part_games.sql, which `values` fill in, and the bytes of the part's plies."""
        read_next = functools.partial(self._read_next, values)
        while self._left and (found := self._lake.consistently(read_next)):
            yield found

    def close(self) -> None:
        self._database.close()

    def _read_next(
        self, values: Mapping[str, object], state: LakeState
    ) -> tuple[pa.Table, bytes] | None:
        if self._listed_at != state.number:
            parts = state.parts(self._analysis)
            self._waiting = [part for part in reversed(parts) if part.id not in self._done]
            self._listed_at = state.number
        if not self._waiting:
            return None
        part = self._waiting[-1]
        self._database.register("part_games", self._lake.read(part.games))
        file = part.games if part.id in self._first_parts else None
        query = render_sql("pipeline/sampling/part_games.sql", file=file, **values)
        games: pa.Table = self._database.sql(query).to_arrow_table()
        plies = self._lake.content(part.plies) if games else b""
        self._database.register("part_games", games)
        self._database.execute(_MARK_READ)
        self._left -= len(games)
        self._done.add(self._waiting.pop().id)
        return games, plies
