"""Reaching Redis, and the rosters on which workers and coordinators find each other."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from plymill.base.errors import PlymillError
from plymill.base.retry import OutageError
from plymill.schemas.analysis import EngineIdentity
from plymill.schemas.tasks import Needs, TaskRef
from plymill.workers.executors.cluster.address import Address

# Without a timeout, a frozen Redis would freeze its clients.
SOCKET_SECONDS = 3.0

Entry = TypeVar("Entry")


class BrokerAwayError(OutageError):
    """Redis is down, frozen, full or out of reach, all of which can pass."""


class WorkerPresence(msgspec.Struct, frozen=True):
    """What a live worker says of itself. Other releases read it: new fields need defaults."""

    name: str
    slots: int
    engine: EngineIdentity | None
    format: int  # of the lake
    version: str
    reads_dumps: bool
    lake: str
    maia_weights: str | None = None
    serves: tuple[str, ...] = ()  # the desks whose tasks it takes
    declines: dict[str, str] = {}  # for each other desk, why not
    other_engines: tuple[EngineIdentity, ...] = ()  # besides `engine`, its default

    @property
    def all_engines(self) -> tuple[EngineIdentity, ...]:
        return (self.engine, *self.other_engines) if self.engine else ()


class Call(msgspec.Struct, frozen=True):
    """A coordinator's call for workers. Other releases read it: new fields need defaults."""

    desk: str
    format: int
    needs: Needs

    def __post_init__(self) -> None:
        TaskRef(self.desk, "0")  # refuses a name that could point outside the lake


@dataclass(frozen=True)
class Roster(Generic[Entry]):
    """Records that lapse unless renewed, with an index so that nobody scans the key space."""

    key: str
    kind: type[Entry]

    def sign(self, client: Any, name: str, entry: Entry, seconds: float) -> bool:
        """Add or renew an entry, and say whether it was still there."""
        key, steps = f"{self.key}:{name}", client.pipeline()
        steps.exists(key).set(key, msgspec.json.encode(entry), px=int(seconds * 1e3))
        return bool(steps.sadd(self.key, key).execute()[0])

    def leave(self, client: Any, name: str) -> None:
        key = f"{self.key}:{name}"
        client.pipeline().delete(key).srem(self.key, key).execute()

    def read(self, client: Any) -> list[Entry]:
        keys = sorted(client.smembers(self.key))
        entries = []
        for key, content in zip(keys, client.mget(keys) if keys else [], strict=True):
            if content is None:
                client.srem(self.key, key)
                continue
            with contextlib.suppress(msgspec.DecodeError):
                entries.append(msgspec.json.decode(content, type=self.kind))
        return entries


WORKERS = Roster("plymill:workers", WorkerPresence)
CALLS = Roster("plymill:calls", Call)


def connect(address: Address) -> Any:
    """A client that tries each command once. It connects when first used, and after a failure."""
    tls: dict[str, Any] = {"ssl": bool(address.tls), **address.tls}
    return redis.Redis(
        host=address.host,
        port=address.port,
        db=address.database,
        username=address.username,
        password=address.password,
        socket_timeout=SOCKET_SECONDS,
        socket_connect_timeout=SOCKET_SECONDS,
        retry=Retry(NoBackoff(), 0),
        **tls,
    )


@contextlib.contextmanager
def explained(address: Address) -> Iterator[None]:
    """Turn redis-py's errors into a message with a cure."""
    try:
        yield
    except (redis.RedisError, OSError, UnicodeError) as error:
        raise explain(address, error) from None


def explain(address: Address, error: Exception) -> PlymillError:
    said = str(error).rstrip(".")
    if isinstance(error, redis.AuthenticationError):
        wrong = "refuses this password" if address.password else "needs a password"
        return PlymillError(  # a whole example would be redacted like a real URL
            f"The broker at {address} {wrong}. Put `:PASSWORD@` before the host in its URL."
        )
    if "CERTIFICATE_VERIFY_FAILED" in said:
        return PlymillError(
            f"The certificate of the broker at {address} cannot be verified ({said}). Use the "
            "host name that it was made for, and name a private authority with ?ssl_ca_certs=FILE."
        )
    if isinstance(error, redis.exceptions.OutOfMemoryError) or "maxmemory" in said:
        return BrokerAwayError(f"The broker at {address} is full. Raise its maxmemory.")
    if isinstance(error, redis.ResponseError):  # its text may quote a command, AUTH included
        said = said.replace(address.password, "***") if address.password else said
        return PlymillError(
            f"The broker at {address} answers: {said}. "
            "plymill needs a writable database on Redis 6 or later."
        )
    return BrokerAwayError(
        f"Cannot reach the broker at {address} ({said}). Start Redis there, or correct --broker."
    )


def check_broker(url: str) -> None:
    address = Address.parse(url)
    with explained(address), connect(address) as client:
        client.ping()


def live_workers(url: str) -> list[WorkerPresence]:
    address = Address.parse(url)
    with explained(address), connect(address) as client:
        return WORKERS.read(client)
