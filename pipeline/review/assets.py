"""The SQL, templates, styles and scripts that lie beside this module."""

from importlib import resources


def read_asset(name: str) -> str:
    return (resources.files("plymill.pipeline.review") / name).read_text("utf-8")
