"""Writes the stub that tells type checkers the keywords of the public functions.

python -m ops.keyword_stub
"""

from pathlib import Path
from typing import is_typeddict

from plymill.api import declared_keywords

STUB = Path(declared_keywords.__file__).with_suffix(".pyi")
_HEAD = """\
# Written by `python -m ops.keyword_stub`. Edit the options' structs, not this file.

import datetime
import os
from collections.abc import Iterable, Sequence
from typing import TypedDict
"""


def _class_text(keywords: type) -> str:
    lines = [f"class {keywords.__name__}(TypedDict, total=False):"]
    for name, accepted in keywords.__annotations__.items():
        text = accepted.__name__ if isinstance(accepted, type) else str(accepted)
        lines.append(f"    {name}: {text.replace('collections.abc.', '')}")
    return "\n".join(lines) + "\n"


def stub_text() -> str:
    classes = filter(is_typeddict, vars(declared_keywords).values())
    return "\n".join([_HEAD, *map(_class_text, classes)])


if __name__ == "__main__":
    STUB.write_text(stub_text(), encoding="utf-8")
