"""A dry run: how many games a request would grade, and what they would cost."""

import collections
import math
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing

import msgspec
import numpy as np
import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.backlog import check_against_lake
from plymill.pipeline.coordinator.dispatcher import Dispatcher, OpenExecutor
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.coordinator.scanning import DumpEnded, Scan, Scanned
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import new_name
from plymill.pipeline.lake.index import GameIndex
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import StagingArea, TaskFile
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.lake.store import open_store
from plymill.schemas.records import Tally
from plymill.schemas.summaries import RunEstimate
from plymill.schemas.tables import CANDIDATES
from plymill.schemas.tasks import GradeTask, Progress

TRIAL_GAMES = 1_024
TRIAL_CPU_SECONDS = 10.0
# Repeats within the dumps are looked for among this many games, at 8 bytes each.
MAX_REMEMBERED_IDS = 10_000_000
# Two rows of `player_games` and one of `run_games`, as measured on Lichess games.
DERIVED_BYTES_PER_GAME = 250


def estimate_run(
    lake: Lake | None,
    request: Request,
    open_executor: OpenExecutor,
    on_progress: Callable[[Progress], None],
) -> RunEstimate:
    """Scan everything and grade a few games, in a scratch folder. `lake` is only read."""
    counts = _Counts(lake, request.analysis.name)
    progress = Progress(request.run_id, request.analysis.name, "scanning")
    with (
        tempfile.TemporaryDirectory(prefix="plymill-") as scratch,
        closing(
            Dispatcher(StagingArea(open_store(scratch), new_name()), open_executor)
        ) as dispatcher,
    ):
        for found in _scan(request, dispatcher):
            counts.add(found)
            on_progress(msgspec.structs.replace(progress, tally=counts.tally))
        trials = list(_trial(dispatcher, GradeTask(request.analysis), counts.sample))
    tally, repeats = counts.tally, counts.repeats()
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
    )


class _Counts:
    """Counts the scanned games, and keeps a uniform sample of the games that would be graded."""

    def __init__(self, lake: Lake | None, analysis: str) -> None:
        self.tally = Tally()
        self.problems: list[str] = []
        self.sample = CANDIDATES.empty_table()
        self._lake, self._analysis = lake, analysis
        self._index = GameIndex(lake) if lake else None
        self._ids = [np.zeros(0, np.int64)]

    def add(self, found: Scanned | DumpEnded) -> None:
        if isinstance(found, DumpEnded):
            self.problems += [found.problem] if found.problem else []
            return
        self.tally += found.segment.tally
        new = self._new(found.segment.candidates)
        if self.tally.pending <= MAX_REMEMBERED_IDS:
            self._ids.append(np.array([hash(i) for i in new["game_id"].to_pylist()], np.int64))
        pool = pa.concat_tables([self.sample, new])
        self.sample = pool.take(np.argsort(pool["text_hash"].to_numpy())[:TRIAL_GAMES])

    def repeats(self) -> int:
        return int(np.count_nonzero(np.diff(np.sort(np.concatenate(self._ids))) == 0))

    def _new(self, candidates: pa.Table) -> pa.Table:
        if not (self._lake and (index := self._index)):
            return candidates
        games = self._lake.consistently(
            lambda state: check_against_lake(
                candidates, index, state.files_of("games", self._analysis)
            )
        )
        conflicts = collections.Counter(games.rejects["reason"].to_pylist())
        self.tally += Tally(already_in_lake=games.known.num_rows, rejected=dict(conflicts))
        return games.new


def _scan(request: Request, dispatcher: Dispatcher) -> Iterator[Scanned | DumpEnded]:
    with closing(Scan(request, request.starting_points(LakeState()), dispatcher)) as scan:
        unread = len(request.dumps)
        while unread:
            dispatcher.wake.clear()
            if found := scan.take():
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
