"""Where the work runs: in local processes, or on the workers behind a broker."""

import itertools
from collections.abc import Iterator

from plymill.base.cores import core_count
from plymill.base.errors import PlymillError, UsageError
from plymill.base.retry import OutageError, Patience
from plymill.pipeline.coordinator.dispatcher import Executor, OpenExecutor
from plymill.pipeline.lake.staging import StagingArea
from plymill.schemas.analysis import EngineIdentity
from plymill.schemas.grade_options import ExecutionOptions
from plymill.schemas.option import options_of
from plymill.schemas.tasks import Needs
from plymill.workers.engine.discovery import EngineNotFoundError, find_engine, find_engines
from plymill.workers.host import HostSettings
from plymill.workers.local import LocalExecutor


class Execution(ExecutionOptions, frozen=True):
    """Finds the engines and opens the executor that the options ask for."""

    def __post_init__(self) -> None:
        for name, field in options_of(ExecutionOptions).items():
            count = getattr(self, name)
            if field.is_count and count is not None and count < 1:
                raise UsageError(f"`{name}` must be 1 or more, not {count}.")

    def check_broker(self) -> None:
        if self.broker:
            from plymill.workers.cluster.broker import Broker

            Broker(self.broker).check()

    def engines(self) -> Iterator[EngineIdentity]:
        """This host's engines, the default first. A coordinator with none uses its workers'."""
        try:
            yield from (engine.identity for engine in find_engines(self.engine))
        except EngineNotFoundError:
            if not self.broker:
                raise
            yield from self._workers_engines(self.broker)

    def has(self, engine: EngineIdentity | None) -> bool:
        return engine is not None and engine in self.engines()

    def engine_among(self, *wanted: EngineIdentity | None) -> EngineIdentity:
        """The first of these that is here, or else the default."""
        return next(filter(self.has, wanted), None) or next(self.engines())

    def executor(self, needs: Needs) -> OpenExecutor:
        def open_executor(area: StagingArea) -> Executor:
            if self.broker:
                from plymill.workers.cluster.executor import CeleryExecutor

                return CeleryExecutor(self.broker, area.id, needs, self.patience)
            engine = self._path_of(needs.engine) if needs.engine else None
            host = HostSettings(
                area.store.location, engine, reads_any_dump=True, maia_weights=self.maia_weights
            )
            return LocalExecutor(host, self.jobs or core_count())

        return open_executor

    def _path_of(self, identity: EngineIdentity) -> str:
        """Find an engine's program.

        If it has been removed, return the default's, with which the search then fails.
        """
        paths = (found.path for found in find_engines(self.engine) if found.identity == identity)
        return next(paths, None) or find_engine(self.engine).path

    def _workers_engines(self, broker: str) -> list[EngineIdentity]:
        """List the workers' engines.

        Those that every worker has come first, so that a new analysis can use them all.
        """
        from plymill.workers.cluster.heartbeats import live_workers

        def engines_by_worker() -> list[tuple[EngineIdentity, ...]]:
            if owned := [worker.engines for worker in live_workers(broker) if worker.engines]:
                return owned
            raise OutageError(
                "No worker with an engine has joined. Start `plymill worker` on a host that has "
                "Stockfish."
            )

        owned = Patience(self.patience).call("the workers", engines_by_worker)
        engines = list(dict.fromkeys(itertools.chain(*owned)))
        shared = [engine for engine in engines if all(engine in own for own in owned)]
        if not shared:
            raise PlymillError(
                f"The workers have different engines: {', '.join(sorted(map(str, engines)))}. "
                "Choose one with --engine or --analysis."
            )
        return list(dict.fromkeys(shared + engines))
