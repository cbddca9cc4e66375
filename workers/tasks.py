"""A worker's whole job, whichever executor it serves: from a staged task to a staged result."""

import logging
import time
from pathlib import Path
from typing import assert_never

import msgspec
import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.base.retry import RUN_PATIENCE_SECONDS, Patience
from plymill.pipeline.coordinator.executor import Outcome, Report
from plymill.pipeline.lake.staging import Desk, Parcel
from plymill.pipeline.lake.store import open_store
from plymill.schemas.analysis import Analysis, EngineIdentity
from plymill.schemas.layers import LinesSettings
from plymill.schemas.tasks import GradeTask, LayerTask, Receipt, ScanTask, Task, TaskRef
from plymill.workers.engine.uci import Engine
from plymill.workers.host import HostSettings

log = logging.getLogger(__name__)


class TaskRunner:
    """Runs tasks one after another on one core, keeping an engine running between them."""

    def __init__(self, host: HostSettings) -> None:
        pa.set_cpu_count(1)
        self._host = host
        self._store = open_store(host.lake, Patience(RUN_PATIENCE_SECONDS))
        self._engine: Engine | None = None

    def run(self, ref: TaskRef) -> Report:
        """Safe to call twice for one task, at once or in turn: both give the same rows."""
        desk = Desk(self._store, ref.desk)
        try:
            if desk.has_result(ref.id):
                return Report(ref, Outcome.DONE)
            if desk.has_task(ref.id):
                result = self._perform(desk.task(ref.id))
                if desk.has_task(ref.id):  # unless it was settled meanwhile
                    desk.put_result(ref.id, result)
                    return Report(ref, Outcome.DONE)
            return Report(ref, Outcome.RETURNED, "the task has been withdrawn")
        except (PlymillError, OSError) as error:
            return Report(ref, Outcome.FAILED, str(error))
        except Exception as error:
            log.exception("Task %s hit a bug in plymill.", ref.id)
            return Report(ref, Outcome.FAILED, f"{type(error).__name__}: {error}")

    def close(self) -> None:
        if self._engine:
            self._engine.close()

    def _perform(self, parcel: Parcel) -> Parcel:
        task = parcel.task()
        self._switch_engine(task)
        started, own_cpu, engine_cpu = time.monotonic(), time.process_time(), self._engine_cpu()
        tables = self._tables(task, parcel.tables())
        engine_cpu = self._engine_cpu() - engine_cpu
        cpu = time.process_time() - own_cpu + engine_cpu
        return Parcel.pack(Receipt(task, time.monotonic() - started, cpu, engine_cpu), tables)

    def _switch_engine(self, task: Task) -> None:
        """One runs at a time, since each holds its network in memory."""
        match task:
            case GradeTask(Analysis(engine=EngineIdentity() as needed)):
                pass
            case LayerTask(layer=layer) if layer.kind == LinesSettings.kind:
                needed = msgspec.convert(layer.settings["engine"], EngineIdentity)
            case _:
                return
        path = self._host.engines.get(str(needed), self._host.engine)
        if path and not (self._engine and self._engine.path == path):
            self.close()
            self._engine = Engine(path)

    def _tables(self, task: Task, given: dict[str, pa.Table]) -> dict[str, pa.Table]:
        # Imported as needed, so that a process that only scans never loads DuckDB.
        match task:
            case GradeTask():
                from plymill.workers.shard import grade_shard

                return grade_shard(task.analysis, given["candidates"], self._engine)
            case ScanTask():
                from plymill.pipeline.ingest.ranges import scan_range

                return scan_range(task.request, self._dump_root())
            case LayerTask():
                from plymill.workers.layer import layer_shard

                return layer_shard(task.layer, given, self._engine, self._host.maia_weights)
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
