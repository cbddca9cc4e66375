"""The games that a study has chosen, found part by part so that memory does not grow."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import pyarrow as pa

from plymill.base.progress_log import with_progress
from plymill.base.sqltext import render_sql
from plymill.pipeline.lake.parts import share_of_part
from plymill.pipeline.lake.state import Part
from plymill.pipeline.query.snapshot import Snapshot
from plymill.publishing.chosen_runs import Mentions
from plymill.schemas.records import LakeFile, Run
from plymill.schemas.tasks import Size
from plymill.statistics.workspace import Workspace
from plymill.studies.selection.study import Study

_LIST_CHOSEN = """
    CREATE TEMP TABLE chosen AS
    SELECT game_id, month, date, weight::DOUBLE AS sample_weight FROM selected ORDER BY month, date
"""


@dataclass(frozen=True)
class PartsToMerge:
    """Parts of one month and format whose chosen games fit into one part."""

    parts: list[Part]
    games: pa.Table  # `game_id` and `sample_weight`

    @property
    def is_one_whole_part(self) -> bool:
        return len(self.parts) == 1 and len(self.games) == self.parts[0].games.rows


class ChosenGames:
    """The games of one analysis that a study has chosen."""

    def __init__(self, snapshot: Snapshot, workspace: Workspace) -> None:
        self.snapshot, self.analysis = snapshot, snapshot.analyses[0]
        self.is_weighted = workspace.is_weighted
        self._connection = workspace.connection.execute(_LIST_CHOSEN)
        self.count = len(self._connection.table("chosen"))
        self._is_all = self.count == sum(part.games.rows for part in snapshot.parts)

    def among(self, file: LakeFile) -> pa.Table:
        """The `game_id` and `sample_weight` of the file's games that are chosen."""
        ids = self.snapshot.read_file(file, ["game_id"])
        if self._is_all and not self.is_weighted:
            return ids.append_column("sample_weight", pa.repeat(1.0, len(ids)))
        self._connection.register("file_games", ids)
        query = render_sql("publishing/among.sql", file=file)
        return self._connection.sql(query).to_arrow_table()

    def mentions(self, runs: Collection[Run]) -> Mentions:
        """The games' dumps, and the names in these runs' filters that occur in the games."""
        query = render_sql(
            "publishing/mentioned.sql",
            players=sorted({name for run in runs for name in run.selection.filters.players}),
            terminations=sorted({t for run in runs for t in run.selection.filters.terminations}),
        )
        return set(self._connection.sql(query).fetchall())

    def by_part(self) -> Iterator[PartsToMerge]:
        """Yield the games part by part, in the order of their dates."""

        def kind(part: Part) -> tuple[str, bool]:
            return part.games.month, part.is_outdated

        ordered = sorted(self.snapshot.parts, key=lambda part: (kind(part), part.games.dates or ()))
        parts, games, size = list[Part](), list[pa.Table](), Size()
        for part in with_progress(ordered, "Exported", "parts"):
            if not (chosen := self.among(part.games)):
                continue
            own = Size(len(chosen), part.plies.rows * len(chosen) // part.games.rows)
            if parts and (kind(part) != kind(parts[0]) or share_of_part(size + own) > 1):
                yield PartsToMerge(parts, pa.concat_tables(games))
                parts, games, size = [], [], Size()
            parts.append(part)
            games.append(chosen)
            size += own
        if parts:
            yield PartsToMerge(parts, pa.concat_tables(games))


def chosen_by(study: Study) -> list[ChosenGames]:
    """List a study's own games, and then those of the deeper analysis that corrects it."""
    workspaces = study.estimator.workspaces
    chosen = [ChosenGames(study.scope.snapshot, workspaces.whole)]
    if study.deep_snapshot and workspaces.deep:
        chosen.append(ChosenGames(study.deep_snapshot, workspaces.deep))
    return chosen
