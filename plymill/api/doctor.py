"""`plymill doctor`: is this host fit to grade?"""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

import msgspec

from plymill.api.engines import install_advice
from plymill.base.cores import core_count
from plymill.base.errors import PlymillError
from plymill.base.plaintext import counted, shown_url
from plymill.base.retry import Patience
from plymill.pipeline.lake.change import new_name
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import open_store
from plymill.schemas.records import FORMAT_VERSION
from plymill.workers.cluster.heartbeats import live_workers
from plymill.workers.engine.discovery import EngineNotFoundError, find_engines
from plymill.workers.passes.presets import PRESETS, Search

LOW_DISK_BYTES = 10**9

Level = Literal["ok", "note", "problem"]
Messages = Iterator[tuple[Level, str]]


class Check(msgspec.Struct, frozen=True):
    """One finding of `doctor`."""

    subject: str
    """`engine`, `lake` or `broker`."""
    level: Level
    """How serious it is."""
    message: str
    """What was found, and what to do about it."""


class Diagnosis(msgspec.Struct, frozen=True):
    """Whether this host can grade."""

    healthy: bool
    """Whether no finding is a `problem`."""
    findings: list[Check]
    """Everything that was checked."""


def examine(engine: str | None, lake: str | None, broker: str | None) -> list[Check]:
    checks: dict[str, Callable[[], Messages]] = {
        "engine": lambda: _engine(engine, optional=bool(broker) and not engine),
        "lake": lambda: _lake(lake),
        "broker": lambda: _broker(broker),
    }
    results = []
    for subject, check in checks.items():
        try:
            for level, message in check():
                results.append(Check(subject, level, message))
        except (PlymillError, OSError) as error:
            results.append(Check(subject, "problem", str(error)))
    return results


def _engine(wanted: str | None, *, optional: bool) -> Messages:
    try:
        default, *others = find_engines(wanted)
    except EngineNotFoundError as error:
        yield (
            ("note", "None here, which a coordinator can do without.")
            if optional
            else ("problem", str(error))
        )
        return
    yield "ok", f"{default.identity} at {default.path}, for {counted(core_count(), 'core')}."
    names = (Search(preset).analysis(default.identity).name for preset in PRESETS)
    yield "ok", f"Its analyses: {', '.join(names)}."
    for other in others:
        yield "ok", f"Also {other.identity} at {other.path}."
    if advice := install_advice(default):
        yield "note", advice


def _lake(location: str | None) -> Messages:
    if location is None:
        yield "note", "Not checked. Name one with --lake."
        return
    store = open_store(location)
    if lake := Lake.find(location, Patience(seconds=2)):
        games = sum(file.rows for file in lake.state.files_of("games"))
        yield "ok", f"{store.location}: format {lake.state.format}, {games:,} games."
        probe = f"staging/doctor-{new_name()}"
        lake.store.create(probe, b"")
        lake.store.delete(probe)
        lake.require_safe_store()
        yield "ok", "It can be written, and conditional writes work."
    else:
        yield "note", f"There is none at {store.location} yet; `plymill grade` makes it."
    if "://" not in store.location:
        path = Path(store.location)
        nearest = next(folder for folder in (path, *path.parents) if folder.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            yield "problem", f"{nearest} is not a folder that this user may write to."
        free = shutil.disk_usage(nearest).free
        yield "ok" if free >= LOW_DISK_BYTES else "note", f"{free / 1e9:,.1f} GB are free."


def _broker(url: str | None) -> Messages:
    if url is None:
        yield "note", "None given, so shards run on this host."
        return
    workers = live_workers(url)
    yield "ok", f"{shown_url(url)} answers."
    if not workers:
        yield "note", "No worker is up. Start `plymill worker` on each host."
    for worker in workers:
        fits = worker.format == FORMAT_VERSION
        engine = " and ".join(map(str, worker.engines)) or "no engine"
        description = f"{worker.name}: {worker.slots} slots, {engine}, lake {worker.lake}"
        yield (
            ("ok", f"{description}.")
            if fits
            else (
                "problem",
                f"{description}, but format {worker.format}. Run one plymill version everywhere.",
            )
        )
