"""What a worker is told by its own host. None of it ever comes from a task or a message."""

import os

import msgspec


class HostSettings(msgspec.Struct, frozen=True):
    lake: str
    engine: str | None = None
    dump_root: str | None = None
    reads_any_dump: bool = False  # only for the coordinator's own child processes
    maia_weights: str | None = None
    engines: dict[str, str] = {}  # paths by identity, for the tasks that `engine` does not fit


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
