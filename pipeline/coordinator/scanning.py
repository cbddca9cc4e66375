"""Scanning a run's dumps in the background, a little ahead of the grading."""

import collections
import contextlib
import itertools
import queue
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass

import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.pipeline.coordinator.dispatcher import Dispatcher, OpenTask
from plymill.pipeline.coordinator.request import Request
from plymill.pipeline.ingest.dumps import Dump
from plymill.pipeline.ingest.scan import Segment, scan_dump
from plymill.pipeline.lake.staging import TaskFile
from plymill.schemas.records import DumpProgress
from plymill.schemas.tasks import ScanTask

# Ranges under way at once. Each result waits in memory, compressed, for its turn.
MAX_RANGES_AHEAD = 16


@dataclass(frozen=True)
class Scanned:
    dump: int  # position in the run's list
    segment: Segment


@dataclass(frozen=True)
class DumpEnded:
    dump: int
    problem: str | None  # why it could not be read to its end


class Scan:
    def __init__(
        self, request: Request, starts: Sequence[DumpProgress], dispatcher: Dispatcher
    ) -> None:
        self._selection = request.selection
        self._dispatcher = dispatcher
        # The scan pauses whenever this is full, which is what bounds memory and staging.
        self._ready = queue.Queue[Scanned | DumpEnded | Exception](maxsize=1)
        self._closed = False
        self._thread = threading.Thread(
            target=self._run, args=[request.dumps, starts], name="scan", daemon=True
        )
        self._thread.start()

    def take(self) -> Scanned | DumpEnded | None:
        """The next segment, if one is ready. Each unfinished dump ends with a DumpEnded."""
        try:
            found = self._ready.get_nowait()
        except queue.Empty:
            return None
        if isinstance(found, Exception):
            raise found
        return found

    def close(self) -> None:
        self._closed = True
        with contextlib.suppress(queue.Empty):
            self._ready.get_nowait()
        self._thread.join(timeout=1)  # it may be waiting on a pipe or the network

    def _run(self, dumps: Sequence[Dump], starts: Sequence[DumpProgress]) -> None:
        try:
            for found in self._segments(dumps, starts):
                self._ready.put(found)
                self._dispatcher.wake.set()
                if self._closed:
                    return
        except CancelledError:
            return
        except Exception as error:
            self._ready.put(error)

    def _segments(
        self, dumps: Sequence[Dump], starts: Sequence[DumpProgress]
    ) -> Iterator[Scanned | DumpEnded]:
        limit, selected = self._selection.limit, 0
        for number, (dump, start) in enumerate(zip(dumps, starts, strict=True)):
            selected += start.tally.selected
            if start.complete:
                continue
            room = None if limit is None else limit - selected
            ranges = self._map_ranges if self._dispatcher.executor.scan_slots else None
            problem = None
            try:
                if room is None or room > 0:
                    for segment in scan_dump(dump, self._selection, start.bookmark, room, ranges):
                        selected += segment.tally.selected
                        yield Scanned(number, segment)
            except PlymillError as error:
                problem = str(error)
            except OSError as error:
                problem = f"Cannot read {dump.name}: {error.strerror or error}."
            yield DumpEnded(number, problem)

    def _map_ranges(self, requests: Iterable[ScanTask]) -> Iterator[dict[str, pa.Table]]:
        waiting = iter(requests)
        running = collections.deque[OpenTask]()
        try:
            while True:
                ahead = min(2 * self._dispatcher.executor.scan_slots or 1, MAX_RANGES_AHEAD)
                for request in itertools.islice(waiting, max(0, ahead - len(running))):
                    running.append(self._dispatcher.submit(request, {}))
                if not running:
                    return
                yield self._collected(running.popleft()).tables()
        finally:  # when the ranges are planned again, these must not stay in staging
            for task in running:
                with contextlib.suppress(CancelledError, PlymillError):
                    self._collected(task)

    def _collected(self, task: OpenTask) -> TaskFile:
        result = task.result.result()
        self._dispatcher.discard([task.ref.id])
        return result
