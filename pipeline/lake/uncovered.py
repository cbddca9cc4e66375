"""The graded games that a layer does not cover yet, read part by part and cut into shards."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.lake.index import GameIndex
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.layers import basis_of
from plymill.pipeline.lake.state import LakeState, Part
from plymill.schemas.layers import LAYER_TABLES, PositionsSettings
from plymill.schemas.records import LakeFile
from plymill.schemas.tables import PLIES
from plymill.schemas.tasks import LayerTask

Tables = dict[str, pa.Table]

_FOR_POSITIONS = ("analysis", "month", "game_id", "ply", "uci", "judgement", "eval_cp", "eval_mate")
_BASIS_TABLES = ("searched_errors", "lines")


class Uncovered:
    """Of one run's games, or of all. A layer with a basis waits for it to cover a game first."""

    def __init__(self, lake: Lake, task: LayerTask, run: str | None) -> None:
        self._lake, self._task, self._run = lake, task, run
        self._basis = basis_of(task.layer)
        self._index = GameIndex(lake)
        self._visited: set[str] = set()
        self._unvisited = deque[Part]()
        self._listed_at = -1
        # A compaction moves games to a new part, where these must not be found again.
        self._reserved: set[str] = set()
        self._held: Tables | None = None

    def count(self) -> int:
        return self._lake.consistently(
            lambda state: sum(len(self._wanted(state, part)) for part in self._parts(state))
        )

    def cut(self, size: int) -> Tables | None:
        """A task's tables for up to `size` games, which are reserved until `release`."""
        pieces = []
        while size and (held := self._held or self._lake.consistently(self._read_next)):
            piece, rest = _split(held, size)
            self._held = rest if rest["games"].num_rows else None
            self._reserved.update(piece["games"]["game_id"].to_pylist())
            size -= piece["games"].num_rows
            pieces.append(piece)
        if not pieces:
            return None
        return {name: pa.concat_tables(piece[name] for piece in pieces) for name in pieces[0]}

    def release(self, game_ids: Iterable[str]) -> None:
        self._reserved.difference_update(game_ids)

    def look_again(self) -> None:
        """Start over, since a game may have been replaced while its old copy was reserved."""
        self._visited.clear()
        self._listed_at, self._held = -1, None

    def _read_next(self, state: LakeState) -> Tables | None:
        if self._listed_at != state.number:
            self._unvisited = deque(p for p in self._parts(state) if p.id not in self._visited)
            self._listed_at = state.number
        tables = None
        while self._unvisited and not tables:
            part = self._unvisited[0]
            wanted = self._wanted(state, part)
            wanted = wanted.filter(pc.invert(_among(wanted, self._reserved)))
            tables = self._read(part, wanted) if len(wanted) else None
            self._visited.add(self._unvisited.popleft().id)
        return tables

    def _parts(self, state: LakeState) -> Iterator[Part]:
        """Those that the log alone cannot rule out."""
        months = {file.month for file in self._members(state)}
        for part in state.parts(self._task.analysis):
            covered = sum(file.rows for file in part.layer("layer_games", self._task.layer.key))
            if covered < part.games.rows and (not self._run or part.games.month in months):
                yield part

    def _members(self, state: LakeState) -> list[LakeFile]:
        return state.files_of("run_games", self._task.analysis, self._run) if self._run else []

    def _wanted(self, state: LakeState, part: Part) -> pa.ChunkedArray:
        games = self._lake.read(part.games, ["game_id", "date"])
        ids = games["game_id"]
        unwanted = [self._ids(part.layer("layer_games", self._task.layer.key))]
        if self._run:
            unwanted.append(self._index.absent(self._members(state), games)["game_id"])
        for some in unwanted:
            ids = ids.filter(pc.invert(pc.is_in(ids, some)))
        if self._basis:
            ids = ids.filter(pc.is_in(ids, self._ids(part.layer("layer_games", self._basis))))
        return ids

    def _ids(self, files: Sequence[LakeFile]) -> pa.ChunkedArray:
        columns = [self._lake.read(file, ["game_id"])["game_id"] for file in files]
        return pa.chunked_array([chunk for ids in columns for chunk in ids.chunks], pa.string())

    def _read(self, part: Part, ids: pa.ChunkedArray) -> Tables:
        columns = _FOR_POSITIONS if self._task.layer.kind == PositionsSettings.kind else PLIES.names
        tables = {
            "games": self._lake.read(part.games),
            "plies": self._lake.read(part.plies, columns),
        }
        if self._basis:
            for name in _BASIS_TABLES:
                stored = map(self._lake.read, part.layer(name, self._basis))
                tables[name] = pa.concat_tables([LAYER_TABLES[name].empty_table(), *stored])
        return {name: rows.filter(pc.is_in(rows["game_id"], ids)) for name, rows in tables.items()}


def _among(ids: pa.ChunkedArray, others: set[str]) -> pa.ChunkedArray:
    return pc.is_in(ids, pa.array(others, pa.string()))


def _split(tables: Tables, size: int) -> tuple[Tables, Tables]:
    """The rows of the first `size` games, and the rest."""
    games = tables["games"].slice(0, size)
    edges = {"games": games.num_rows, "plies": pc.sum(games["ply_count"]).as_py()}
    first, rest = {}, {}
    for name, rows in tables.items():
        if name in edges:
            first[name], rest[name] = rows.slice(0, edges[name]), rows.slice(edges[name])
        else:
            taken = pc.is_in(rows["game_id"], games["game_id"])
            first[name], rest[name] = rows.filter(taken), rows.filter(pc.invert(taken))
    return first, rest
