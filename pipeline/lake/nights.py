"""The record of one night. The lake keeps it for `status` and the metrics alone."""

import msgspec

from plymill.pipeline.lake.store import Store
from plymill.schemas.summaries import Night, NightState

_LAST = "nights/last.json"
_LAST_GOOD = "nights/last-good.json"

# A backlog is no failure, so it has a code of its own that need not wake anyone.
EXIT_CODES: dict[NightState, int] = {
    "done": 0,
    "skipped": 0,
    "failed": 1,
    "stopped": 1,
    "deadline": 3,
}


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
