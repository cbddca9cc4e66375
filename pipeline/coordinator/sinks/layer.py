"""Committing a layer's rows beside the parts of their games."""

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from plymill.pipeline.coordinator.sinks.sink import CheckedGames, ShardResults, Sink, Standing
from plymill.pipeline.coordinator.sinks.trials import Trials
from plymill.pipeline.lake.index import GameIndex
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.layers import layer_change
from plymill.pipeline.lake.nesting import unnested
from plymill.pipeline.lake.staging import StagingArea, TaskFile
from plymill.schemas.layers import worker_kind
from plymill.schemas.records import Tally
from plymill.schemas.tables import GAME_ID, GAMES
from plymill.schemas.tasks import LayerTask, Progress


class LayerSink(Sink):
    task: LayerTask

    def __init__(self, lake: Lake, task: LayerTask, run: str | None) -> None:
        self.task = task
        self.games = self.errors = 0  # that it has committed
        # Whether a commit has left out a game, as it does when the game was replaced meanwhile.
        self.has_left_out = False
        self._lake, self._run, self._kind = lake, run, worker_kind(task.layer.kind)
        self._index = GameIndex(lake)

    def check(self, games: pa.Table) -> CheckedGames:
        """A game may have been covered since the source read it."""

        def covered_ids(_: object) -> pa.ChunkedArray:
            files = self._lake.state.files_of(
                "layer_games", self.task.analysis, self.task.layer.key
            )
            return self._index.stored(files, games, pa.schema([GAME_ID]))["game_id"]

        covered, nothing = self._lake.consistently(covered_ids), games.slice(0, 0)
        if not len(covered):
            return CheckedGames(games, nothing, nothing)
        is_covered = pc.is_in(games["game_id"], covered)
        return CheckedGames(games.filter(pc.invert(is_covered)), games.filter(is_covered), nothing)

    def task_tables(self, shard: pa.Table) -> dict[str, pa.Table]:
        nested = ["plies", *(self._kind.basis.tables if self._kind.basis else ())]
        return {"games": shard.select(GAMES.names)} | {
            name: unnested(shard[name]) for name in nested
        }

    def commit(self, results: ShardResults, area: StagingArea, standing: Standing) -> Tally:
        if results:
            shards = [result.tables() for result in area.results(results.task_ids)]
            change = self._lake.commit(lambda _: layer_change(self._lake, self.task, shards))
            files = [file for file, _ in change.added]
            covered = sum(file.rows for file in files if file.table == "layer_games")
            self.games += covered
            self.errors += sum(file.rows for file in files if file.table == self._kind.error_table)
            self.has_left_out |= covered < results.game_count
        return standing.tally

    def describe(self, tally: Tally) -> Progress:
        """Beside the layer's progress, `status` goes on showing the counts of the run."""
        run = self._lake.state.runs.get(self._run or "")
        return Progress(
            self._run or self.task.layer.key,
            self.task.analysis,
            self._kind.activity,
            tally=replace(run.tally, population={}) if run else Tally(),
        )


class LayerTrialSink(LayerSink):
    """Measures what a layer costs, and commits nothing."""

    def __init__(self, lake: Lake, task: LayerTask) -> None:
        super().__init__(lake, task, None)
        self.trials = Trials()

    def read_result(self, result: TaskFile, games: int) -> pa.Table:
        self.trials.add(result, games)
        return super().read_result(result, games)

    def commit(self, results: ShardResults, area: StagingArea, standing: Standing) -> Tally:
        return standing.tally
