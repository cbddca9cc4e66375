"""HTML for the output of a notebook's cell.

Tables bring no style sheet, so they follow the notebook's theme. A whole page goes into a frame.
"""

import html
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from plymill.base.formats import cell_texts
from plymill.base.plaintext import printable

Columns = Mapping[str, list[Any]]

# A review's board, graph and buttons fit in this height.
_FRAME_STYLE = "width: 100%; height: 780px; border: 1px solid #8886; resize: vertical"
# Without `allow-same-origin`, a page's script cannot reach the notebook or its kernel.
_SANDBOX = "allow-scripts allow-popups allow-popups-to-escape-sandbox"


class Page(str):
    """The text of an HTML page. A notebook shows the page instead of its text."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<HTML page of {len(self):,} characters>"

    def _repr_html_(self) -> str:
        return framed(self)


def framed(page: str) -> str:
    """Put one of plymill's pages into a frame, which keeps its styles and scripts to itself."""
    # A frame inherits the notebook's address, so a link to `#findings` would load the notebook.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    # Chess sites refuse to be shown in a frame.
    page = page.replace('<a href="http', '<a target="_blank" href="http')
    # Jupyter removes the frames of a notebook that is not trusted, and shows the text in them.
    return (
        f'<iframe title="plymill" sandbox="{_SANDBOX}" style="{_FRAME_STYLE}" '
        f'srcdoc="{html.escape(page)}">To see this page, trust the notebook or run the cell again.'
        "</iframe>"
    )


def cell_output(fragment: str) -> str:
    """Wrap HTML so that Jupyter does not take the text between two dollar signs for a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{fragment}</div>'


def sections_html(sections: Iterable[tuple[str, Columns]]) -> str:
    """Show tables, each under its title."""
    return cell_output("".join(_title(title) + table_html(columns) for title, columns in sections))


def record_html(record: msgspec.Struct) -> str:
    """Show a record's fields, except empty ones. A field that lists records gets its own table."""
    fields: dict[str, str] = {}
    lists = []
    for name, value in msgspec.to_builtins(record).items():
        if isinstance(value, tuple) and value and isinstance(value[0], dict):
            lists.append((name, {key: [each[key] for each in value] for key in value[0]}))
        elif text := _field_text(value):
            fields[name] = text
    table = {"field": list(fields), "value": list(fields.values())}
    return sections_html([(type(record).__name__, table), *lists])


def table_html(columns: Columns) -> str:
    """Show columns as a table, with numbers to the right and other text to the left."""
    head, body = [], []
    for name, values in columns.items():
        texts = cell_texts(values)
        side = "right" if all(map(_is_number, texts)) else "left"
        head.append(f'<th style="text-align: {side}">{_escaped(name)}</th>')
        body.append([f'<td style="text-align: {side}">{_escaped(text)}</td>' for text in texts])
    rows = "".join(f"<tr>{''.join(cells)}</tr>" for cells in zip(*body, strict=True))
    return f"<table><thead><tr>{''.join(head)}</tr></thead><tbody>{rows}</tbody></table>"


def _field_text(value: object) -> str:
    match value:
        case None:
            return ""
        case dict():
            texts = {key: _field_text(item) for key, item in value.items()}
            return "; ".join(f"{key}: {text}" for key, text in texts.items() if text)
        case tuple():
            return ", ".join(map(_field_text, value))
    return cell_texts([value])[0]


def _is_number(text: str) -> bool:
    """Say whether a cell holds a number or nothing. Some tables come with numbers as text."""
    return text == "NULL" or not text.strip("0123456789.,+-e ")


def _title(text: str) -> str:
    return f"<p><strong>{_escaped(text)}</strong></p>"


def _escaped(text: str) -> str:
    return html.escape(printable(text))
