"""Grade chess archives with Stockfish into Parquet, and query them with DuckDB.

The names in `__all__` are the public Python API; every submodule is internal.
"""

import importlib
from typing import TYPE_CHECKING, Any

from plymill.schemas.errors import IncompleteError, PlymillError, UsageError

if TYPE_CHECKING:
    from plymill.api.grading import grade
    from plymill.api.querying import connect
    from plymill.api.statistics import calibrate, compare

__version__ = "0.1.0"
__all__ = [
    "IncompleteError",
    "PlymillError",
    "UsageError",
    "__version__",
    "calibrate",
    "compare",
    "connect",
    "grade",
]

# Imported on first use, which keeps pyarrow and DuckDB out of `plymill --help`.
_HOMES = {
    "calibrate": "statistics",
    "compare": "statistics",
    "connect": "querying",
    "grade": "grading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'plymill' has no attribute {name!r}")
    return getattr(importlib.import_module(f"plymill.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
