"""Reading the package's SQL files, filling in templates, and quoting text for SQL."""

import functools
from collections.abc import Iterable

import jinja2

from plymill.base.assets import read_asset


def read_sql(name: str) -> str:
    return read_asset(f"schemas/sql/{name}.sql")


def quoted(text: str) -> str:
    """Write the text as a SQL string."""
    return "'" + text.replace("'", "''") + "'"


def quoted_list(texts: Iterable[str]) -> str:
    return "[" + ", ".join(map(quoted, texts)) + "]"


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(read_asset),
        undefined=jinja2.StrictUndefined,
        line_statement_prefix="--%",
    )
    templates.filters.update(quoted=quoted, quoted_list=quoted_list)
    return templates


def render_sql(path: str, /, **values: object) -> str:
    """Fill in a SQL file that is a template. Its lines that start with `--%` are statements."""
    return _templates().get_template(path).render(values).strip()
