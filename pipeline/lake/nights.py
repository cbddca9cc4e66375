"""The record of one night. The lake keeps it for `status`, the metrics and the view `nights`."""

import bisect
import datetime
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from plymill.pipeline.lake.store import Store
from plymill.schemas.records import Run
from plymill.schemas.summaries import Night, NightState

_LAST = "nights/last.json"
_LAST_GOOD = "nights/last-good.json"
_CLEARED = "nights/cleared.json"
# How far back to look for the night of a run. Nights of other files may have begun during it.
_NIGHTS_SEARCHED = 50

GOOD_STATES = ("done", "deadline")
Content = TypeVar("Content")

# Work left at the deadline or by a stop is no failure, so each has its own code.
EXIT_CODES: dict[NightState, int] = {
    "done": 0,
    "skipped": 0,
    "failed": 1,
    "deadline": 3,
    "stopped": 4,
}


class _Record(Night, frozen=True):
    file: str = ""  # the nightly file; older releases did not record it


def record_night(store: Store, night: Night, file: str) -> None:
    content = msgspec.json.encode(_Record(**msgspec.structs.asdict(night), file=file))
    store.write(f"nights/{night.started:%Y-%m-%dT%H%M%S.%fZ}.json", content)
    store.write(_LAST, content)
    if night.state in GOOD_STATES:
        store.write(_LAST_GOOD, content)


def last_night(store: Store) -> Night | None:
    return _read(store, _LAST, Night)


def last_good_night(store: Store) -> Night | None:
    return _read(store, _LAST_GOOD, Night)


def recorded_nights(store: Store) -> list[Night]:
    """Read the records of all nights, oldest first."""
    return list(_records(store))


def runs_of_file(store: Store, file: str) -> set[str]:
    """Return the runs that this nightly file has worked on.

    Older releases did not record the file, so their nights count if no other file is known.
    """
    nights = _records(store)
    files = {file} if any(night.file not in (file, "") for night in nights) else {file, ""}
    return {run.summary.run for night in nights if night.file in files for run in night.runs}


def files_that_ran(store: Store, runs: Sequence[Run]) -> dict[str, str]:
    """Name the nightly file that last worked on each run, by the run's id.

    A run that no night worked on is left out.
    """
    paths = store.walk("nights") if runs else []
    files = {}
    for run in runs:
        earlier = paths[: bisect.bisect_right(paths, f"nights/{run.updated:%Y-%m-%dT%H%M%SZ}.json")]
        for path in reversed(earlier[-_NIGHTS_SEARCHED:]):
            night = _read(store, path, _Record)
            if night and any(each.summary.run == run.id for each in night.runs):
                files[run.id] = night.file
                break
    return files


def cleared_runs(store: Store) -> dict[str, datetime.datetime]:
    """Runs whose dumps are gone, each with its `updated`, so that a new attempt shows again."""
    return _read(store, _CLEARED, dict[str, datetime.datetime]) or {}


def record_cleared_runs(store: Store, runs: dict[str, datetime.datetime]) -> None:
    store.write(_CLEARED, msgspec.json.encode(runs))


def _records(store: Store) -> list[_Record]:
    paths = [path for path in store.walk("nights") if path.endswith("Z.json")]
    return list(filter(None, store.map(lambda path: _read(store, path, _Record), paths)))


def _read(store: Store, path: str, kind: type[Content]) -> Content | None:
    try:
        return msgspec.json.decode(store.read(path), type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
