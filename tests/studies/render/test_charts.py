"""A chart draws its figures, or says why it cannot."""

from dataclasses import replace

import matplotlib.figure
import numpy as np
import pytest

from plymill.statistics import bands
from plymill.statistics.figures import Figure
from plymill.statistics.jackknife import Interval
from plymill.studies.render.charts import chart, notes_on_missing


def at(rating, *estimate, uncorrected=None):
    rows = Figure("player-game", 99).at(bands.RATING, rating)
    return replace(rows.of("mean", "acpl", Interval(*estimate)), uncorrected=uncorrected)


def test_points_and_intervals_are_drawn_in_place_and_no_line_crosses_a_withheld_point():
    figures = [at(1600, 0.2, 0.1, 0.4), at(1400), at(1200, 0.5, 0.45, 0.6), at(1800)]
    canvas = matplotlib.figure.Figure()
    axes = canvas.subplots()
    chart("Title", figures, value_label="", scale=100)._paint(canvas, axes)
    labels = [label.get_text() for label in axes.get_xticklabels()]
    assert labels == ["1200–1399", "1400–1599", "1600–1799"]
    np.testing.assert_allclose(axes.lines[0].get_xydata(), [[0, 50], [1, np.nan], [2, 20]])
    whiskers = axes.collections[0].get_segments()
    np.testing.assert_allclose(whiskers, [[[0, 45], [0, 60]], [[2, 10], [2, 40]]])


@pytest.mark.parametrize(
    ("figures", "reason"),
    [
        ([], "no such data"),
        ([at(1400, 5, 4, 6)], "only for 1400–1599"),
        ([at(1400, 5, 4, 6), at(1600)], "at least 20 players"),
        ([at(1400, 5, 4, 6, uncorrected=4), at(1600)], "at least 20 players"),
        ([at(1400, uncorrected=4), at(1600, uncorrected=3)], "deeper search has too few games"),
    ],
)
def test_a_missing_chart_is_named_with_its_reason(figures, reason):
    (note,) = notes_on_missing(chart(title, figures, value_label="") for title in "AB")
    assert note.startswith("Not drawn: “A”, “B”.")
    assert reason in note
