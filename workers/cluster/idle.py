"""Ending a worker that has no run left, so that it does not hold a node that others wait for."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence

_CHECK_SECONDS = 0.2

log = logging.getLogger(__name__)


class IdleExit:
    """Sends this process SIGTERM once it has served no run for some seconds.

    It has a thread of its own, since Celery's timers stand still while Redis is away.
    """

    def __init__(self, seconds: float, is_alive: Callable[[str], bool]) -> None:
        self._seconds, self._is_alive = seconds, is_alive
        self._last_served: Sequence[str] = ()
        self._idle_since = 0.0
        self._thread = threading.Thread(target=self._watch, name="idle", daemon=True)

    def note(self, served: Sequence[str]) -> None:
        """Record the coordinators that the worker serves now. The first call starts the clock."""
        is_first = self._thread.ident is None
        if served or is_first:
            self._last_served, self._idle_since = served, time.monotonic()
        if is_first:
            self._thread.start()

    def _watch(self) -> None:
        while True:
            time.sleep(_CHECK_SECONDS)
            if time.monotonic() - self._idle_since < self._seconds:
                continue
            # Only the lake can tell an outage of Redis from a job that has ended its Redis.
            if not any(map(self._is_alive, self._last_served)):
                break
            self._idle_since = time.monotonic()
        log.info("There has been no run for this worker for %g s, so it exits.", self._seconds)
        os.kill(os.getpid(), signal.SIGTERM)
