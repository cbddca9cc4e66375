"""Filling in the HTML templates of the studies."""

import json
import re

import jinja2

from plymill.base.assets import read_asset
from plymill.base.plaintext import counted, printable
from plymill.studies.selection import sources

_FOLDER = "studies"
# A game's address comes from its tags, so only a plain web address becomes a link.
_WEB_ADDRESS = re.compile(r"https?://[!-~]+")
# Sentences are written for a terminal, where `quoted words` and flags are what a user types.
_TYPED_WORDS = re.compile(r"(`[^`]+`|--[a-z]+(?:-[a-z]+)*)")


def render_page(template: str, /, **values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: read_asset(f"{_FOLDER}/{name}")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        counted=counted,
        printable=printable,
        split_at_code=_TYPED_WORDS.split,
        graded_how=sources.graded_how,
        filters=sources.filters,
        selection=sources.selection,
        reasons=sources.reasons,
        json=json.dumps,
    )
    templates.tests["web_address"] = lambda url: bool(_WEB_ADDRESS.fullmatch(url or ""))
    return templates.get_template(template).render(
        values, style=read_asset(f"{_FOLDER}/render/report.css")
    )
