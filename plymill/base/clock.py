"""A clock for time limits that stands still while this process is suspended."""

import functools
import os
import threading
import time

_TICK_SECONDS = 0.2
# If the next tick takes longer than this, the process was not running in between.
_LONGEST_TICK_SECONDS = 0.5


def awake_seconds() -> float:
    """Read a clock like `time.monotonic`, without the time spent under Ctrl-Z or in a paused
    container.
    """
    return _clock_of(os.getpid()).read()


class _Clock:
    """A clock that ticks in its own thread, so time passes while a caller waits for a server."""

    def __init__(self) -> None:
        self._last_tick = (time.monotonic(), 0.0)  # when it was, and what the clock read then
        threading.Thread(target=self._tick, name="clock", daemon=True).start()

    def read(self) -> float:
        ticked, reading = self._last_tick
        return reading + min(time.monotonic() - ticked, _LONGEST_TICK_SECONDS)

    def _tick(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            reading = self.read()
            self._last_tick = (time.monotonic(), reading)


@functools.cache
def _clock_of(_pid: int) -> _Clock:
    """One for each process, because a fork does not copy the thread."""
    return _Clock()
