"""What a worker is told by its own host. None of it ever comes from a task or a message."""

import os

import msgspec

from plymill.base.cores import core_count


class HostSettings(msgspec.Struct, frozen=True):
    lake: str
    engine: str | None = None
    dump_root: str | None = None
    reads_any_dump: bool = False  # only for the coordinator's own child processes
    maia_weights: str | None = None


def limit_library_resources() -> None:
    """Call it before numpy and pyarrow are imported."""
    # Parallelism comes from processes; idle BLAS threads would only burn CPU at import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator keeps what it frees, some 200 MB at a merge's peak.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Arrow sizes its thread pool by this, and knows neither CPU quotas nor Slurm.
    os.environ.setdefault("OMP_NUM_THREADS", str(core_count()))
