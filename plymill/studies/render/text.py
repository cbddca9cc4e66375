"""Findings and tables for a terminal."""

import textwrap
from collections.abc import Callable, Iterator, Sequence

from plymill.base.plaintext import printable
from plymill.studies.render.finding import Finding
from plymill.studies.render.grids import Grid
from plymill.studies.render.sections import Section

WIDTH = 100
_GAP = "  "
INTERVAL_KEY = "Brackets give 95% intervals, clustered by player."


def terminal_text(
    title: str,
    scope: str,
    findings: Sequence[Finding],
    caveats: Sequence[str],
    sections: Sequence[Section],
    appendix: Sequence[str] = (),
    interval_key: str = INTERVAL_KEY,
) -> str:
    lines = [*heading(title), *_wrapped(scope), "", *_wrapped(interval_key), ""]
    for finding in findings:
        lines += [*_wrapped(finding.claim, "• "), *_wrapped(finding.evidence, "  ")]
        lines += [*_wrapped(finding.moved, "  "), ""]
    if caveats:
        lines += [*heading("Keep in mind"), *(x for c in caveats for x in _wrapped(c, "• ")), ""]
    for section in sections:
        if section.grids:
            lines += [*heading(f"{section.title} (--table {section.table})")]
            lines += [*_wrapped(section.explanation), ""]
            lines += [line for grid in section.grids for line in _grid_lines(grid)]
    return "\n".join(printable(line).rstrip() for line in (*lines, *appendix)).rstrip() + "\n"


def heading(title: str) -> list[str]:
    return [title, "═" * min(len(title), WIDTH)]


def _wrapped(text: str, lead: str = "") -> list[str]:
    return textwrap.wrap(
        text, WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False
    )


def _grid_lines(grid: Grid) -> Iterator[str]:
    """Columns that do not fit go into a further block below. A block has two lines of headings."""
    labels = _aligned(["", "", *(row.label for row in grid.rows)], str.ljust)
    sizes = _aligned(["", "n", *(row.size for row in grid.rows)], str.rjust)
    start = _side_by_side(labels, sizes)
    blocks = [start]
    for number, name in enumerate(grid.columns):
        column = _column_lines(name, [row.cells[number] for row in grid.rows])
        if len(blocks[-1][0] + _GAP + column[0]) > WIDTH and blocks[-1] is not start:
            blocks.append(start)
        blocks[-1] = _side_by_side(blocks[-1], column)
    if grid.title:
        yield grid.title
    for block in blocks:
        yield from (line for line in block[:2] if line.strip())
        yield "─" * len(block[0])
        yield from block[2:]
        if block is blocks[-1]:
            yield from _wrapped(grid.omission)
            for row in (row for row in grid.rows if row.definition):
                yield from _wrapped(f"{row.label}: {row.definition}", "• ")
        yield ""


def _column_lines(name: str, cells: Sequence[tuple[str, str]]) -> list[str]:
    """Two lines for the name, then each value with its interval."""
    first_word, _, rest = name.partition(" ")
    headings = [first_word, rest] if rest else ["", first_word]
    values = _aligned([value for value, _ in cells], str.rjust)
    texts = [
        f"{value} {interval}" if value.strip() else interval
        for value, (_, interval) in zip(values, cells, strict=True)
    ]
    return _aligned(headings + texts, str.ljust)


def _side_by_side(left: Sequence[str], right: Sequence[str]) -> list[str]:
    return [_GAP.join(pair) for pair in zip(left, right, strict=True)]


def _aligned(texts: list[str], justify: Callable[[str, int], str]) -> list[str]:
    width = max(map(len, texts))
    return [justify(text, width) for text in texts]
