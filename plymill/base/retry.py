"""Waiting for S3, a web server or Redis to come back."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, TypeVar

from plymill.base.clock import awake_seconds
from plymill.base.errors import PlymillError

if TYPE_CHECKING:
    import tenacity

RUN_PATIENCE_SECONDS = 600.0
# For commands that have no --patience, since a person is waiting for them.
QUERY_PATIENCE_SECONDS = 60.0
_LONGEST_PAUSE_SECONDS = 10.0
_STOP_CHECK_SECONDS = 0.1
# After a request to stop, a healthy server still has time to take the last commit.
_STOP_GRACE_SECONDS = 3.0
_WARNING_GAP_SECONDS = 60.0

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class OutageError(PlymillError):
    """A failure that may be temporary, such as a refused connection or an overloaded server."""


class BusyError(OutageError):
    """The server did answer, with an error. It may have asked for a wait."""

    def __init__(self, message: str, retry_after_seconds: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class Patience:
    """Repeats requests that raise OutageError. Threads may share one.

    Time that the process spends suspended does not count as waiting.
    """

    def __init__(self, seconds: float = QUERY_PATIENCE_SECONDS) -> None:
        self.seconds = seconds
        self.should_stop: Callable[[], bool] | None = None
        # Servers that we gave up on. They are not retried until they have answered again, so
        # that cleaning up after the failure does not wait a second time.
        self._given_up: set[str] = set()
        # When each server that asked for a wait may be asked again, and what it answered.
        self._waits: dict[str, tuple[float, str]] = {}
        self._next_warning = 0.0
        self.last_outage: OutageError | None = None  # if the latest call ended in one

    def renew(self, seconds: float) -> None:
        """Wait that long from now on, even for servers that were given up."""
        self.seconds = seconds
        self._given_up.clear()

    def call(self, server: str, request: Callable[[], Result]) -> Result:
        import tenacity  # slow to import, and a command on a local lake never needs it

        end = awake_seconds() + self.seconds
        backoff = tenacity.wait_random_exponential(0.2, _LONGEST_PAUSE_SECONDS)

        def gives_up() -> bool:
            is_too_late = awake_seconds() + self._wait_left(server) >= end
            return is_too_late or server in self._given_up or self._stopped

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(OutageError),
            stop=lambda _: gives_up(),
            wait=lambda state: max(backoff(state), self._wait_left(server)),
            before_sleep=lambda state: self._warn(state, end - awake_seconds()),
            sleep=self._pause,
            reraise=True,
        )
        try:
            result: Result = retrying(self._attempt_unless_asked_to_wait, server, request)
        except OutageError as error:
            self._given_up.add(server)
            self.last_outage = error
            raise
        except PlymillError:
            self.last_outage = None
            raise
        self._given_up.discard(server)
        self.last_outage = None
        return result

    @property
    def _stopped(self) -> bool:
        return bool(self.should_stop and self.should_stop())

    def _warn(self, state: "tenacity.RetryCallState", seconds_left: float) -> None:
        # One failure is routine on S3, so warn only after the second, or before a long pause.
        is_notable = state.attempt_number > 1 or state.upcoming_sleep > _LONGEST_PAUSE_SECONDS
        if state.outcome and is_notable and time.monotonic() >= self._next_warning:
            self._next_warning = time.monotonic() + _WARNING_GAP_SECONDS
            log.warning("%s Waiting up to %.0f s.", state.outcome.exception(), seconds_left)

    def _pause(self, seconds: float) -> None:
        end = time.monotonic() + min(seconds, self.seconds)
        while (left := end - time.monotonic()) > 0 and not self._stopped:
            time.sleep(min(left, _STOP_CHECK_SECONDS))

    def _wait_left(self, server: str) -> float:
        until, _ = self._waits.get(server, (0.0, ""))
        return max(until - time.monotonic(), 0.0)

    def _attempt_unless_asked_to_wait(self, server: str, request: Callable[[], Result]) -> Result:
        if self._wait_left(server):
            raise BusyError(self._waits[server][1])
        try:
            return self._attempt(server, request)
        except BusyError as error:
            self._waits[server] = (time.monotonic() + error.retry_after_seconds, str(error))
            raise

    def _attempt(self, server: str, request: Callable[[], Result]) -> Result:
        """Run the request in a thread that can be abandoned, in case the server never answers."""
        if not self.should_stop:
            return request()
        if self._stopped and server in self._given_up:
            raise _stopped_waiting(server)
        answer = Future[Result]()
        # Not a thread pool, since Python joins its threads at exit.
        threading.Thread(target=_run_request, args=[answer, request], daemon=True).start()
        grace = _STOP_GRACE_SECONDS
        while not wait([answer], _STOP_CHECK_SECONDS).done:
            if self._stopped:
                grace -= _STOP_CHECK_SECONDS
            if grace <= 0:
                raise _stopped_waiting(server)
        return answer.result()


def _run_request(answer: Future[Result], request: Callable[[], Result]) -> None:
    try:
        answer.set_result(request())
    except BaseException as error:
        answer.set_exception(error)


def _stopped_waiting(server: str) -> OutageError:
    return OutageError(f"Stopped while {server} was not answering. The same command resumes.")
