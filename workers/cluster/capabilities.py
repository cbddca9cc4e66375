"""What this worker has, and so which coordinators' work it takes."""

import contextlib
import logging
import os
import secrets
import socket
from collections.abc import Sequence

import cachetools.func
import msgspec

from plymill.base.errors import PlymillError, UsageError
from plymill.base.retry import Patience
from plymill.base.userpath import user_path
from plymill.base.version import VERSION
from plymill.pipeline.lake.staging import StagingArea
from plymill.pipeline.lake.store import open_store
from plymill.schemas.analysis import EngineIdentity
from plymill.schemas.records import FORMAT_VERSION
from plymill.workers.cluster.heartbeats import CoordinatorInfo, WorkerInfo
from plymill.workers.engine.discovery import find_engines
from plymill.workers.host import HostSettings
from plymill.workers.maia.weights import WeightSet, find_weights

log = logging.getLogger(__name__)


class Capabilities:
    def __init__(self, host: HostSettings, heartbeat_seconds: float) -> None:
        # Containers can share both a host name and a process id.
        self.name = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
        self._store = open_store(host.lake, Patience(0))  # a wait would delay the heartbeat
        if host.dump_root is not None and not user_path(host.dump_root).is_dir():
            # No UsageError: a supervisor should try again, since the mount may only be late.
            raise PlymillError(
                f"--dump-root {host.dump_root} is not a folder. Mount it, or omit it."
            )
        root = None if host.dump_root is None else str(user_path(host.dump_root).resolve())
        self.host = msgspec.structs.replace(host, lake=self._store.location, dump_root=root)
        self._engines: tuple[EngineIdentity, ...] | None = None
        self._find_engines()
        self._weights: WeightSet | str  # or why there are none
        try:
            self._weights = find_weights(host.maia_weights)
        except PlymillError as error:
            if host.maia_weights:
                raise
            self._weights = str(error)
        self._reasons: dict[str, str | None] = {}
        self._seen_in_lake: set[str] = set()  # coordinators
        # Both can change: an engine is installed, or NFS is slow to show a new file.
        self._engines_now = cachetools.func.ttl_cache(1, heartbeat_seconds)(self._find_engines)
        self._lake_problem_now = cachetools.func.ttl_cache(None, heartbeat_seconds)(
            self._lake_problem
        )

    def info(self, coordinators: Sequence[CoordinatorInfo], slots: int) -> WorkerInfo:
        engines = self._engines_now()
        reasons = {each.name: self._reason_to_decline(each, engines) for each in coordinators}
        for name, reason in reasons.items() - self._reasons.items():
            if reason:
                log.warning("Declining the work of coordinator %s: %s", name, reason)
            else:
                log.info("Taking the work of coordinator %s.", name)
        self._reasons = reasons
        self._seen_in_lake = {name for name, reason in reasons.items() if not reason}
        return WorkerInfo(
            name=self.name,
            slots=slots,
            format=FORMAT_VERSION,
            version=VERSION,
            reads_dumps=self.host.dump_root is not None,
            lake=self.host.lake,
            engines=engines,
            serves=tuple(name for name, reason in reasons.items() if not reason),
            declines={name: reason for name, reason in reasons.items() if reason},
        )

    def check_lake_again(self) -> None:
        """Make the next `info` look for every coordinator in the lake, as for a new one."""
        self._seen_in_lake.clear()
        self._lake_problem_now.cache_clear()

    def is_alive_in_lake(self, coordinator: str) -> bool:
        """Say whether the coordinator still holds its lease, as far as this host can see."""
        with contextlib.suppress(PlymillError, OSError):
            return StagingArea(self._store, coordinator).lease() is not None
        return False

    def _find_engines(self) -> tuple[EngineIdentity, ...]:
        """An engine is probed again only if its file has changed, or if it failed last time."""
        before = self._engines
        try:
            self._engines = tuple({each.identity: 0 for each in find_engines(self.host.engine)})
        except (PlymillError, OSError) as error:
            if before is None and (self.host.engine or isinstance(error, UsageError)):
                raise
            if before != ():
                log.warning("%s Until then this worker takes only work that needs none.", error)
            self._engines = ()
        if before is not None and self._engines not in (before, ()):
            log.info("This worker now has %s.", " and ".join(map(str, self._engines)))
        return self._engines

    def _reason_to_decline(
        self, run: CoordinatorInfo, engines: Sequence[EngineIdentity]
    ) -> str | None:
        if run.version != VERSION:
            return (
                f"the run is of plymill {run.version} and the worker of {VERSION}. "
                "Install the same release on both hosts, and restart the worker."
            )
        if run.format != FORMAT_VERSION:
            return (
                f"the run writes lake format {run.format} and the worker format {FORMAT_VERSION}. "
                "Install the same plymill on both hosts."
            )
        if run.needs.engine not in (None, *engines):
            owned = " and ".join(map(str, engines)) or "no engine"
            return (
                f"the run needs {run.needs.engine} and the worker has {owned}. "
                "Install that version there, or name it with --engine."
            )
        if run.needs.maia_weights:
            if isinstance(self._weights, str):
                return f"the run needs Maia. {self._weights} Then restart the worker."
            if run.needs.maia_weights != self._weights.digest:
                return (
                    f"the run needs other Maia weights than those in {self._weights.folder}. "
                    "Give every host the same --maia-weights."
                )
        # Once it has worked, the tasks themselves show a problem with the lake.
        return None if run.name in self._seen_in_lake else self._lake_problem_now(run.name)

    def _lake_problem(self, name: str) -> str | None:
        """Seeing the lease proves that this is the coordinator's lake, under any path."""
        area, location = StagingArea(self._store, name), self._store.location
        try:
            if area.lease() is None:
                return (
                    f"the run is not alive in the worker's lake, {location}. "
                    "Give both the same --lake, and check that it is mounted and that their "
                    "clocks agree."
                )
            area.check_writable(self.name)
        except (PlymillError, OSError) as error:
            cause = getattr(error, "strerror", None) or str(error).rstrip(".")
            return f"the worker cannot use its lake, {location}: {cause}."
        return None
