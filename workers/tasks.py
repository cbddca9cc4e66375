"""A worker's whole job, whichever executor it serves: from a staged task to a staged result."""

import logging
import time
from pathlib import Path
from typing import assert_never

import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import PlymillError
from plymill.base.retry import RUN_PATIENCE_SECONDS, Patience
from plymill.pipeline.lake.change import Change
from plymill.pipeline.lake.staging import StagingArea, StagingLostError, TaskFile
from plymill.pipeline.lake.store import open_store
from plymill.schemas.analysis import Analysis, EngineIdentity
from plymill.schemas.layers import engine_of
from plymill.schemas.tasks import (
    GradeTask,
    LayerTask,
    MergeTask,
    Outcome,
    ScanTask,
    Size,
    Task,
    TaskNotice,
    TaskRef,
    TaskStats,
)
from plymill.workers.engine.discovery import find_engines, named_engine
from plymill.workers.engine.uci import Engine
from plymill.workers.host import HostSettings

Tables = dict[str, pa.Table]

log = logging.getLogger(__name__)


class TaskRunner:
    """Runs tasks one after another on one core, keeping an engine running between them."""

    def __init__(self, host: HostSettings) -> None:
        pa.set_cpu_count(1)
        self._host = host
        self._store = open_store(host.lake, Patience(RUN_PATIENCE_SECONDS))
        self._engine: Engine | None = None
        self._identity: EngineIdentity | None = None  # that the engine was started for

    def run(self, ref: TaskRef) -> TaskNotice:
        """Safe to call twice for one task, at once or in turn: both give the same rows."""
        area = StagingArea(self._store, ref.area)
        try:
            if area.has_result(ref.id):
                return TaskNotice(ref, Outcome.DONE)
            if task := area.task(ref.id):
                result = self._perform(area, task)
                if area.has_task(ref.id):  # unless another worker was quicker
                    area.put_result(ref.id, result)
                    return TaskNotice(ref, Outcome.DONE)
            return TaskNotice(ref, Outcome.RETURNED, "the task has been withdrawn")
        except (PlymillError, OSError, StagingLostError) as error:
            return TaskNotice(ref, Outcome.FAILED, str(error))
        except Exception as error:
            log.exception("Task %s hit a bug in plymill.", ref.id)
            return TaskNotice(ref, Outcome.FAILED, f"{type(error).__name__}: {error}")

    def close(self) -> None:
        if self._engine:
            self._engine.close()

    def _perform(self, area: StagingArea, file: TaskFile) -> TaskFile:
        task = file.task()
        self._switch_engine(task)
        started, own_cpu, engine_cpu = time.monotonic(), time.process_time(), self._engine_cpu()
        output = self._output(area, task, file.tables())
        engine_cpu = self._engine_cpu() - engine_cpu
        cpu = time.process_time() - own_cpu + engine_cpu
        stats = TaskStats(
            task,
            time.monotonic() - started,
            cpu,
            engine_cpu,
            _size_of(output),
            _unread_evals(task, output),
        )
        return TaskFile.pack(stats, output)

    def _switch_engine(self, task: Task) -> None:
        """Make the task's engine the running one.

        Only one runs at a time, since each holds its network in memory.
        """
        match task:
            case GradeTask(Analysis(engine=EngineIdentity() as needed)):
                pass
            case LayerTask(layer=layer) if searching := engine_of(layer):
                needed = searching
            case _:
                return
        if needed != self._identity:
            self.close()
            fitting = (each.path for each in find_engines(None) if each.identity == needed)
            path = named_engine(self._host.engine) if self._host.engine else next(fitting, None)
            self._engine, self._identity = (Engine(path), needed) if path else (None, None)

    def _output(self, area: StagingArea, task: Task, given: Tables) -> Tables | Change:
        # Imported as needed, so that a process that only scans never loads DuckDB.
        match task:
            case GradeTask():
                from plymill.workers.shard import grade_shard

                return grade_shard(task.analysis, given["candidates"], self._engine)
            case MergeTask():
                from plymill.pipeline.grading.merge import merge_shards

                return merge_shards(task.analysis, area.results(task.results))
            case ScanTask():
                from plymill.pipeline.ingest.scan_ranges import scan_range

                return scan_range(task, self._dump_root())
            case LayerTask():
                from plymill.workers.layer import LayerShard, layer_rows

                return layer_rows(
                    LayerShard(task.layer, given, self._engine, self._host.maia_weights)
                )
            case _:
                assert_never(task)

    def _dump_root(self) -> Path | None:
        if self._host.reads_any_dump:
            return None
        if self._host.dump_root is None:
            raise PlymillError("This worker reads no dumps. Start it with --dump-root.")
        return Path(self._host.dump_root)

    def _engine_cpu(self) -> float:
        return self._engine.cpu_seconds if self._engine else 0.0


def _unread_evals(task: Task, output: Tables | Change) -> int:
    if isinstance(output, Change) or not isinstance(task, GradeTask) or task.analysis.engine:
        return 0
    doubtful = output["games"].filter(pc.field("unparsed_annotations") > 0)["game_id"]
    if not len(doubtful):
        return 0
    # A checkmate is mate in 0 by the rules, without a search.
    read = output["plies"].filter(pc.field("eval_cp").is_valid() | (pc.field("eval_mate") != 0))
    return len(doubtful.filter(pc.invert(pc.is_in(doubtful, read["game_id"]))))


def _size_of(output: Tables | Change) -> Size:
    if isinstance(output, Change):
        return Size()
    games, plies = (len(output.get(name, ())) for name in ("games", "plies"))
    return Size(games, plies, sum(rows.nbytes for name, rows in output.items() if name != "plies"))
