"""The report: one HTML file that needs nothing else."""

import json
import re
from collections.abc import Mapping
from importlib import resources

import jinja2
import msgspec

from plymill.pipeline.methods.catalog import BUILT_IN_NAMES, method_toml
from plymill.pipeline.report import numbers, sections
from plymill.pipeline.report.caveats import caveats
from plymill.pipeline.report.curve_findings import calibration_findings
from plymill.pipeline.report.findings import comparison_findings
from plymill.pipeline.report.gallery import charts_by_table
from plymill.pipeline.statistics.calibration import Calibration
from plymill.pipeline.statistics.comparison import Comparison
from plymill.pipeline.statistics.jackknife import GROUPS, MIN_PLAYERS
from plymill.pipeline.statistics.provenance import Provenance
from plymill.schemas.plaintext import printable
from plymill.schemas.selection import Filters, Selection

# A game's address comes from its tags, so only a plain web address becomes a link.
_WEB_ADDRESS = re.compile(r"https?://[!-~]+")


def report_page(
    provenance: Provenance, comparison: Comparison, calibration: Calibration, sample_sql: str
) -> str:
    folder = resources.files("plymill.pipeline.report")
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters.update(
        counted=numbers.counted,
        printable=printable,
        filters=_filters,
        selection=_selection,
        reasons=_reasons,
        json=json.dumps,
    )
    templates.tests["web_address"] = lambda url: bool(_WEB_ADDRESS.fullmatch(url or ""))
    found = comparison_findings(comparison) + calibration_findings(calibration)
    tables = (*comparison.tables.values(), calibration.slopes, calibration.curve)
    return templates.from_string((folder / "report.html").read_text("utf-8")).render(
        style=(folder / "report.css").read_text("utf-8"),
        source=provenance,
        comparison=comparison,
        findings=sorted(found, key=lambda finding: finding.is_lack),
        caveats=list(caveats(provenance, comparison.seats)),
        sections=sections.comparison_sections(comparison)
        + sections.calibration_sections(calibration),
        charts=charts_by_table(comparison, calibration),
        disputed=[game for game in comparison.disputed if game.metric == comparison.rival.column],
        sql={table.name: table.sql for table in tables},
        sample_sql=sample_sql,
        own_methods=[method_toml(m) for m in provenance.methods if m.name not in BUILT_IN_NAMES],
        groups=GROUPS,
        min_players=MIN_PLAYERS,
    )


def _filters(filters: Filters) -> str:
    given = msgspec.to_builtins(filters)
    texts = (f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in given.items())
    return printable("; ".join(texts)) or "none"


def _selection(selection: Selection) -> str:
    sample = "Every game"
    if selection.sample is not None:
        chosen = "All games of" if selection.sample_by == "player" else "A sample of"
        share = f"{100 * selection.sample:g}% of the {selection.sample_by}s"
        sample = f"{chosen} {share}, by hash with seed {selection.seed}"
    limit = f" Only the first {selection.limit:,}." if selection.limit else ""
    return f"{sample}. Filters: {_filters(selection.filters)}.{limit}"


def _reasons(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {reason.replace('_', ' ')}" for reason, n in counts.items()) or "none"
