"""A lake's status in Prometheus's text format."""

import collections
from collections.abc import Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from plymill.pipeline.care.status import LakeStatus
from plymill.schemas.records import RunState


def prometheus_text(status: LakeStatus, worker_slots: Mapping[str, int] | None = None) -> str:
    """`worker_slots` has the live workers by name, when there is a broker to ask."""
    registry = CollectorRegistry()

    def gauge(name: str, description: str, value: float) -> None:
        Gauge(f"plymill_{name}", description, registry=registry).set(value)

    def gauges(name: str, description: str, label: str, values: Mapping[str, float]) -> None:
        family = Gauge(f"plymill_{name}", description, [label], registry=registry)
        for key, value in values.items():
            family.labels(key).set(value)

    good = status.last_good_night
    gauge(
        "last_good_night_timestamp_seconds",
        "When the last night without a failure ended; 0 if there was none.",
        good.timestamp() if good else 0,
    )
    if night := status.last_night:
        gauge(
            "last_night_timestamp_seconds", "When the last night ended.", night.finished.timestamp()
        )
        gauge("last_night_exit_code", "How the last night ended.", night.exit_code)
        gauge("last_night_graded_games", "Games graded in the last night.", night.graded)
        gauge(
            "last_night_rejected_games", "Games rejected in the last night's runs.", night.rejected
        )
    gauge("commits", "Records in the lake's log.", status.commits)
    for name, field in (
        ("games", "games"),
        ("plies", "plies"),
        ("files", "files"),
        ("size_bytes", "bytes"),
    ):
        values = {analysis.name: getattr(analysis, field) for analysis in status.analyses}
        gauges(f"lake_{name}", f"The lake's {field}.", "analysis", values)
    states = collections.Counter(run.state for run in status.runs)
    all_states = (*get_args(RunState), "interrupted")
    gauges("runs", "Runs by state.", "state", {state: states[state] for state in all_states})
    gauge("pending_games", "Games seen and not yet graded.", sum(r.pending for r in status.runs))
    gauge(
        "problems", "Damaged dumps and shards set aside.", sum(len(r.problems) for r in status.runs)
    )
    rate = sum(run.games_per_second or 0 for run in status.runs)
    gauge("games_per_second", "The rate of the running runs.", rate)
    if worker_slots is not None:
        gauge("workers", "Live workers.", len(worker_slots))
        gauge(
            "worker_slots",
            "Tasks that the live workers can run at once.",
            sum(worker_slots.values()),
        )
    return generate_latest(registry).decode()
