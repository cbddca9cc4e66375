"""`plymill worker`: a Celery worker that serves every coordinator whose work it can do."""

import contextlib
import importlib.metadata
import logging
import os
import secrets
import signal
import socket
import time

import msgspec
import redis
from celery.worker import state

from plymill.base.errors import PlymillError, UsageError
from plymill.base.retry import Patience
from plymill.base.userpath import user_path
from plymill.pipeline.lake.store import open_store
from plymill.schemas.records import FORMAT_VERSION
from plymill.workers.executors.cluster import broker
from plymill.workers.executors.cluster.address import Address
from plymill.workers.executors.cluster.app import TASK, App
from plymill.workers.executors.cluster.broker import CALLS, WORKERS, WorkerPresence
from plymill.workers.executors.cluster.consumer import Consumer
from plymill.workers.executors.cluster.fitness import Fitness
from plymill.workers.executors.cluster.slots import Slots
from plymill.workers.executors.cluster.switchboard import Switchboard
from plymill.workers.executors.cluster.timing import Timing
from plymill.workers.host import HostSettings, core_count

_VERSION = importlib.metadata.version("plymill")

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, url: str, host: HostSettings, jobs: int | None) -> None:
        self._url, self._address = url, Address.parse(url)
        self.timing = Timing.from_environment()
        # Containers can share both a host name and a process id.
        self._name = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
        self._jobs = jobs or core_count()
        store = open_store(host.lake, Patience(0))  # waiting would hold up the heartbeats
        self._host = msgspec.structs.replace(
            host, lake=store.location, dump_root=_checked_folder(host.dump_root)
        )
        self._fitness = Fitness(store, host, self.timing)
        self._client = broker.connect(self._address)
        self.slots = Slots(
            self._name, self._jobs, self._child_settings(), store, self._client, self.timing
        )
        self._signed: WorkerPresence | None = None
        self._next_signing = self._next_warning = 0.0
        self._in_outage = False

    def serve(self) -> None:
        """Work until SIGTERM or Ctrl-C, which hand running tasks back."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)
        if not self._await_broker():
            return
        # Their warnings repeat ours, with tracebacks.
        for library in ("celery", "kombu"):
            logging.getLogger(library).setLevel(logging.ERROR)
        app = App(self._address)
        app.task(name=TASK, shared=False)(self.slots.run)
        controller = app.WorkController(
            hostname=self._name,
            pool_cls="threads",
            concurrency=self._jobs,
            consumer_cls=Consumer,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
            owner=self,
            ready_callback=self._introduce,
        )
        try:
            controller.start()
        finally:
            asked, self.slots.stopping = self.slots.stopping, True
            self.slots.close()
            with contextlib.suppress(redis.RedisError):
                WORKERS.leave(self._client, self._name)
        if not asked:
            raise PlymillError("The worker stopped on the error above. Start it again.")
        log.info("Worker %s has stopped.", self._name)

    def check_in(self) -> set[str]:
        try:
            calls = CALLS.read(self._client)
            engines = self._fitness.engines
            self._fitness.review(calls)
            if self._fitness.engines != engines:
                self.slots.renew(self._child_settings())
            self._sign()
        except redis.RedisError as error:
            self.note_outage(error)
        else:
            if self._in_outage:
                log.info("The broker is back.")
            self._in_outage, self._next_warning = False, 0.0
        return {
            Switchboard(self._client, desk).queue(scans=scans)
            for desk in self._presence().serves
            for scans in {False, self._host.dump_root is not None}
        }

    def note_outage(self, error: Exception) -> None:
        self._in_outage, self._signed = True, None
        if time.monotonic() >= self._next_warning:
            self._next_warning = time.monotonic() + self.timing.reminder
            log.warning("%s The worker keeps trying.", broker.explain(self._address, error))

    def _stop(self, *_: object) -> None:
        self.slots.stopping = True
        state.should_stop = 0  # Celery's flag, and the exit code

    def _await_broker(self) -> bool:
        deadline = time.monotonic() + self.timing.start_wait
        while not self.slots.stopping:
            try:
                broker.check_broker(self._url)
                return True
            except broker.BrokerAwayError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(self.timing.glance)
        return False

    def _sign(self) -> None:
        presence = self._presence()
        if presence != self._signed or time.monotonic() >= self._next_signing:
            WORKERS.sign(self._client, self._name, presence, self.timing.term)
            self._signed, self._next_signing = presence, time.monotonic() + self.timing.heartbeat

    def _presence(self) -> WorkerPresence:
        engines, weights = self._fitness.identities, self._fitness.weights
        verdicts = self._fitness.verdicts
        return WorkerPresence(
            name=self._name,
            slots=self._jobs,
            engine=engines[0] if engines else None,
            other_engines=tuple(engines[1:]),
            format=FORMAT_VERSION,
            version=_VERSION,
            reads_dumps=self._host.dump_root is not None,
            lake=self._host.lake,
            maia_weights=weights.digest if weights else None,
            serves=tuple(desk for desk, reason in verdicts.items() if not reason),
            declines={desk: reason for desk, reason in verdicts.items() if reason},
        )

    def _child_settings(self) -> HostSettings:
        engines, weights = self._fitness.engines, self._fitness.weights
        return msgspec.structs.replace(
            self._host,
            engine=engines[0].path if engines else None,
            engines={str(engine.identity): engine.path for engine in reversed(engines)},
            maia_weights=str(weights.folder) if weights else None,
        )

    def _introduce(self, _consumer: Consumer) -> None:
        with contextlib.suppress(redis.RedisError):
            self._sign()
        me = self._presence()
        engines = " and ".join(map(str, me.all_engines)) or "no engine"
        terms = (me.name, me.slots, engines, me.lake, self._address)
        log.info("Worker %s is ready: --jobs %d, %s, lake %s, broker %s", *terms)


def _checked_folder(folder: str | None) -> str | None:
    if folder is None:
        return None
    path = user_path(folder)
    if not path.is_dir():
        raise UsageError(f"--dump-root {folder} is not a folder. Mount it, or leave the flag out.")
    return str(path.resolve())
