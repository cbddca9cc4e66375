"""Writes the stub that tells type checkers the keywords of the filters and options.

python -m ops.keyword_stub
"""

from pathlib import Path

from plymill.api import declared_keywords

STUB = Path(declared_keywords.__file__).with_suffix(".pyi")
_HEAD = """\
# Written by `python -m ops.keyword_stub`. Edit the options in schemas/, not here.

import datetime
import os
from collections.abc import Sequence
from typing import TypedDict
"""


def _class_text(keywords: type) -> str:
    lines = [f"class {keywords.__name__}(TypedDict, total=False):"]
    for name, accepted in keywords.__annotations__.items():
        text = accepted.__name__ if isinstance(accepted, type) else str(accepted)
        lines.append(f"    {name}: {text.replace('collections.abc.', '')}")
    return "\n".join(lines) + "\n"


def stub_text() -> str:
    classes = (declared_keywords.FilterKeywords, declared_keywords.GradeOptionKeywords)
    return "\n".join([_HEAD, *map(_class_text, classes)])


if __name__ == "__main__":
    STUB.write_text(stub_text(), encoding="utf-8")
