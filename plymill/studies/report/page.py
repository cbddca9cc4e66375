"""The report: one HTML file that needs nothing else."""

from collections.abc import Sequence

from plymill.pipeline.grading.catalog import BUILT_IN_NAMES, method_toml
from plymill.statistics.jackknife import GROUPS
from plymill.studies.calibrate.calibration import Calibration
from plymill.studies.calibrate.findings import calibration_findings
from plymill.studies.compare.comparison import Comparison
from plymill.studies.compare.contents import opening_notes
from plymill.studies.compare.findings import comparison_findings
from plymill.studies.render import numbers
from plymill.studies.render.charts import Picture
from plymill.studies.render.sections import Section
from plymill.studies.render.templates import render_page
from plymill.studies.report.summary import summary
from plymill.studies.selection.provenance import Provenance


def report_page(
    provenance: Provenance,
    comparison: Comparison,
    calibration: Calibration,
    caveats: Sequence[str],
    curve_games: int,
    opening_charts: Sequence[Picture],
    sections: Sequence[Section],
) -> str:
    """`curve_games` is how many games the calibration read."""
    found = comparison_findings(comparison) + calibration_findings(calibration)
    tables = (*comparison.tables.values(), calibration.slopes, calibration.curve)
    return render_page(
        "report/page.html",
        source=provenance,
        comparison=comparison,
        findings=sorted(found, key=lambda finding: finding.lacks_data),
        answer=summary(comparison),
        caveats=caveats,
        curve_games=curve_games,
        opening=opening_charts,
        opening_notes=opening_notes(comparison),
        sections=sections,
        disputed=[
            game for game in comparison.disputed if game.metric == comparison.chosen_metric.column
        ],
        sql={table.name: table.sql for table in tables},
        own_methods=[method_toml(m) for m in provenance.methods if m.name not in BUILT_IN_NAMES],
        groups=GROUPS,
        what_a_figure_needs=numbers.WHAT_A_FIGURE_NEEDS,
    )
