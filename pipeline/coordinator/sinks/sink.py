"""What the loop asks of a sink."""

import abc
from dataclasses import dataclass, field

import pyarrow as pa

from plymill.pipeline.lake.parts import FULL_SHARE, share_of_part
from plymill.pipeline.lake.staging import StagingArea, TaskFile
from plymill.schemas.records import RunState, Tally
from plymill.schemas.tables import REJECTS
from plymill.schemas.tasks import Progress, Size, Task

# A further bound on a commit's memory, for runs of tiny shards.
MAX_RESULTS = 2_000


@dataclass(frozen=True)
class CheckedGames:
    """Games by what the lake knows of them."""

    new: pa.Table  # they need a worker
    found: pa.Table
    refused: pa.Table
    rejects: pa.Table = field(default_factory=REJECTS.empty_table)  # a row for each refused game
    deleted: pa.Table | None = None  # `delete` keeps them out


@dataclass
class ShardResults:
    """Finished shards that will be committed together. Their rows wait in staging."""

    task_ids: list[str] = field(default_factory=list)
    size: Size = field(default_factory=Size)
    merged: TaskFile | None = None  # the result of the sink's `merge_task`
    _games: list[pa.Table] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.task_ids)

    @property
    def games(self) -> pa.Table:
        return pa.concat_tables(self._games, promote_options="default")

    @property
    def game_count(self) -> int:
        return sum(map(len, self._games))

    @property
    def is_full(self) -> bool:
        return share_of_part(self.size) >= FULL_SHARE or len(self.task_ids) >= MAX_RESULTS

    def add(self, task_id: str, games: pa.Table, size: Size) -> None:
        self.task_ids.append(task_id)
        self.size += size
        self._games.append(games)


@dataclass(frozen=True)
class Standing:
    """The state and the counts of the work, at a commit or at its end."""

    state: RunState
    tally: Tally
    problems: tuple[str, ...] = ()


class Sink(abc.ABC):
    """The methods are in the order in which a game meets them."""

    task: Task  # that workers do with each shard

    @abc.abstractmethod
    def check(self, games: pa.Table) -> CheckedGames: ...

    def held_back(self) -> pa.Table | None:
        """Games that `check` has kept, to be sent once the source has ended."""
        return None

    @abc.abstractmethod
    def task_tables(self, shard: pa.Table) -> dict[str, pa.Table]: ...

    def read_result(self, result: TaskFile, games: int) -> pa.Table:
        """The `rejects` of a shard of that many games."""
        return REJECTS.empty_table()

    def add_rejects(self, rejects: pa.Table) -> None:  # noqa: B027 (most sinks store none)
        """Keep rejected games for the next commit."""

    def merge_task(self, results: ShardResults) -> Task | None:
        """What a worker can do to these results, to save the coordinator work at the commit."""
        return None

    @property
    def is_full(self) -> bool:
        """Whether the rows that it keeps for the next commit should wait no longer."""
        return False

    @abc.abstractmethod
    def commit(self, results: ShardResults, area: StagingArea, standing: Standing) -> Tally:
        """Commit the results, which may be empty, and return the tally with any correction."""

    @abc.abstractmethod
    def describe(self, tally: Tally) -> Progress:
        """The names and counts that `status` shows. The loop adds the speed."""
