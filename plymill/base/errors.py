"""The errors that reach a user. Each message names the cause and how to fix it."""

from typing import Any


class PlymillError(Exception):
    """A failure that the command line prints without a traceback, with exit code 1."""


class UsageError(PlymillError):
    """A wrong argument or setting: exit code 2."""


class IncompleteError(PlymillError):
    """A run did only some of its work. `summary` says how much. Repeat the call to finish it."""

    def __init__(self, message: str, summary: Any = None) -> None:
        super().__init__(message)
        self.summary = summary


class StoppedError(KeyboardInterrupt):
    """Ctrl-C or SIGTERM, passed on once the finished games are committed. `summary` counts them.

    It is not a PlymillError, so that a script which carries on after failures still ends.
    """

    def __init__(self, message: str, summary: Any = None) -> None:
        super().__init__(message)
        self.summary = summary
