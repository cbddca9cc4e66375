"""The record of one night. The lake keeps it for `status` and the metrics alone."""

import datetime
from typing import Literal

import msgspec

from plymill.pipeline.coordinator.request import RunSummary
from plymill.pipeline.lake.store import Store

_LAST = "nights/last.json"
_LAST_GOOD = "nights/last-good.json"

NightState = Literal["done", "deadline", "stopped", "failed", "skipped"]
# A backlog is no failure, so it has a code of its own that need not wake anyone.
EXIT_CODES: dict[NightState, int] = {
    "done": 0,
    "skipped": 0,
    "failed": 1,
    "stopped": 1,
    "deadline": 3,
}


class DumpRun(msgspec.Struct, frozen=True):
    dump: str
    summary: RunSummary


class Night(msgspec.Struct, frozen=True):
    state: NightState
    exit_code: int
    started: datetime.datetime
    finished: datetime.datetime
    graded: int = 0
    rejected: int = 0
    runs: tuple[DumpRun, ...] = ()  # those that had work to do
    up_to_date: int = 0  # runs that were complete before
    still_arriving: tuple[str, ...] = ()  # files left alone, as they may still be growing
    left: tuple[str, ...] = ()  # dumps that the next night goes on with
    problems: tuple[str, ...] = ()


def record_night(store: Store, night: Night) -> None:
    paths = [f"nights/{night.started:%Y-%m-%dT%H%M%SZ}.json", _LAST]
    for path in paths + [_LAST_GOOD] * (night.state in ("done", "deadline")):
        store.write(path, msgspec.json.encode(night))


def last_night(store: Store) -> Night | None:
    return _read(store, _LAST)


def last_good_night(store: Store) -> Night | None:
    return _read(store, _LAST_GOOD)


def _read(store: Store, path: str) -> Night | None:
    try:
        return msgspec.json.decode(store.read(path), type=Night)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
