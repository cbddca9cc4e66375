"""A study's findings and tables for a notebook."""

from collections.abc import Mapping, Sequence

import pyarrow as pa

from plymill.base.notebook import cell_output, table_html
from plymill.base.plaintext import printable
from plymill.schemas.studies import DISPUTED_GAMES
from plymill.studies.render.charts import Picture
from plymill.studies.render.finding import Finding
from plymill.studies.render.sections import Section
from plymill.studies.render.templates import render_page


def study_html(
    scope: str,
    findings: Sequence[Finding],
    caveats: Sequence[str],
    sections: Sequence[Section],
    tables: Mapping[str, pa.Table],
    chart: Picture | None,
    interval_key: str,
) -> str:
    """Show what the terminal shows. It draws only `chart`, since all charts would take seconds."""
    disputed = tables.get(DISPUTED_GAMES)
    fragment = render_page(
        "render/notebook.html",
        scope=scope,
        interval_key=interval_key,
        findings=findings,
        caveats=caveats,
        sections=[section for section in sections if section.grids],
        disputed=table_html(disputed.to_pydict()) if disputed else None,
        chart=chart,
    )
    return cell_output("\n".join(map(printable, fragment.split("\n"))))
