"""A dry run: how many games a request would grade, and what they would cost."""

import collections
import math
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import closing

import msgspec
import numpy as np
import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.backlog import against_lake
from plymill.pipeline.coordinator.dispatcher import Dispatcher
from plymill.pipeline.coordinator.executor import OpenExecutor
from plymill.pipeline.coordinator.readahead import DumpEnded, ReadAhead, Scanned
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.lake import parquet
from plymill.pipeline.lake.change import new_name
from plymill.pipeline.lake.index import GameIndex
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import Desk, Parcel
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
    census = _Census(lake, request.analysis.name)
    progress = Progress(request.run_id, request.analysis.name, "scanning")
    with (
        tempfile.TemporaryDirectory(prefix="plymill-") as scratch,
        closing(Dispatcher(Desk(open_store(scratch), new_name()), open_executor)) as dispatcher,
    ):
        for found in _scan(request, dispatcher):
            census.add(found)
            on_progress(msgspec.structs.replace(progress, tally=census.tally))
        trials = list(_trial(dispatcher, GradeTask(request.analysis), census.sample))
    tally, repeats = census.tally, census.repeats()
    to_grade = tally.pending - repeats
    games = sum(parcel.rows("games") + parcel.rows("rejects") for parcel in trials)
    # The first shard also pays for starting a process, which a real run does once.
    timed = trials[1:] or trials
    timed_games = sum(parcel.rows("games") + parcel.rows("rejects") for parcel in timed)
    seconds = sum(parcel.receipt().cpu_seconds for parcel in timed)
    return RunEstimate(
        analysis=request.analysis.name,
        seen=tally.seen,
        to_grade=to_grade,
        already_in_lake=tally.already_in_lake + repeats,
        filtered=sum(tally.filtered.values()),
        rejected=sum(tally.rejected.values()),
        filtered_by_reason=tally.filtered,
        rejected_by_reason=tally.rejected,
        problems=tuple(census.problems),
        trial_games=games,
        core_hours=to_grade * seconds / max(1, timed_games) / 3600,
        disk_bytes=math.ceil(to_grade * (_bytes(trials) / max(1, games) + DERIVED_BYTES_PER_GAME)),
        selection=request.selection,
    )


class _Census:
    """Counts a scan's findings, and keeps a uniform sample of the games that would be graded."""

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
            lambda state: against_lake(candidates, index, state.files_of("games", self._analysis))
        )
        conflicts = collections.Counter(games.rejects["reason"].to_pylist())
        self.tally += Tally(already_in_lake=games.known.num_rows, rejected=dict(conflicts))
        return games.new


def _scan(request: Request, dispatcher: Dispatcher) -> Iterator[Scanned | DumpEnded]:
    wake = threading.Event()
    starts = request.starting_points(LakeState())
    readahead = ReadAhead(request.dumps, starts, request.selection, dispatcher, wake)
    try:
        unread = len(request.dumps)
        while unread:
            wake.clear()
            if found := readahead.take():
                unread -= isinstance(found, DumpEnded)
                yield found
            elif not wake.wait(1) and (reason := dispatcher.breakdown()):
                raise PlymillError(reason)
    finally:
        readahead.close()


def _trial(dispatcher: Dispatcher, task: GradeTask, sample: pa.Table) -> Iterator[Parcel]:
    """Grade ever larger shards of the sample until it or the time is used up."""
    size, spent, done = 1, 0.0, 0
    while done < sample.num_rows and spent < TRIAL_CPU_SECONDS:
        future = dispatcher.submit(task, {"candidates": sample.slice(done, size)})
        while not wait([future], timeout=1).done:
            if reason := dispatcher.breakdown():
                raise PlymillError(reason)
        parcel = future.result().parcel
        yield parcel
        spent += parcel.receipt().cpu_seconds
        done += size
        affordable = (TRIAL_CPU_SECONDS - spent) * done / max(spent, 1e-6)
        size = max(1, min(32 * size, round(affordable)))


def _bytes(trials: list[Parcel]) -> int:
    """The size of the trial's rows as Parquet, without the footers that a large file dilutes."""
    tables = [
        pa.concat_tables(parcel.table(name) for parcel in trials)
        for name in (("games", "plies") if trials else ())
    ]
    return sum(len(parquet.encode(t)) - len(parquet.encode(t.slice(0, 1))) for t in tables)
