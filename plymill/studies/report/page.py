"""The report: one HTML file that needs nothing else."""

from collections.abc import Sequence

from plymill.pipeline.grading.catalog import BUILT_IN_NAMES, method_toml
from plymill.pipeline.query.metric_files import metric_toml
from plymill.statistics.jackknife import GROUPS
from plymill.studies.calibrate.findings import calibration_findings
from plymill.studies.compare.findings import comparison_findings
from plymill.studies.compare.ranking import ranking_section
from plymill.studies.render import numbers
from plymill.studies.render.charts import drawn, notes_on_missing
from plymill.studies.render.templates import render_page
from plymill.studies.report.contents import Report
from plymill.studies.report.summary import summary


def report_page(report: Report, caveats: Sequence[str]) -> str:
    provenance, comparison, calibration = report.provenance, report.comparison, report.calibration
    found = comparison_findings(comparison) + calibration_findings(calibration)
    tables = (*comparison.tables.values(), *calibration.tables)
    return render_page(
        "report/page.html",
        source=provenance,
        comparison=comparison,
        findings=sorted(found, key=lambda finding: finding.lacks_data),
        ranking=ranking_section(comparison),
        answer=summary(comparison),
        score=comparison.chosen_metric.style(numbers.SCORE),
        caveats=caveats,
        curve_games=report.curve_games,
        opening=drawn(report.opening_charts),
        opening_notes=notes_on_missing(report.opening_charts),
        sections=report.sections,
        disputed=[
            game for game in comparison.disputed if game.metric == comparison.chosen_metric.column
        ],
        sql={table.name: table.sql for table in tables},
        own_methods=[method_toml(m) for m in provenance.methods if m.name not in BUILT_IN_NAMES],
        own_metrics=list(map(metric_toml, provenance.metrics)),
        groups=GROUPS,
        what_a_figure_needs=numbers.WHAT_A_FIGURE_NEEDS,
    )
