"""Opening a DuckDB database in memory, and choosing where it spills to disk."""

import os
import secrets
import tempfile
from pathlib import Path

import duckdb

from plymill.base.cores import core_count
from plymill.base.outputs import require_outside_lakes


def spill_folder(root: Path | None) -> str:
    """A new name. DuckDB makes the folder when a query first spills, and removes it again."""
    name = f"plymill-{secrets.token_hex(8)}"
    if root:
        require_outside_lakes(root / name)
        root.mkdir(parents=True, exist_ok=True)
    else:  # on many systems /tmp is held in memory, so spilling there would free none
        on_disk = "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK)
        root = Path("/var/tmp" if on_disk else tempfile.gettempdir())
    return str(root.resolve() / name)


def open_database(**settings: str | int | bool) -> duckdb.DuckDBPyConnection:
    """An empty database in memory that never uses the network."""
    # DuckDB finds a container's or a Slurm job's memory by itself, but not every limit on cores.
    defaults = {"autoinstall_known_extensions": False, "threads": core_count()}
    connection = duckdb.connect(config={**defaults, **settings})
    # At a Python prompt, DuckDB would draw a bar on standard output for each slow query.
    return connection.execute("SET enable_progress_bar = false")
