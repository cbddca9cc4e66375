"""An engine's process: its pipes, its deadlines, its death and its CPU time."""

import contextlib
import ctypes
import functools
import os
import re
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable

import psutil

from plymill.schemas.errors import PlymillError

# What the OOM killer, a shutdown or a terminal sends. An engine's own faults raise other signals.
_OUTSIDE_SIGNALS = {signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT}
_PR_SET_PDEATHSIG = 1  # from <linux/prctl.h>
# A search to depth 245 with five lines prints about a megabyte.
_LONGEST_ANSWER = 16 << 20
# How long a process that has closed its output may take to exit and so tell why.
_EXIT_SECONDS = 5.0


class EngineCrashed(PlymillError):  # noqa: N818
    """The engine exited, or its answer made no sense."""

    def __init__(self, message: str, from_outside: bool = False) -> None:
        super().__init__(message)
        self.from_outside = from_outside


class EngineTimedOut(PlymillError):  # noqa: N818
    """The engine missed a deadline, which may be the host's fault."""


def _tie_to_parent() -> Callable[[], object] | None:
    """Stockfish quits when its input closes; on Linux a hung one dies with its parent too."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)


@functools.cache
def _line_starting(word: str) -> re.Pattern[bytes]:
    return re.compile(rb"^%b\b.*\n" % word.encode(), re.MULTILINE)


class EngineProcess:
    def __init__(self, path: str) -> None:
        self._path = path
        try:
            self._child = subprocess.Popen(
                [path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                preexec_fn=_tie_to_parent(),
            )
        except OSError as error:
            raise PlymillError(
                f"Cannot start the engine {path}: {error.strerror}. "
                "Give --engine a Stockfish executable that is built for this machine."
            ) from error
        assert self._child.stdin and self._child.stdout
        self._pipes = (self._child.stdin, self._child.stdout)
        self._input, self._output = (pipe.fileno() for pipe in self._pipes)
        os.set_blocking(self._input, False)
        self._writable, self._readable = select.poll(), select.poll()
        self._writable.register(self._input, select.POLLOUT)
        self._readable.register(self._output, select.POLLIN)
        self._final_cpu_seconds = 0.0

    @property
    def cpu_seconds(self) -> float:
        if self._child.returncode is not None:
            return self._final_cpu_seconds
        try:
            times = psutil.Process(self._child.pid).cpu_times()
        except psutil.Error:  # macOS tells nothing about a process that has just died
            return 0.0
        return times.user + times.system

    def exchange(self, commands: str, last_word: str, seconds: float) -> list[str]:
        """Send `commands`, and return the answer up to the line that starts with `last_word`."""
        deadline = time.monotonic() + seconds
        unsent = commands.encode("ascii")
        last_line = _line_starting(last_word)
        answer = bytearray()
        while unsent:
            try:
                unsent = unsent[os.write(self._input, unsent) :]
            except BlockingIOError:
                self._await(self._writable, deadline, seconds)
            except BrokenPipeError:
                raise self._cause_of_death() from None
        while len(answer) < _LONGEST_ANSWER:
            self._await(self._readable, deadline, seconds)
            unread = answer.rfind(b"\n") + 1
            chunk = os.read(self._output, 1 << 16)
            if not chunk:
                raise self._cause_of_death()
            answer += chunk
            if found := last_line.search(answer, unread):
                return answer[: found.end()].decode(errors="replace").splitlines()
        raise EngineCrashed(f"The engine {self._path} prints without end.")

    def end(self) -> None:
        """Kill the process, which has nothing to save, and wait for it."""
        if self._child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._child.pid, signal.SIGKILL)  # Popen.kill would reap it uncounted
            self._reap(0)
        for pipe in self._pipes:
            pipe.close()

    def _await(self, poller: "select.poll", deadline: float, seconds: float) -> None:
        while (left := deadline - time.monotonic()) > 0:
            if poller.poll(min(left, 3600) * 1000):
                return
        raise EngineTimedOut(
            f"The engine {self._path} gave no answer within {seconds:g} s. "
            "If this host is just slow, set PLYMILL_ENGINE_TIMEOUT to more seconds."
        )

    def _reap(self, options: int) -> int | None:
        try:
            pid, status, usage = os.wait4(self._child.pid, options)
        except ChildProcessError:  # SIGCHLD is ignored, so the system has reaped it already
            return self._child.wait()
        if pid:
            self._child.returncode = os.waitstatus_to_exitcode(status)
            self._final_cpu_seconds = usage.ru_utime + usage.ru_stime
        return self._child.returncode

    def _cause_of_death(self) -> EngineCrashed:
        deadline = time.monotonic() + _EXIT_SECONDS
        while (code := self._reap(os.WNOHANG)) is None:
            if time.monotonic() > deadline:
                return EngineCrashed(f"The engine {self._path} closed its input or output.")
            time.sleep(0.005)
        number = -code if code < 0 else code - 128  # a wrapper script reports 128 + the signal
        if number not in set(signal.Signals):
            return EngineCrashed(f"The engine {self._path} exited with code {code}.")
        return EngineCrashed(
            f"The engine {self._path} died of {signal.Signals(number).name}.",
            from_outside=number in _OUTSIDE_SIGNALS,
        )
