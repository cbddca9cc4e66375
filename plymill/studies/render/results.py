"""What a question returns: its findings, caveats and tables, and their text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import msgspec
import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.base.notebook import framed
from plymill.base.plaintext import counted
from plymill.studies.render import text
from plymill.studies.render.charts import Picture
from plymill.studies.render.finding import Finding
from plymill.studies.render.notebook import study_html
from plymill.studies.render.sections import Section
from plymill.studies.selection import sources
from plymill.studies.selection.provenance import Provenance


@dataclass(frozen=True)
class Results:
    """What `compare`, `calibrate`, `estimate` and `player` return. It prints as their text."""

    findings: tuple[str, ...]
    """The conclusions, as sentences."""
    caveats: tuple[str, ...]
    """What limits those conclusions, as sentences."""
    tables: dict[str, pa.Table]
    """The rows of each [table](statistics.md#tables), by its name. They are [figures](#figures),
    except in [`disputed_games`](#disputed-games), [`plan`](#plan), and a player's
    [`games`](#best-and-worst-games), [`moves`](#costliest-moves) and [`examples`](#examples)."""
    provenance: dict[str, Any]
    """Where the figures came from: a [Provenance](#provenance)."""
    _text: str
    _html: Callable[[], str] = field(compare=False)
    _chart: Picture | None = None
    _page: Callable[[], str] | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        findings = counted(len(self.findings), "finding")
        caveats = counted(len(self.caveats), "caveat")
        return f"<Results: {findings}, {caveats}; tables: {', '.join(self.tables)}>"

    def __str__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return framed(self._page()) if self._page else self._html()


def results_of(
    provenance: Provenance,
    found: list[Finding],
    warnings: list[str],
    tables: dict[str, pa.Table],
    shown: list[Section],
    appendix: Iterable[str] = (),
    chart: Picture | None = None,
    opening: tuple[str, str] | None = None,
    page: Callable[[], str] | None = None,
    interval_key: str = text.INTERVAL_KEY,
) -> Results:
    """Collect a study's results. `opening` is the text's title and first paragraph."""
    title, scope = opening or ("Findings", sources.scope(provenance))
    return Results(
        findings=tuple(map(str, found)),
        caveats=tuple(warnings),
        tables=tables,
        provenance=msgspec.json.decode(msgspec.json.encode(provenance)),
        _text=text.terminal_text(
            title, scope, found, warnings, shown, list(appendix), interval_key
        ),
        _html=partial(study_html, scope, found, warnings, shown, tables, chart, interval_key),
        _chart=chart,
        _page=page,
    )


def image_of(results: Results, image_format: str) -> bytes:
    """Draw the chart of an estimate, as SVG or PNG."""
    if not results._chart:
        raise PlymillError(
            "There is no chart: a plan has none, and neither has too little data. Leave out "
            "--output to see the result."
        )
    return results._chart.image(image_format)


def page_of(results: Results) -> str:
    """Return the HTML page of a player. Its charts are drawn only now, since that takes seconds."""
    assert results._page
    return results._page()
