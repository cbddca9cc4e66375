"""The sections of each study, in the order in which they are shown."""

from plymill.studies.calibrate import layouts as curve
from plymill.studies.calibrate.calibration import Calibration
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.folding import folded
from plymill.studies.compare.layouts import agreement, moves, players, scores
from plymill.studies.render.charts import Picture, drawn, notes_on_missing
from plymill.studies.render.sections import Section

COMPARISON_LAYOUTS = (*players.LAYOUTS, *agreement.LAYOUTS, *scores.LAYOUTS, *moves.LAYOUTS)


def comparison_sections(comparison: Comparison) -> list[Section]:
    comparison = folded(comparison)
    return [layout.section(comparison) for layout in COMPARISON_LAYOUTS]


def calibration_sections(calibration: Calibration) -> list[Section]:
    return [layout.section(calibration) for layout in curve.LAYOUTS]


def opening_charts(comparison: Comparison) -> list[Picture]:
    """The charts at the top of the report, which belong to no section."""
    return drawn(scores.rating_charts(folded(comparison)))


def opening_notes(comparison: Comparison) -> list[str]:
    """Why any of those charts is missing."""
    return notes_on_missing(scores.rating_charts(folded(comparison)))
