"""What is known of each search's error, at each level of play.

The figures are in search_error.json, which `python -m ops.benchmarks.engine report` writes.
"""

import functools
import math
from collections.abc import Mapping
from typing import Any

import msgspec

from plymill.base.assets import read_asset
from plymill.base.plaintext import printable
from plymill.schemas.analysis import digest, search_label

_PLAYERS = {"amateurs": "amateurs", "masters": "masters", "champions": "world champions"}
# The engine whose centipawns the presets follow, and with which every search was measured.
_USUAL_ENGINE = "Stockfish 17.1"
# Smaller searches than these were found to invent blunders.
_SHALLOW_BELOW = {"depth": 10, "nodes": 5_000}


class MeasuredError(msgspec.Struct, frozen=True):
    """One search against far deeper evals, on the test games of one level."""

    label: str
    search: str  # from `search_digest`
    engine: str
    level: str
    games: int
    acpl: float  # under this search
    accuracy_error: float
    acpl_bias: float
    any_error_f1: float


def search_digest(settings: Mapping[str, Any]) -> str:
    """Name a search by those of its settings that are the same for every engine."""
    shared = {name: value for name, value in settings.items() if name != "scale"}
    return digest(shared | {"model": bool(settings.get("model"))}, 12)


def known_error(
    analysis: str, engine: str, settings: Mapping[str, Any], acpl: float | None = None
) -> str:
    """Describe an analysis's error in some sentences, given its engine's name and its settings.

    `acpl` is the mean of the games at hand, which tells their level. Without it, every level that
    was measured is described.
    """
    key = search_label(analysis, engine), search_digest(settings)
    measured = [row for row in _measured_errors() if (row.label, row.search) == key]
    rows = [row for row in measured if row.engine == _USUAL_ENGINE]
    sentences = []
    if rows and acpl is not None:
        rows = [min(rows, key=lambda row: abs(math.log(row.acpl / max(acpl, 1))))]
        sentences.append(
            f"These games have an ACPL of {acpl:.0f}. Of the games on which this search was "
            f"tested, those of {_PLAYERS[rows[0].level]} are nearest, at "
            f"{rows[0].acpl:.0f}."
        )
    for row in rows:
        with_own_engine = (r for r in measured if (r.engine, r.level) == (engine, row.level))
        sentences.append(_described(next(with_own_engine, row)))
    if not rows:
        sentences.append(
            "The error of this search has not been measured; `plymill fidelity` measures it."
        )
    limit = settings.get("limit", {})
    if any((limit.get(name) or least) < least for name, least in _SHALLOW_BELOW.items()):
        sentences.append("A search this shallow invents blunders, and makes ACPL too high.")
    if engine != _USUAL_ENGINE and not (settings.get("scale") or settings.get("model")):
        sentences.append(
            f"The evals are on the centipawn scale of {printable(engine)}. Scales differ by over "
            "a third between versions of Stockfish, and ACPL with them."
        )
    return " ".join(sentences)


def _described(row: MeasuredError) -> str:
    direction = "high" if row.acpl_bias > 0 else "low"
    bias = f"{abs(row.acpl_bias):.1f} too {direction}" if round(row.acpl_bias, 1) else "right"
    return (
        f"On {row.games} games of {_PLAYERS[row.level]} with far deeper evals, `{row.label}` with "
        f"{row.engine} missed a game's accuracy by {row.accuracy_error:.1f} points on average, its "
        f"ACPL was {bias}, and the moves that it called errors had an F1 of {row.any_error_f1:.2f}."
    )


@functools.cache
def _measured_errors() -> list[MeasuredError]:
    text = read_asset("studies/selection/search_error.json")
    return msgspec.json.decode(text, type=list[MeasuredError])
