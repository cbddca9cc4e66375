"""The report: one HTML file that needs nothing else."""

import json
import re
from collections.abc import Sequence

import jinja2

from plymill.base.assets import read_asset
from plymill.base.plaintext import printable
from plymill.pipeline.grading.catalog import BUILT_IN_NAMES, method_toml
from plymill.pipeline.research.report import numbers, sources
from plymill.pipeline.research.report.charts import Picture
from plymill.pipeline.research.report.contents import opening_notes
from plymill.pipeline.research.report.curve_findings import calibration_findings
from plymill.pipeline.research.report.findings import answer, comparison_findings
from plymill.pipeline.research.report.sections import Section
from plymill.pipeline.research.statistics.calibration import Calibration
from plymill.pipeline.research.statistics.comparison import Comparison
from plymill.pipeline.research.statistics.jackknife import GROUPS
from plymill.pipeline.research.statistics.provenance import Provenance

# A game's address comes from its tags, so only a plain web address becomes a link.
_WEB_ADDRESS = re.compile(r"https?://[!-~]+")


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
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters.update(
        counted=numbers.counted,
        printable=printable,
        filters=sources.filters,
        selection=sources.selection,
        reasons=sources.reasons,
        json=json.dumps,
    )
    templates.tests["web_address"] = lambda url: bool(_WEB_ADDRESS.fullmatch(url or ""))
    found = comparison_findings(comparison) + calibration_findings(calibration)
    tables = (*comparison.tables.values(), calibration.slopes, calibration.curve)
    return templates.from_string(read_asset("pipeline/research/report/report.html")).render(
        style=read_asset("pipeline/research/report/report.css"),
        source=provenance,
        comparison=comparison,
        findings=sorted(found, key=lambda finding: finding.lacks_data),
        answer=answer(comparison),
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
