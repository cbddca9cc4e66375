"""The graded games that a layer does not cover yet. The lake itself says where to resume."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.coordinator.dispatcher import Dispatcher
from plymill.pipeline.coordinator.sources.source import Batch, Source
from plymill.pipeline.lake.index import GameIndex
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.layers import basis_of
from plymill.pipeline.lake.nesting import nested_by_id, nested_plies
from plymill.pipeline.lake.state import LakeState, Part
from plymill.schemas.layers import worker_kind
from plymill.schemas.records import LakeFile, Tally
from plymill.schemas.tables import GAME_ID
from plymill.schemas.tasks import LayerTask

_BATCH_GAMES = 2_000


class GameChoice(Protocol):
    """Some of an analysis's games."""

    def months(self, state: LakeState) -> set[str]:
        """Give the months that have any of them."""

    def among(self, state: LakeState, file: LakeFile, games: pa.Table) -> pa.ChunkedArray:
        """Give the ids of those that are in `games`: the ids and dates of a `games` file."""


# The id of the run whose games get a layer, another choice of games, or None for all games.
Wanted = str | GameChoice | None


class _RunGames:
    def __init__(self, lake: Lake, analysis: str, run: str) -> None:
        self._analysis, self._run, self._index = analysis, run, GameIndex(lake)

    def months(self, state: LakeState) -> set[str]:
        return {file.month for file in self._members(state)}

    def among(self, state: LakeState, file: LakeFile, games: pa.Table) -> pa.ChunkedArray:
        return self._index.stored(self._members(state), games, pa.schema([GAME_ID]))["game_id"]

    def _members(self, state: LakeState) -> list[LakeFile]:
        return state.files_of("run_games", self._analysis, self._run)


class UncoveredSource(Source[None]):
    """Reads the wanted games. A layer with a basis waits for it to cover a game first.

    Each game's row has its plies, and its rows in the basis, as columns of lists.
    """

    def __init__(self, lake: Lake, task: LayerTask, wanted: Wanted) -> None:
        self._task, self._wanted, self._store = task, wanted, lake.store
        self._count = count_uncovered(lake, task, wanted)

    @property
    def is_empty(self) -> bool:
        return not self._count

    def batches(self, dispatcher: Dispatcher) -> Iterator[Batch[None]]:
        lake = Lake(self._store)  # this thread's own view
        parts = _UncoveredParts(lake, self._task, self._wanted)
        while games := lake.consistently(parts.read_next):
            for first in range(0, len(games), _BATCH_GAMES):
                some = games.slice(first, _BATCH_GAMES)
                yield Batch(None, some, Tally(seen=len(some), selected=len(some)))
        yield Batch(None, is_last=True)

    def games_to_come(self, selected: int) -> int:
        return max(self._count - selected, 0)


def count_uncovered(lake: Lake, task: LayerTask, wanted: Wanted) -> int:
    return lake.consistently(_UncoveredParts(lake, task, wanted).count)


class _UncoveredParts:
    def __init__(self, lake: Lake, task: LayerTask, wanted: Wanted) -> None:
        self._lake, self._task = lake, task
        self._choice = _RunGames(lake, task.analysis, wanted) if isinstance(wanted, str) else wanted
        self._basis = basis_of(task.layer)
        self._visited: set[str] = set()
        self._unvisited = deque[Part]()
        self._listed_at = -1

    def count(self, state: LakeState) -> int:
        return sum(len(self._uncovered_ids(state, part)) for part in self._parts(state))

    def read_next(self, state: LakeState) -> pa.Table | None:
        """The uncovered games of the next part that has any. A compaction can repeat some."""
        if self._listed_at != state.number:
            self._unvisited = deque(p for p in self._parts(state) if p.id not in self._visited)
            self._listed_at = state.number
        games = None
        while self._unvisited and not games:
            part = self._unvisited[0]
            ids = self._uncovered_ids(state, part)
            games = self._read(part, ids) if len(ids) else None
            self._visited.add(self._unvisited.popleft().id)
        return games

    def _parts(self, state: LakeState) -> Iterator[Part]:
        """Yield the parts that may have a game without the layer, as far as the log can tell."""
        months = self._choice.months(state) if self._choice else None
        for part in state.parts(self._task.analysis):
            covered = sum(file.rows for file in part.layer("layer_games", self._task.layer.key))
            if covered < part.games.rows and (months is None or part.games.month in months):
                yield part

    def _uncovered_ids(self, state: LakeState, part: Part) -> pa.ChunkedArray:
        games = self._lake.read(part.games, ["game_id", "date"])
        ids = games["game_id"]
        covered = self._ids(part.layer("layer_games", self._task.layer.key))
        ids = ids.filter(pc.invert(pc.is_in(ids, covered)))
        if self._choice:
            ids = ids.filter(pc.is_in(ids, self._choice.among(state, part.games, games)))
        if self._basis:
            ids = ids.filter(pc.is_in(ids, self._ids(part.layer("layer_games", self._basis))))
        return ids

    def _ids(self, files: Sequence[LakeFile]) -> pa.ChunkedArray:
        columns = [self._lake.read(file, ["game_id"])["game_id"] for file in files]
        return pa.chunked_array([chunk for ids in columns for chunk in ids.chunks], pa.string())

    def _read(self, part: Part, ids: pa.ChunkedArray) -> pa.Table:
        kind, games = worker_kind(self._task.layer.kind), self._lake.read(part.games)
        plies = self._lake.read(part.plies, kind.ply_columns)
        games = games.append_column("plies", nested_plies(games, plies))
        if len(ids) < len(games):
            games = games.filter(pc.is_in(games["game_id"], ids))
        if self._basis and kind.basis:
            for name, schema in kind.basis.tables.items():
                stored = map(self._lake.read, part.layer(name, self._basis))
                rows = pa.concat_tables([schema.empty_table(), *stored])
                games = games.append_column(name, nested_by_id(games, rows))
        return games
