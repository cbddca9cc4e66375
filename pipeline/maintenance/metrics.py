"""A lake's status in Prometheus's text format."""

import collections
import re
from collections.abc import Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from plymill.pipeline.maintenance.status import LakeStatus, NightStatus
from plymill.schemas.records import RunState

_LAST_GOOD = "last_good_night_timestamp_seconds"


class _Gauges:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()

    def add(self, name: str, description: str, value: float) -> None:
        Gauge(f"plymill_{name}", description, registry=self._registry).set(value)

    def add_by(self, label: str, name: str, description: str, values: Mapping[str, float]) -> None:
        family = Gauge(f"plymill_{name}", description, [label], registry=self._registry)
        for key, value in values.items():
            family.labels(key).set(value)

    def text(self) -> str:
        return generate_latest(self._registry).decode()


def prometheus_text(status: LakeStatus) -> str:
    good, runs = status.last_good_night, status.runs
    gauges = _of_nights(status.last_night, good.timestamp() if good else 0)
    gauges.add("commits", "Records in the lake's log.", status.commits)
    for name, field in (
        ("games", "games"),
        ("plies", "plies"),
        ("files", "files"),
        ("size_bytes", "bytes"),
    ):
        values = {analysis.name: getattr(analysis, field) for analysis in status.analyses}
        gauges.add_by("analysis", f"lake_{name}", f"The lake's {field}.", values)
    counts = collections.Counter(run.state for run in runs)
    states = {state: counts[state] for state in (*get_args(RunState), "interrupted")}
    gauges.add_by("state", "runs", "Runs by state.", states)
    gauges.add("pending_games", "Games seen and not yet graded.", sum(r.pending for r in runs))
    problems = sum(len(run.problems) for run in runs)
    gauges.add("problems", "Damaged dumps and failed shards.", problems)
    rate = sum(run.games_per_second or 0 for run in runs)
    gauges.add("games_per_second", "The rate of the running runs.", rate)
    if status.workers is not None:
        gauges.add("workers", "Live workers.", len(status.workers))
        slots = sum(worker.slots for worker in status.workers)
        gauges.add("worker_slots", "Tasks that the live workers can run at once.", slots)
    return gauges.text()


def prometheus_text_without_lake(night: NightStatus, earlier_text: str) -> str:
    """The time of the last good night is carried over, since an alert needs it to be there."""
    good = re.search(rf"^plymill_{_LAST_GOOD} (\d+\.?\d*(e\+\d+)?)$", earlier_text, re.MULTILINE)
    return _of_nights(night, float(good[1]) if good else 0).text()


def _of_nights(night: NightStatus | None, last_good: float) -> _Gauges:
    gauges = _Gauges()
    gauges.add(_LAST_GOOD, "When the last night without a failure ended; 0 if none has.", last_good)
    if night:
        for name, description, value in (
            ("timestamp_seconds", "When the last night ended.", night.finished.timestamp()),
            ("exit_code", "How the last night ended.", night.exit_code),
            ("graded_games", "Games graded in the last night.", night.graded),
            ("rejected_games", "Games rejected in the last night's runs.", night.rejected),
        ):
            gauges.add(f"last_night_{name}", description, value)
    return gauges
