"""The chart of fidelity against cost."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

Figures = dict[str, dict[str, Any]]  # rows of `plymill fidelity`, by measure

PANELS = {
    "accuracy_error": "Error of game accuracy (lower is better)",
    "blunder_f1": "Blunder F1 (higher is better)",
}
SERIES = {
    "Stockfish 17.1, built for the CPU": (("bulk", "fine"), "#256abf", "o-"),
    "Debian's 15.1": (("bulk.system", "fine.system"), "#1b8a5a", "^-"),
    "Debian's 15.1, older presets": (("quick.system", "standard.system"), "#6b6b6b", "D-"),
    "python-chess script on 17.1": (("depth-12",), "#b3541e", "s"),
}


def draw(results: dict[str, Figures], file: Path) -> None:
    games = results["bulk"]["acpl_bias"]["games"]
    note = f"Against Lichess's server evals on {games} held-out games, with 95% intervals."
    points = {
        measure: {
            name: [figures[measure][key] for key in ("value", "low", "high")]
            for name, figures in results.items()
        }
        for measure in PANELS
    }
    costs = {name: figures["cpu_ms_per_ply"]["value"] for name, figures in results.items()}
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "plymill", "font.size": 10}):
        figure = Figure(figsize=(9, 4.2), layout="constrained")
        for axes, (measure, title) in zip(figure.subplots(1, 2), PANELS.items(), strict=True):
            axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
            _panel(axes, costs, points[measure])
        handles = figure.axes[0].get_legend_handles_labels()
        figure.legend(*handles, loc="outside upper center", ncols=2, frameon=False)
        figure.supxlabel(note, fontsize=9, color="#555555")
        figure.savefig(file, metadata={"Date": None} if file.suffix == ".svg" else None)


def _panel(axes: Axes, costs: dict[str, float], points: dict[str, list[float]]) -> None:
    for label, (names, color, marker) in SERIES.items():
        drawn = [name for name in names if name in points]
        values = [points[name][0] for name in drawn]
        axes.plot([costs[name] for name in drawn], values, marker, color=color, label=label)
        for name in drawn:
            _, low, high = points[name]
            axes.vlines(costs[name], low, high, color=color, alpha=0.4, linewidth=2)
            side = -1 if name in ("bulk", "fine", "quick.system") else 1
            axes.annotate(
                name.removesuffix(".system").replace("-", " "),
                (costs[name], high),
                xytext=(5 * side, -2),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="top",
                color=color,
            )
    axes.set_xscale("log")
    axes.set_xticks([1, 3, 10, 30, 100, 300])
    axes.set_xlim(min(costs.values()) / 2.2, max(costs.values()) * 2.2)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("CPU milliseconds a ply, all processes")
    axes.grid(color="#e8e8e8")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
