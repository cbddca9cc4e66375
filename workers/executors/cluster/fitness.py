"""Whether this worker can do a coordinator's work, and if not, why."""

import logging
import math
import secrets
import time
from collections.abc import Sequence

from plymill.base.errors import PlymillError, UsageError
from plymill.pipeline.lake.staging import DESKS, Desk
from plymill.pipeline.lake.store import Store
from plymill.schemas.analysis import EngineIdentity
from plymill.schemas.records import FORMAT_VERSION
from plymill.workers.engine.discovery import FoundEngine, candidates, find_engines
from plymill.workers.executors.cluster.broker import Call
from plymill.workers.executors.cluster.timing import Timing
from plymill.workers.host import HostSettings
from plymill.workers.maia.weights import WeightSet, find_weights

log = logging.getLogger(__name__)


class Fitness:
    def __init__(self, store: Store, host: HostSettings, timing: Timing) -> None:
        self._store, self._wanted_engine, self._timing = store, host.engine, timing
        self.verdicts: dict[str, str | None] = {}  # for each calling desk, the reason to decline
        self._next_review: dict[str, float] = {}
        self._next_probe = -math.inf
        self.engines: list[FoundEngine] = []
        try:
            self.engines = list(find_engines(host.engine))
        except PlymillError as error:
            if host.engine or isinstance(error, UsageError):
                raise
            log.warning("%s Until then this worker takes only work that needs no engine.", error)
        self.weights: WeightSet | None = None
        try:
            self.weights = find_weights(host.maia_weights)
        except PlymillError as error:
            if host.maia_weights:
                raise
            self._why_no_weights = str(error)

    def review(self, calls: Sequence[Call]) -> None:
        self._watch_engines()
        verdicts = {call.desk: self._verdict(call) for call in calls}
        self._next_review = {desk: self._next_review[desk] for desk in verdicts}
        self.verdicts = verdicts

    def _watch_engines(self) -> None:
        """An engine is probed again only if its file has changed, or if it failed last time."""
        if time.monotonic() < self._next_probe:
            return
        before = self.engines
        try:
            self.engines = list(find_engines(self._wanted_engine))
        except (PlymillError, OSError) as error:
            self.engines = []
            if before:
                log.warning(
                    "%s Until then this worker takes only work that needs no engine.", error
                )
        if len(self.engines) < (1 if self._wanted_engine else len(candidates())):
            self._next_probe = time.monotonic() + self._timing.term
        if self.engines != before:
            self._next_review.clear()
            for engine in set(self.engines) - set(before):
                log.info("The engine %s is now %s.", engine.path, engine.identity)

    @property
    def identities(self) -> list[EngineIdentity]:
        return list(dict.fromkeys(engine.identity for engine in self.engines))

    def _verdict(self, call: Call) -> str | None:
        if time.monotonic() < self._next_review.get(call.desk, -math.inf):
            return self.verdicts[call.desk]
        reason = self._shortfall(call) or self._lake_trouble(Desk(self._store, call.desk))
        # A refusal may be passing: NFS can be slow to show a new file.
        pause = self._timing.heartbeat if reason else self._timing.reminder
        self._next_review[call.desk] = time.monotonic() + pause
        if call.desk not in self.verdicts or reason != self.verdicts[call.desk]:
            if reason:
                log.warning("Declining the work of coordinator %s: %s", call.desk, reason)
            else:
                log.info("Taking the work of coordinator %s.", call.desk)
        return reason

    def _shortfall(self, call: Call) -> str | None:
        if call.format != FORMAT_VERSION:
            return (
                f"the run writes lake format {call.format} and the worker format "
                f"{FORMAT_VERSION}. Install the same plymill on both hosts."
            )
        if call.needs.engine not in (None, *self.identities):
            owned = " and ".join(map(str, self.identities)) or "no engine"
            return (
                f"the run needs {call.needs.engine} and the worker has {owned}. "
                "Install that version there, or name it with --engine."
            )
        if call.needs.maia_weights and not self.weights:
            return f"the run needs Maia. {self._why_no_weights} Then restart the worker."
        if self.weights and call.needs.maia_weights not in (None, self.weights.digest):
            return (
                f"the run needs other Maia weights than those in {self.weights.folder}. "
                "Give every host the same --maia-weights."
            )
        return None

    def _lake_trouble(self, desk: Desk) -> str | None:
        """Seeing the desk's lease proves that this is the coordinator's lake, under any path."""
        probe = f"{DESKS}/{desk.id}/results/.{secrets.token_hex(8)}.probe"
        try:
            if desk.lease() is None:
                return (
                    f"the run is not alive in the worker's lake, {self._store.location}. "
                    "Give both the same --lake, and check that their clocks agree."
                )
            self._store.write(probe, b"probe", durable=False)
            self._store.delete(probe)
        except (PlymillError, OSError) as error:
            cause = getattr(error, "strerror", None) or str(error).replace(probe, "").rstrip(".")
            return f"the worker cannot use its lake, {self._store.location}: {cause}."
        return None
