"""The player-games by ACPL and the chosen metric, as a chart and two histograms."""

import numpy as np

from plymill.statistics.bands import ALL
from plymill.studies.compare.comparison import Comparison
from plymill.studies.render.charts import Density, Histogram, MissingChart
from plymill.studies.render.numbers import WHAT_A_FIGURE_NEEDS, size

_BINS = 40  # along each axis, as in density.sql


def density_chart(comparison: Comparison) -> Density | MissingChart:
    """Chart the player-games by ACPL and the chosen metric.

    Its `x` and `y` are their histograms.
    """
    bins, chosen = comparison.density, comparison.chosen_metric
    label = chosen.label
    mean = comparison.tables["distributions"].known(
        statistic="mean", metric=chosen.column, split=ALL
    )
    if not (bins and mean):
        return MissingChart(f"ACPL against {label}", WHAT_A_FIGURE_NEEDS)
    percents, steps = np.zeros((_BINS, _BINS)), np.arange(_BINS + 1.0)
    percents[bins["x"].to_numpy(), bins["y"].to_numpy()] = bins["size"].to_numpy()
    percents *= 100 / percents.sum()
    x_step, y_low, y_step = (bins[name][0].as_py() for name in ("x_step", "y_low", "y_step"))
    x_edges, y_edges = x_step * steps, (y_low + y_step * steps) / chosen.scale
    caption = f"{size(mean)}. Scores beyond the axes are counted at the edge."
    if mean.uncorrected is not None:
        caption += " This is the cheap search, not corrected."
    x = Histogram("Distribution of ACPL", caption, "ACPL", x_edges, percents.sum(axis=1))
    y = Histogram(f"Distribution of {label}", caption, label, y_edges, percents.sum(axis=0))
    return Density(f"ACPL against {label}", caption, x, y, percents)
