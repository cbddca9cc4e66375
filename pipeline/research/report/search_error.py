"""What is known of each search's error. docs/reference/performance.md has the figures."""

import re
from collections.abc import Mapping
from typing import Any

from plymill.base.plaintext import printable
from plymill.schemas.analysis import scale_warning

# Against Lichess's server analysis: the error of a game's accuracy, ACPL's bias, and blunder F1.
_MEASURED = {
    "Stockfish 15.1": {
        "bulk": (2.1, "about 1 too low", 0.76),
        "fine": (1.6, "about 1 too low", 0.83),
        "quick": (1.9, "about 1 too high", 0.81),
        "standard": (1.5, "about right", 0.86),
    },
    "Stockfish 17.1": {
        "bulk": (2.1, "about 2 too low", 0.78),
        "fine": (1.5, "about 1 too low", 0.83),
        "depth-12": (2.0, "about 2 too high", 0.82),
    },
}
_PRESETS_WITH_A_MODEL = ("bulk", "fine")
# About the limits of `quick`, the smallest search without a model that was found to be sound.
_SHALLOW_BELOW = {"depth": 10, "nodes": 5_000, "analyse": 5_000}
_LABEL = re.compile(
    r"-((?:bulk|fine)(?:-tuned)?|quick|standard|deep|(?:nodes|depth|analyse)-\d+)-\w+$"
)
_HOW_TO_MEASURE = "`plymill fidelity` measures it."


def search_label(analysis: str) -> str | None:
    """Such as `bulk` or `nodes-300`."""
    found = _LABEL.search(analysis)
    return found[1] if found else None


def known_error(analysis: str, engine: str, settings: Mapping[str, Any]) -> str:
    """Some sentences on an analysis's error, given its engine's name and its settings."""
    label = search_label(analysis) or ""
    if label in _PRESETS_WITH_A_MODEL and not settings.get("model"):
        sentences = [
            f"plymill has no model for {printable(engine)}, and the error of `{label}` without "
            f"one has not been measured; {_HOW_TO_MEASURE}"
        ]
    elif measured := _measured(label, engine):
        sentences = [measured]
    else:
        sentences = [f"The error of this search has not been measured; {_HOW_TO_MEASURE}"]
    kind, _, size = label.partition("-")
    if kind in _SHALLOW_BELOW and int(size) < _SHALLOW_BELOW[kind]:
        sentences.append(
            "A search this shallow invents blunders: --nodes 300 gives about three times the ACPL "
            "of Lichess's server analysis."
        )
    if not settings.get("model") and (warning := scale_warning(engine)):
        sentences.append(warning)
    return " ".join(sentences)


def _measured(label: str, engine: str) -> str | None:
    """The two measured engines are alike, so either one's figures say something of the other."""
    if engine not in _MEASURED:
        return None
    if label == "deep":
        return (
            "With Stockfish 15.1, `deep` is a little closer to Lichess's server analysis than "
            "`standard` is, on single moves."
        )
    for name in (engine, *_MEASURED):
        if label in _MEASURED[name]:
            error, bias, f1 = _MEASURED[name][label]
            return (
                f"Against Lichess's server analysis, `{label}` with {name} misses a game's "
                f"accuracy by {error} points on average, its ACPL is {bias}, and its blunder "
                f"labels have an F1 of {f1}."
            )
    return None
