"""Turning Ctrl-C and SIGTERM into a request to stop at the next safe point."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType

from plymill.base.retry import Patience


class StopRequest:
    def __init__(self) -> None:
        self.made = self.repeated = False

    def __call__(self) -> bool:
        return self.made


@contextlib.contextmanager
def stop_on_signals(retries: Patience | None = None) -> Iterator[StopRequest]:
    """The first signal asks to stop; a second interrupts at once, which is safe but less tidy."""
    request = StopRequest()
    if retries:
        retries.should_stop = request

    def handle(_number: int, _frame: FrameType | None) -> None:
        if request.made:
            request.repeated = True
            raise KeyboardInterrupt
        request.made = True

    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                previous = signal.signal(number, handle)
                restore.callback(signal.signal, number, previous or signal.SIG_DFL)
        try:
            yield request
        except Exception:
            if request.repeated:  # DuckDB turns the interrupt into an error of its own
                raise KeyboardInterrupt from None
            raise


@contextlib.contextmanager
def interrupt_on_signals() -> Iterator[None]:
    """Make SIGTERM and SIGHUP act like Ctrl-C, so that the block can remove its drafts.

    A signal that the program handles or ignores is left as it is.
    """
    request = StopRequest()

    def handle(_number: int, _frame: FrameType | None) -> None:
        if not request.made:  # a second signal must not cut the removal short
            request.made = True
            raise KeyboardInterrupt

    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) == signal.SIG_DFL:
                    restore.callback(signal.signal, number, signal.signal(number, handle))
        try:
            yield
        finally:
            if request.made:  # also if a library has turned the interrupt into its own error
                raise KeyboardInterrupt
