"""The readers' regular expressions also work on Debian 12's Python.

Before 3.11.5, `(?:...)*+` goes on from wherever its last, failed try had got to, so that whole
games are misread. `(?>...)*+` means the same, and is right in every version.
"""

import importlib
import pkgutil
import re

import plymill.pipeline.ingest
import plymill.pipeline.pgn

# An escape, a set of characters, or a bracket with what makes it atomic or possessive.
PIECE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\((?:\?>)?|\)(?:(?:[*+?]|\{[\d,]+\})\+)?")


def patterns():
    for package in (plymill.pipeline.pgn, plymill.pipeline.ingest):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            for name, value in vars(importlib.import_module(module.name)).items():
                if isinstance(value, re.Pattern):
                    text = value.pattern
                    yield name, text if isinstance(text, str) else text.decode("latin-1")


def brackets_of_possessive_groups(pattern):
    opened = []
    for piece in PIECE.findall(pattern):
        if piece.startswith("("):
            opened.append(piece)
        elif piece.startswith(")"):
            bracket = opened.pop()
            if piece.endswith("+"):
                yield bracket


def test_every_group_with_a_possessive_repeat_is_atomic():
    groups = [(name, b) for name, text in patterns() for b in brackets_of_possessive_groups(text)]
    assert groups
    assert [name for name, bracket in groups if bracket != "(?>"] == []
