"""Showing a run's progress: a bar on a terminal, a log line now and then anywhere else."""

import contextlib
import datetime
import logging
import sys
import time
from collections.abc import Callable, Iterator

import msgspec

from plymill.cli import logs
from plymill.schemas.tasks import Progress

FIRST_LINE_SECONDS = 5.0
LONGEST_GAP_SECONDS = 60.0

log = logging.getLogger(__name__)


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else str(datetime.timedelta(seconds=round(seconds)))


def rate(per_second: float) -> str:
    return f"{per_second:,.0f} games/s" if per_second >= 10 else f"{per_second * 60:,.1f} games/min"


def describe(progress: Progress) -> str:
    if progress.activity == "scanning":
        return f"{progress.tally.seen:,} games seen, {progress.tally.selected:,} selected"
    total = "" if progress.remaining is None else f" of {progress.done + progress.remaining:,}"
    words = [f"{progress.done:,}{total} games"]
    if not progress.slots:
        words.append("waiting for a worker")
    elif progress.games_per_second:
        words.append(rate(progress.games_per_second))
    if progress.slots and progress.seconds_left is not None:
        words.append(f"{datetime.timedelta(seconds=round(progress.seconds_left))} left")
    if progress.tally.seen > progress.done + progress.tally.pending:
        words.append(f"{progress.tally.seen:,} seen")
    return ", ".join(words)


def shown() -> contextlib.AbstractContextManager[Callable[[Progress], None]]:
    return _bar() if sys.stderr.isatty() and not logs.are_json() else _lines()


@contextlib.contextmanager
def _lines() -> Iterator[Callable[[Progress], None]]:
    gap, last = FIRST_LINE_SECONDS, time.monotonic()

    def show(progress: Progress) -> None:
        nonlocal gap, last
        if time.monotonic() - last >= gap:
            gap, last = min(1.5 * gap, LONGEST_GAP_SECONDS), time.monotonic()
            extra = {"progress": msgspec.to_builtins(progress)}
            activity = progress.activity.capitalize()
            log.info("%s: %s.", activity, describe(progress), extra=extra)

    yield show


@contextlib.contextmanager
def _bar() -> Iterator[Callable[[Progress], None]]:
    import rich.console
    import rich.progress

    with rich.progress.Progress(
        rich.progress.SpinnerColumn(),
        rich.progress.TextColumn("{task.description}"),
        rich.progress.BarColumn(bar_width=20),
        rich.progress.TextColumn("{task.fields[figures]}"),
        console=rich.console.Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("Starting", total=None, figures="")

        def show(progress: Progress) -> None:
            total = None  # an unknown total makes the bar pulse
            if progress.remaining is not None:
                total = max(progress.done + progress.remaining, 1)
            bar.update(
                task,
                description=progress.activity.capitalize(),
                completed=progress.done,
                total=total,
                figures=describe(progress),
            )

        yield show
