"""The errors that reach a user. Each message names the cause and the cure."""


class PlymillError(Exception):
    """A failure that the command line prints without a traceback, with exit code 1."""


class UsageError(PlymillError):
    """A wrong argument or setting: exit code 2."""
