"""What plymill keeps in Redis beside Celery's queues: heartbeats, and notices of finished tasks.

Celery's acknowledgements cannot replace these. They lose a message that was popped but not yet
noted, and they tell a dead worker from a long task only by a fixed timeout.
"""

import contextlib
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

from plymill.schemas.analysis import EngineIdentity
from plymill.schemas.tasks import Needs, Outcome, TaskNotice, TaskRef
from plymill.workers.cluster.broker import Broker

PREFIX = "plymill:"
# What a killed coordinator leaves in Redis is gone after this long.
LEFTOVER_SECONDS = 3600
_BEAT = """
local process = redis.call('GET', KEYS[1])
if process and process ~= ARGV[1] then return 0 end
return redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) and 1
"""
# A process that has lost its task may still send a result, but may not fail the new attempt.
_SEND_NOTICE = """
local process = redis.call('GET', KEYS[1])
if process == ARGV[1] then redis.call('DEL', KEYS[1]) end
if process == ARGV[1] or not process or ARGV[3] == '1' then
  redis.call('RPUSH', KEYS[2], ARGV[2])
  redis.call('EXPIRE', KEYS[2], ARGV[4])
end
"""

Record = TypeVar("Record")


class WorkerInfo(msgspec.Struct, frozen=True):
    """A worker's heartbeat. Other releases read it, so new fields need defaults."""

    name: str
    slots: int
    format: int  # of the lake
    version: str
    reads_dumps: bool
    lake: str
    engines: tuple[EngineIdentity, ...] = ()  # its default first
    serves: tuple[str, ...] = ()  # the coordinators whose tasks it takes
    declines: dict[str, str] = {}  # for each other coordinator, why not


class CoordinatorInfo(msgspec.Struct, frozen=True):
    """A coordinator's heartbeat. Other releases read it, so new fields need defaults."""

    name: str  # that of its staging area
    format: int
    needs: Needs
    version: str = "0.1.0"  # the releases that sent none called themselves this

    def __post_init__(self) -> None:
        TaskRef(self.name, "0")  # refuses a name that could point outside the lake


def beat(broker: Broker, info: WorkerInfo | CoordinatorInfo) -> bool:
    """Add or renew a heartbeat, and say whether the last one was still there."""
    index, steps = _index(type(info)), broker.client.pipeline()
    steps.exists(key := f"{index}:{info.name}")
    steps.set(key, msgspec.json.encode(info), px=int(broker.expiry * 1e3))
    return bool(steps.sadd(index, key).execute()[0])


def leave(broker: Broker, kind: type, name: str) -> None:
    broker.client.delete(f"{_index(kind)}:{name}")


def alive(broker: Broker, kind: type[Record]) -> list[Record]:
    with broker.explained():
        keys = sorted(broker.client.smembers(_index(kind)))
        found = broker.client.mget(keys) if keys else []
        if expired := [key for key, info in zip(keys, found, strict=True) if info is None]:
            broker.client.srem(_index(kind), *expired)
    return decoded(filter(None, found), kind)


def live_workers(url: str) -> list[WorkerInfo]:
    return alive(Broker(url), WorkerInfo)


def beat_for_task(broker: Broker, ref: TaskRef, process: str) -> bool:
    """Renew a task's heartbeat. Return False if another process is running the task."""
    return bool(broker.client.eval(_BEAT, 1, task_key(ref), process, int(broker.expiry * 1e3)))


def send_notice(broker: Broker, notice: TaskNotice, process: str) -> None:
    """Send a task's notice.

    It replaces the heartbeat in one step, so that the task is never missing.
    """
    keys, done = (
        [task_key(notice.ref), notices_key(notice.ref.area)],
        notice.outcome is Outcome.DONE,
    )
    content = msgspec.json.encode(notice)
    broker.client.eval(_SEND_NOTICE, 2, *keys, process, content, int(done), LEFTOVER_SECONDS)


def task_key(ref: TaskRef) -> str:
    return f"{PREFIX}{ref.area}:running:{ref.id}"


def notices_key(area: str) -> str:
    return f"{PREFIX}{area}:reports"


def decoded(items: Iterable[bytes], kind: type[Record]) -> list[Record]:
    records: list[Any] = []
    for item in items:
        with contextlib.suppress(msgspec.DecodeError):
            records.append(msgspec.json.decode(item, type=kind))
    return records


def _index(kind: type) -> str:
    """A set of the heartbeats' keys, so that nobody has to scan all keys."""
    return f"{PREFIX}{'worker' if kind is WorkerInfo else 'coordinator'}-heartbeats"
