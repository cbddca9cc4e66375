"""The SQL, templates, styles and scripts that ship in the package."""

from importlib import resources


def read_asset(path: str) -> str:
    """`path` is as in the repository, such as `schemas/sql/views.sql`."""
    return resources.files("plymill").joinpath(path).read_text("utf-8")
