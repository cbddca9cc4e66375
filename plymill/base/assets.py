"""The SQL, templates, styles and scripts that ship in the package."""

from importlib import resources


def read_asset(path: str) -> str:
    """Read a file of the package by its path in the repository, such as `schemas/sql/views.sql`."""
    return resources.files("plymill").joinpath(path).read_text("utf-8")
