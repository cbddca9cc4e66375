"""Scanning a run's dumps in the background, a little ahead of the grading."""

import collections
import contextlib
import itertools
import queue
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Generic, TypeVar

import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.base.unexpected import unexpected_problem
from plymill.pipeline.coordinator.dispatcher import Dispatcher, OpenTask
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.ingest.dumps import Dump
from plymill.pipeline.ingest.scan import CurrentCutoffs, Segment, scan_dump
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.staging import OutdatedError, TaskFile
from plymill.pipeline.lake.store import Store
from plymill.schemas.records import DumpProgress
from plymill.schemas.selection import Bookmark
from plymill.schemas.tasks import ScanTask

# Ranges under way at once. Each result waits in memory, compressed, for its turn.
MAX_RANGES_AHEAD = 16

Event = TypeVar("Event")


@dataclass(frozen=True)
class Scanned:
    dump: int  # position in the run's list
    segment: Segment


@dataclass(frozen=True)
class DumpEnded:
    dump: int
    problem: str | None  # why it could not be read to its end


class Background(Generic[Event]):
    """Takes events in a thread, one ahead of the caller. That bounds memory and staging."""

    def __init__(self, events: Iterator[Event], wake: threading.Event) -> None:
        self._ready = queue.Queue[Event | BaseException](maxsize=1)
        self._closed = False
        self._thread = threading.Thread(
            target=self._run, args=[events, wake], name="scan", daemon=True
        )
        self._thread.start()

    def take(self) -> Event | None:
        """The next event, if one is ready."""
        try:
            found = self._ready.get_nowait()
        except queue.Empty:
            return None
        if isinstance(found, BaseException):
            raise found
        return found

    def close(self) -> None:
        self._closed = True
        with contextlib.suppress(queue.Empty):
            self._ready.get_nowait()
        self._thread.join(timeout=1)  # it may be waiting on a pipe or the network

    def _run(self, events: Iterator[Event], wake: threading.Event) -> None:
        try:
            for event in events:
                self._ready.put(event)
                wake.set()
                if self._closed:
                    return
        except CancelledError:
            return
        except BaseException as error:  # or the caller would wait for ever
            self._ready.put(error)


@dataclass(frozen=True)
class Scan:
    request: Request
    dispatcher: Dispatcher
    store: Store | None  # of the lake, if there is one yet

    def events(
        self, starts: Sequence[DumpProgress], cutoffs: CurrentCutoffs = lambda: None
    ) -> Iterator[Scanned | DumpEnded]:
        """The segments of each unfinished dump, and then a DumpEnded."""
        limit, selected = self.request.selection.limit, 0
        for number, (dump, start) in enumerate(zip(self.request.dumps, starts, strict=True)):
            selected += start.tally.selected
            if start.complete:
                continue
            room = None if limit is None else limit - selected
            problem = None
            try:
                if room is None or room > 0:
                    for segment in self._segments(dump, start.bookmark, room, cutoffs):
                        selected += segment.tally.selected
                        yield Scanned(number, segment)
            except PlymillError as error:
                problem = str(error)
            except OSError as error:
                problem = f"Cannot read {dump.name}: {error.strerror or error}."
            except (CancelledError, OutdatedError):  # these end the whole scan
                raise
            except Exception as error:
                problem = unexpected_problem(dump.name, error)
            yield DumpEnded(number, problem)

    def _segments(
        self, dump: Dump, start: Bookmark, room: int | None, cutoffs: CurrentCutoffs
    ) -> Iterator[Segment]:
        selection = self.request.selection
        if selection.from_runs and self.store:
            from plymill.pipeline.sampling.from_run import scan_runs  # loads DuckDB

            lake = Lake(self.store)  # this thread's own view
            return scan_runs(lake, selection, self.request.sampler(lake.state), cutoffs)
        ranges = self._map_ranges if self.dispatcher.executor.scan_slots else None
        return scan_dump(dump, selection, start, room, ranges, cutoffs)

    def _map_ranges(self, requests: Iterable[ScanTask]) -> Iterator[dict[str, pa.Table]]:
        waiting = iter(requests)
        running = collections.deque[OpenTask]()
        try:
            while True:
                ahead = min(2 * self.dispatcher.executor.scan_slots or 1, MAX_RANGES_AHEAD)
                for request in itertools.islice(waiting, max(0, ahead - len(running))):
                    running.append(self.dispatcher.submit(request, {}))
                if not running:
                    return
                yield self._collected(running.popleft()).tables()
        finally:  # when the ranges are planned again, these must not stay in staging
            for task in running:
                with contextlib.suppress(CancelledError, PlymillError):
                    self._collected(task)

    def _collected(self, task: OpenTask) -> TaskFile:
        result = task.result.result()
        self.dispatcher.discard([task.ref.id])
        return result
