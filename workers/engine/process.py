"""An engine's process: its pipes, timeouts, exit status and CPU time."""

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

from plymill.base.errors import PlymillError

# What the OOM killer, a shutdown or a terminal sends. An engine's own faults raise other signals.
_OUTSIDE_SIGNALS = {signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT}
_PR_SET_PDEATHSIG = 1  # from <linux/prctl.h>
# A search to depth 245 with five lines prints about a megabyte.
_LONGEST_ANSWER = 16 << 20
# How long a process that has closed its output may take to exit and give its exit code.
_EXIT_SECONDS = 5.0
_QUIT_SECONDS = 1.0
# More could fill the pipe, which would stall the engine.
_MOST_UNREAD_ANSWERS = 36
_LONGEST_SLEEP_SECONDS = 0.1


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
    return re.compile(rb"\n%b\b.*(?=\n)" % word.encode())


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
        self._either, self._readable = select.poll(), select.poll()
        self._either.register(self._input, select.POLLOUT)
        self._either.register(self._output, select.POLLIN)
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

    def exchange(
        self,
        commands: str,
        last_word: str,
        seconds: float,
        *,
        answers: int = 1,
        seconds_each: float = 0.0,
    ) -> str:
        """Send `commands`, and read until `answers` lines have started with `last_word`.

        `seconds_each` is the least time that an answer takes. If it is given, we sleep through
        most of the work, since waking for each line costs more CPU than reading it.
        """
        started = time.monotonic()
        deadline, missing = started + seconds, answers
        unsent = commands.encode("ascii")
        last_line = _line_starting(last_word)
        text = bytearray(b"\n")
        while len(text) < _LONGEST_ANSWER:
            if unsent:
                unsent = unsent[self._write(unsent) :]
            if seconds_each:
                if missing < answers:
                    seconds_each = (time.monotonic() - started) / (answers - missing + 1)
                # Wake a little before the last answer is expected.
                answers_to_sleep = min(0.8 * (missing - 0.6), _MOST_UNREAD_ANSWERS)
                time.sleep(min(answers_to_sleep * seconds_each, _LONGEST_SLEEP_SECONDS))
            # An engine may stop reading until what it has printed is read.
            if self._output not in self._await(bool(unsent), deadline, seconds):
                continue
            unread = text.rfind(b"\n")
            chunk = os.read(self._output, 1 << 16)
            if not chunk:
                raise self._exit_error()
            text += chunk
            for found in last_line.finditer(text, unread):
                missing -= 1
                if not missing:
                    return text[1 : found.end()].decode(errors="replace")
        raise EngineCrashed(f"The engine {self._path} prints without end.")

    def end(self) -> None:
        """Ask the process to quit, kill it if it does not, and wait for it.

        Newer versions of Stockfish leave their network in shared memory unless they quit.
        """
        if self._child.returncode is None:
            try:
                self._quit()
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self._child.pid, signal.SIGKILL)  # Popen.kill would reap it uncounted
                self._reap(0)
        for pipe in self._pipes:
            pipe.close()

    def _quit(self) -> None:
        """Send `quit`, and wait until the engine's output closes, which it does on exit."""
        deadline = time.monotonic() + _QUIT_SECONDS
        with contextlib.suppress(OSError, EngineTimedOut):
            os.write(self._input, b"quit\n")
            self._pipes[0].close()
            while self._await(False, deadline, _QUIT_SECONDS) and os.read(self._output, 1 << 16):
                pass

    def _write(self, commands: bytes) -> int:
        try:
            return os.write(self._input, commands)
        except BlockingIOError:
            return 0
        except BrokenPipeError:
            raise self._exit_error() from None

    def _await(self, writing: bool, deadline: float, seconds: float) -> dict[int, int]:
        """The pipes that are ready."""
        poller = self._either if writing else self._readable
        while (left := deadline - time.monotonic()) > 0:
            # A signal that another thread takes does not end the wait, so wake for its handler.
            if ready := poller.poll(min(left, 1) * 1000):
                return dict(ready)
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

    def _exit_error(self) -> EngineCrashed:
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
