"""What is known of each search's error. docs/reference/performance.md has the figures."""

import re

# Against Lichess's server analysis: the error of a game's accuracy, ACPL's bias, and blunder F1.
_MEASURED = {
    "bulk": (2.1, "1 to 2 too low", 0.77),
    "fine": (1.5, "about 1 too low", 0.83),
    "quick": (1.9, "about 1 too high", 0.81),
    "standard": (1.5, "about right", 0.86),
    "depth-12": (2.0, "about 2 too high", 0.82),
}
_LABEL = re.compile(
    r"-((?:bulk|fine)(?:-tuned)?|quick|standard|deep|(?:nodes|depth|analyse)-\d+)-\w+$"
)


def search_label(analysis: str) -> str | None:
    """Such as `bulk` or `nodes-300`."""
    found = _LABEL.search(analysis)
    return found[1] if found else None


def known_error(analysis: str) -> str:
    label = search_label(analysis) or ""
    if label in _MEASURED:
        error, bias, f1 = _MEASURED[label]
        return (
            f"Against Lichess's server analysis, `{label}` misses a game's accuracy by {error} "
            f"points on average, its ACPL is {bias}, and its blunder labels have an F1 of {f1}."
        )
    if label == "deep":
        return (
            "`deep` is a little closer to Lichess's server analysis than `standard` is, on moves."
        )
    if label.startswith(("nodes", "depth", "analyse")):
        return (
            "The error of this search has not been measured, and a shallow one invents blunders: "
            "--nodes 300 gives about three times the ACPL of Lichess's server analysis."
        )
    return "The error of this search has not been measured; `plymill fidelity` measures it."
