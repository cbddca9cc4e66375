"""A dry run: how many games a request would grade, and what they would cost."""

import collections
import math
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.backlog import check_against_lake
from plymill.pipeline.coordinator.dispatcher import Dispatcher, OpenExecutor
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.coordinator.scanning import Background, DumpEnded, Scan, Scanned
from plymill.pipeline.ingest.selection.hash_sampler import CELL_NAMES, UNNAMED
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import new_name
from plymill.pipeline.lake.index import GameIndex
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import StagingArea, TaskFile
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.lake.store import open_store
from plymill.pipeline.sampling.pool import Pool
from plymill.schemas.analysis import Analysis
from plymill.schemas.records import Tally
from plymill.schemas.summaries import CellCount, RunEstimate
from plymill.schemas.tables import CANDIDATES
from plymill.schemas.tasks import GradeTask, Progress

TRIAL_GAMES = 1_024
TRIAL_CPU_SECONDS = 10.0
# Repeats within the dumps are looked for among this many games, at 8 bytes each.
MAX_REMEMBERED_IDS = 10_000_000
# Two rows of `player_games` and one of `run_games`, as measured on Lichess games.
DERIVED_BYTES_PER_GAME = 250
_ARRAYS_TO_MERGE = 200


def estimate_run(
    lake: Lake | None,
    request: Request,
    open_executor: OpenExecutor,
    on_progress: Callable[[Progress], None],
) -> RunEstimate:
    """Scan everything and grade a few games, in a scratch folder. `lake` is only read."""
    counts = _Counts(lake, request.analysis)
    state = lake.state if lake else LakeState()
    # Without its order, since that would keep every game in the pool.
    design = replace(request.selection, random_order=False)
    progress = Progress(request.run_id, request.analysis.name, "scanning")
    with (
        tempfile.TemporaryDirectory(prefix="plymill-") as scratch,
        closing(
            Dispatcher(StagingArea(open_store(scratch), new_name()), open_executor)
        ) as dispatcher,
        closing(Pool(design, request.sampler(state))) as pool,
    ):
        pool.begin(count_players=True)
        for found in _scan(Scan(request, dispatcher, lake.store if lake else None), pool):
            if isinstance(found, Scanned):
                if not design.is_drawn:
                    counts.add(found.segment.candidates)
                on_progress(replace(progress, tally=pool.scanned))
            elif found.problem:
                counts.problems.append(found.problem)
        scanned, players = pool.finish(), pool.count_players()
        for candidates in pool.sample():
            counts.add(candidates)
        trials = list(_trial(dispatcher, GradeTask(request.analysis), counts.sample))
    tally, repeats = scanned + counts.tally, counts.repeats()
    to_grade = tally.pending - repeats
    games = sum(file.rows("games") + file.rows("rejects") for file in trials)
    # The first shard also pays for starting a process, which a real run does once.
    timed = trials[1:] or trials
    timed_games = sum(file.rows("games") + file.rows("rejects") for file in timed)
    seconds = sum(file.stats().cpu_seconds for file in timed)
    return RunEstimate(
        analysis=request.analysis.name,
        seen=tally.seen,
        to_grade=to_grade,
        already_in_lake=tally.already_in_lake + repeats,
        filtered=sum(tally.filtered.values()),
        rejected=sum(tally.rejected.values()),
        filtered_by_reason=tally.filtered,
        rejected_by_reason=tally.rejected,
        problems=tuple(counts.problems),
        trial_games=games,
        core_hours=to_grade * seconds / max(1, timed_games) / 3600,
        disk_bytes=math.ceil(to_grade * (_bytes(trials) / max(1, games) + DERIVED_BYTES_PER_GAME)),
        selection=request.selection,
        cells=tuple(
            CellCount(cell, scanned.population[cell], counts.taken[cell])
            for cell in CELL_NAMES
            if cell in scanned.population
        ),
        players=players,
        players_taken=counts.players(),
    )


class _Counts:
    """Counts the selected games, and keeps a uniform sample of those that would be graded."""

    def __init__(self, lake: Lake | None, analysis: Analysis) -> None:
        self.tally = Tally()
        self.problems: list[str] = []
        self.sample = CANDIDATES.empty_table()
        self._lake, self._analysis = lake, analysis
        self._index = GameIndex(lake) if lake else None
        self._ids = [np.zeros(0, np.int64)]
        self._players = [np.zeros(0, np.uint64)]
        self.taken = collections.Counter[str]()  # by cell

    def add(self, candidates: pa.Table) -> None:
        if not candidates:
            return
        self.taken.update(candidates["cell"].to_pylist())
        for color in ("white", "black"):
            hashes = candidates[f"{color}_hash"].filter(
                candidates[f"{color}_sampled"].fill_null(True)
            )
            self._players.append(np.unique(hashes.to_numpy()))
        if len(self._players) > _ARRAYS_TO_MERGE:
            self._players = [np.unique(np.concatenate(self._players))]
        new = self._new(candidates)
        if self.taken.total() <= MAX_REMEMBERED_IDS:
            self._ids.append(np.array([hash(i) for i in new["game_id"].to_pylist()], np.int64))
        both = pa.concat_tables([self.sample, new]) if self.sample else new
        self.sample = both.take(np.argsort(both["text_hash"].to_numpy())[:TRIAL_GAMES])

    def players(self) -> int:
        return int(np.count_nonzero(np.unique(np.concatenate(self._players)) != UNNAMED))

    def repeats(self) -> int:
        return int(np.count_nonzero(np.diff(np.sort(np.concatenate(self._ids))) == 0))

    def _new(self, candidates: pa.Table) -> pa.Table:
        if not ((lake := self._lake) and (index := self._index)):
            return candidates
        games = lake.consistently(
            lambda _: check_against_lake(lake, index, self._analysis, candidates)
        )
        conflicts = collections.Counter(games.rejects["reason"].to_pylist())
        self.tally += Tally(already_in_lake=games.known.num_rows, rejected=dict(conflicts))
        return games.new


def _scan(scan: Scan, pool: Pool) -> Iterator[Scanned | DumpEnded]:
    dispatcher, starts = scan.dispatcher, scan.request.starting_points(LakeState())
    with closing(Background(scan.events(starts, lambda: pool.cutoffs), dispatcher.wake)) as events:
        unread = len(starts)
        while unread:
            dispatcher.wake.clear()
            if found := events.take():
                if isinstance(found, Scanned):
                    pool.add(found.segment)
                unread -= isinstance(found, DumpEnded)
                yield found
            else:
                _wait(dispatcher)


def _wait(dispatcher: Dispatcher) -> None:
    dispatcher.wait()
    if reason := dispatcher.reason_to_give_up():
        raise PlymillError(reason)


def _trial(dispatcher: Dispatcher, task: GradeTask, sample: pa.Table) -> Iterator[TaskFile]:
    """Grade ever larger shards of the sample until it or the time is used up."""
    size, spent, done = 1, 0.0, 0
    while done < sample.num_rows and spent < TRIAL_CPU_SECONDS:
        dispatcher.submit(task, {"candidates": sample.slice(done, size)})
        while not (finished := list(dispatcher.finished())):
            _wait(dispatcher)
        file = finished[0].result.result()
        yield file
        spent += file.stats().cpu_seconds
        done += size
        affordable = (TRIAL_CPU_SECONDS - spent) * done / max(spent, 1e-6)
        size = max(1, min(32 * size, round(affordable)))


def _bytes(trials: list[TaskFile]) -> int:
    """The size of the trial's rows as Parquet, without the footers that a large file dilutes."""
    tables = [
        pa.concat_tables(file.table(name) for file in trials)
        for name in (("games", "plies") if trials else ())
    ]
    return sum(len(parquet.encode(t)) - len(parquet.encode(t.slice(0, 1))) for t in tables)
