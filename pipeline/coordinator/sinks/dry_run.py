"""Counting what a run would grade, and grading a few of those games to learn their cost."""

import collections
import math

import numpy as np
import pyarrow as pa

from plymill.pipeline.coordinator.known_games import check_against_lake
from plymill.pipeline.coordinator.other_spellings import OtherSpellings
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.coordinator.sinks.sink import CheckedGames, ShardResults, Sink, Standing
from plymill.pipeline.coordinator.sinks.trials import Trials
from plymill.pipeline.grading.merge import merge_shards
from plymill.pipeline.ingest.selection.hash_sampler import UNNAMED
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.index import GameIndex, first_of_each
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import StagingArea, TaskFile
from plymill.schemas.records import DELETED, Tally
from plymill.schemas.tables import REJECTS
from plymill.schemas.tasks import GradeTask, Progress

TRIAL_GAMES = 1_024
# Repeats within the dumps are looked for among this many games, at 8 bytes each.
MAX_REMEMBERED_IDS = 10_000_000
_RUN_GAMES_BYTES = 10  # of a game's row in `run_games`
_ARRAYS_TO_MERGE = 200


class DryRunSink(Sink):
    """The sink of a dry run. It commits nothing, and only reads the lake."""

    def __init__(self, lake: Lake | None, request: Request) -> None:
        self.task = GradeTask(request.analysis)
        self.found = Tally()  # the games that the lake has, and those that it would refuse
        self.taken = collections.Counter[str]()  # the selected games, by stratum
        self._lake, self._request = lake, request
        self._index = GameIndex(lake) if lake else None
        self._spellings = OtherSpellings(lake, request.analysis.name) if lake else None
        self._ids = [np.zeros(0, np.int64)]
        self._players = [np.zeros(0, np.uint64)]
        self._trial_games: pa.Table | None = None
        self.trials = Trials()

    def check(self, games: pa.Table) -> CheckedGames:
        """Sends no game to a worker yet, but keeps a uniform sample of new ones for the trial."""
        self.taken.update(games["speed_and_band"].to_pylist())
        self._count_players(games)
        new = self._new(games)
        if self.taken.total() <= MAX_REMEMBERED_IDS:
            self._ids.append(np.array([hash(i) for i in new["game_id"].to_pylist()], np.int64))
        both = pa.concat_tables([self._trial_games, new]) if self._trial_games else new
        self._trial_games = both.take(np.argsort(both["text_hash"].to_numpy())[:TRIAL_GAMES])
        nothing = games.slice(0, 0)
        return CheckedGames(nothing, nothing, nothing)

    def held_back(self) -> pa.Table | None:
        games = self._trial_games
        return games.filter(first_of_each(games["game_id"])) if games else None

    def task_tables(self, shard: pa.Table) -> dict[str, pa.Table]:
        return {"candidates": shard}

    def read_result(self, result: TaskFile, games: int) -> pa.Table:
        self.trials.add(result, games)
        return REJECTS.empty_table()

    def commit(self, results: ShardResults, area: StagingArea, standing: Standing) -> Tally:
        return standing.tally

    def describe(self, tally: Tally) -> Progress:
        return Progress(self._request.run_id, self._request.analysis.name, tally=tally)

    def trial_parts(self) -> Change:
        """Give the games that the trial has graded, as files for a lake."""
        if not self.trials.games:
            return Change()
        return merge_shards(self._request.analysis.name, self.trials.results)

    def players(self) -> int:
        return int(np.count_nonzero(np.unique(np.concatenate(self._players)) != UNNAMED))

    def repeats(self) -> int:
        return int(np.count_nonzero(np.diff(np.sort(np.concatenate(self._ids))) == 0))

    def bytes_a_game(self, trial_parts: Change) -> int:
        """The trial's rows as Parquet, without the footers, which matter little in a real run."""
        if not self.trials.games:
            return 0
        tables = collections.defaultdict[str, list[pa.Table]](list)
        for file, content in trial_parts.added:
            tables[file.table].append(parquet.decode(content))
        size = sum(
            len(parquet.encode(rows)) - len(parquet.encode(rows.slice(0, 1)))
            for rows in map(pa.concat_tables, tables.values())
        )
        return math.ceil(max(size, 0) / self.trials.games) + _RUN_GAMES_BYTES

    def _count_players(self, games: pa.Table) -> None:
        for color in ("white", "black"):
            hashes = games[f"{color}_hash"].filter(games[f"{color}_sampled"].fill_null(True))
            self._players.append(np.unique(hashes.to_numpy()))
        if len(self._players) > _ARRAYS_TO_MERGE:
            self._players = [np.unique(np.concatenate(self._players))]

    def _new(self, games: pa.Table) -> pa.Table:
        lake, index, spellings = self._lake, self._index, self._spellings
        if not (lake and index and spellings):
            return games
        analysis = self._request.analysis
        checked, _ = lake.consistently(
            lambda _: check_against_lake(lake, index, spellings, analysis, games)
        )
        spellings.note_stored(checked.new["game_id"])  # or memory would grow with the dump
        conflicts = collections.Counter(checked.rejects["reason"].to_pylist())
        self.found += Tally(
            already_in_lake=len(checked.found),
            filtered={DELETED: len(checked.deleted or ())},
            rejected=dict(conflicts),
        )
        return checked.new
