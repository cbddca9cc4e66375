"""The chart of fidelity against cost, with a column for each level of play."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

Figures = dict[str, dict[str, Any]]  # rows of `plymill fidelity`, by measure

PANELS = {
    "accuracy_error": "Error of game accuracy\n(lower is better)",
    "any_error_f1": "F1 of errors\n(higher is better)",
}
SERIES = {
    "plymill": (("bulk", "fine", "standard"), "#256abf", "o-"),
    "python-chess script": (("depth-12", "depth-16"), "#b3541e", "s-"),
}


def draw(results: dict[str, dict[str, Figures]], file: Path) -> None:
    """`results` has each contender's figures, by level."""
    note = "CPU milliseconds a ply, all processes. Stockfish 17.1, with 95% intervals."
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "plymill", "font.size": 10}):
        figure = Figure(figsize=(9, 5.6), layout="constrained")
        grid = figure.subplots(len(PANELS), len(results), sharex=True, sharey="row", squeeze=False)
        for row, (measure, title) in zip(grid, PANELS.items(), strict=True):
            row[0].set_ylabel(title)
            for axes, by_contender in zip(row, results.values(), strict=True):
                _panel(axes, by_contender, measure)
        for axes, level in zip(grid[0], results, strict=True):
            axes.set_title(level.capitalize(), loc="left", fontsize=11, fontweight="bold")
        handles = figure.axes[0].get_legend_handles_labels()
        figure.legend(*handles, loc="outside upper center", ncols=2, frameon=False)
        figure.supxlabel(note, fontsize=10)
        figure.savefig(file, metadata={"Date": None} if file.suffix == ".svg" else None)


def _panel(axes: Axes, results: dict[str, Figures], measure: str) -> None:
    for label, (names, color, marker) in SERIES.items():
        drawn = {name: results[name] for name in names if name in results}
        costs = [figures["cpu_ms_per_ply"]["value"] for figures in drawn.values()]
        rows = [figures[measure] for figures in drawn.values()]
        axes.plot(costs, [row["value"] for row in rows], marker, color=color, label=label)
        # The names go on the side of the line that is away from the other series.
        is_above = (label == "plymill") == measure.endswith("f1")
        for name, cost, row in zip(drawn, costs, rows, strict=True):
            low, high = (row["value"] if row[end] is None else row[end] for end in ("low", "high"))
            axes.vlines(cost, low, high, color=color, alpha=0.4, linewidth=2)
            axes.annotate(
                name.replace("-", " "),
                (cost, high if is_above else low),
                xytext=(0, 2 if is_above else -2),
                textcoords="offset points",
                ha="center",
                va="bottom" if is_above else "top",
                color=color,
                fontsize=9,
            )
    axes.set_xscale("log")
    axes.set_xticks([1, 3, 10, 30, 100])
    axes.margins(x=0.15, y=0.12)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(color="#e8e8e8")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
