"""Grade chess archives with Stockfish into Parquet, and query them with DuckDB.

The names in `__all__` are the public Python API; every submodule is internal.
"""

import importlib
from typing import TYPE_CHECKING

from plymill.base.errors import IncompleteError, PlymillError, StoppedError, UsageError
from plymill.base.version import VERSION

__version__ = VERSION
__all__ = [
    "IncompleteError",
    "LayerSummary",
    "LayersSummary",
    "PlymillError",
    "RunEstimate",
    "RunSummary",
    "StoppedError",
    "UsageError",
    "__version__",
    "calibrate",
    "compare",
    "connect",
    "delete",
    "drills",
    "estimate",
    "export",
    "fidelity",
    "fit",
    "game",
    "grade",
    "player",
    "report",
    "undelete",
]

# Imported on first use, which keeps pyarrow and DuckDB out of `plymill --help`.
_HOMES = {
    "LayerSummary": "schemas.summaries",
    "LayersSummary": "schemas.summaries",
    "RunEstimate": "schemas.summaries",
    "RunSummary": "schemas.summaries",
    "calibrate": "api.statistics",
    "compare": "api.statistics",
    "connect": "api.querying",
    "delete": "api.deleting",
    "drills": "api.review",
    "estimate": "api.estimates",
    "export": "api.exporting",
    "fidelity": "api.fidelity",
    "fit": "api.fitting",
    "game": "api.review",
    "grade": "api.grading",
    "player": "api.players",
    "report": "api.statistics",
    "undelete": "api.deleting",
}

if TYPE_CHECKING:
    from plymill.api.deleting import delete, undelete
    from plymill.api.estimates import estimate
    from plymill.api.exporting import export
    from plymill.api.fidelity import fidelity
    from plymill.api.fitting import fit
    from plymill.api.grading import grade
    from plymill.api.players import player
    from plymill.api.querying import connect
    from plymill.api.review import drills, game
    from plymill.api.statistics import calibrate, compare, report
    from plymill.schemas.summaries import LayersSummary, LayerSummary, RunEstimate, RunSummary
else:  # hidden from type checkers, which would otherwise accept any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'plymill' has no attribute {name!r}")
        return getattr(importlib.import_module(f"plymill.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
