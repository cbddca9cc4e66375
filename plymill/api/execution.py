"""Where the work runs: in local processes, or on the workers behind a broker."""

import logging
import time
from dataclasses import dataclass

from plymill.pipeline.coordinator.executor import Executor, OpenExecutor
from plymill.pipeline.lake.staging import Desk
from plymill.schemas.analysis import EngineIdentity
from plymill.schemas.errors import PlymillError, UsageError
from plymill.schemas.tasks import Needs
from plymill.workers.engine.identity import find_engine, identify
from plymill.workers.engine.uci import Engine
from plymill.workers.executors.local import LocalExecutor
from plymill.workers.host import HostSettings, core_count

DEFAULT_PATIENCE_SECONDS = 600.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Execution:
    """Settings that change how fast rows come, never which rows."""

    engine: str | None = None
    jobs: int | None = None
    broker: str | None = None
    shard_games: int | None = None
    patience: float = DEFAULT_PATIENCE_SECONDS  # for a fit worker, or for the broker's return
    maia_weights: str | None = None  # their folder on this host

    def __post_init__(self) -> None:
        for name, count in (("jobs", self.jobs), ("shard_games", self.shard_games)):
            if count is not None and count < 1:
                raise UsageError(f"`{name}` must be 1 or more, not {count}.")

    def check_broker(self) -> None:
        if self.broker:
            from plymill.workers.executors.cluster.broker import check_broker

            check_broker(self.broker)

    def engine_identity(self) -> EngineIdentity:
        """This host's engine. A coordinator that has none goes by its workers'."""
        try:
            path = find_engine(self.engine)
        except PlymillError:
            if self.broker and not self.engine:
                return self._workers_engine(self.broker)
            raise
        with Engine(path) as engine:
            return identify(engine)

    def executor(self, needs: Needs) -> OpenExecutor:
        def open_executor(desk: Desk) -> Executor:
            if self.broker:
                from plymill.workers.executors.cluster.executor import CeleryExecutor

                return CeleryExecutor(self.broker, desk, needs, self.patience)
            engine = find_engine(self.engine) if needs.engine else None
            host = HostSettings(
                desk.store.location, engine, reads_any_dump=True, maia_weights=self.maia_weights
            )
            return LocalExecutor(host, self.jobs or core_count())

        return open_executor

    def _workers_engine(self, broker: str) -> EngineIdentity:
        from plymill.workers.executors.cluster.broker import live_workers

        log.info("This host has no Stockfish; asking the workers which one they have.")
        deadline = time.monotonic() + self.patience
        while not (engines := {worker.engine for worker in live_workers(broker) if worker.engine}):
            if time.monotonic() > deadline:
                raise PlymillError(
                    "No worker with an engine has joined. Start `plymill worker` on a host "
                    "that has Stockfish."
                )
            time.sleep(0.5)
        if len(engines) > 1:
            raise PlymillError(
                f"The workers have different engines: {', '.join(sorted(map(str, engines)))}. "
                "Choose one with --engine or --analysis."
            )
        return engines.pop()
