"""How many cores this process may use, which in a container or a job is fewer than it sees."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")


def core_count() -> int:
    """Return the least of the visible cores, the CPU quotas and the share of a Slurm job."""
    return max(1, min([_visible_cores(), *_cpu_quotas(), *_slurm_share()]))


def _visible_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _cpu_quotas() -> Iterator[int]:
    """Yield the quotas of this process's control group and of those above it, in whole cores."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2
            top, names = CGROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            top, names = CGROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = PurePosixPath(path.lstrip("/"))
        for group in (own, *own.parents):
            with contextlib.suppress(OSError):  # not every group has these files
                quota, period = " ".join((top / group / name).read_text() for name in names).split()
                if quota.isdecimal():  # no quota is written as `max` or -1
                    yield math.ceil(int(quota) / int(period))


def _slurm_share() -> Iterator[int]:
    """Yield this task's part of the job's cores on this node, to which Slurm may not bind it."""
    if (cores := os.environ.get("SLURM_CPUS_ON_NODE", "")).isdecimal():
        tasks_on_node = os.environ.get("SLURM_GTIDS", "0").split(",")
        yield int(cores) // len(tasks_on_node)
