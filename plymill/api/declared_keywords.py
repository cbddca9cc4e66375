"""The keywords that follow from the options declared in `schemas/`.

Type checkers cannot run this module, so they read `declared_keywords.pyi`.
`python -m ops.keyword_stub` writes that file from this one.
"""

import datetime
from collections.abc import Sequence
from typing import TypedDict

from plymill.pipeline.lake.store import Location
from plymill.schemas.grade_options import GRADE_OPTIONS
from plymill.schemas.option import OptionField, options_of
from plymill.schemas.selection import Filters


def _accepted_type(field: OptionField) -> object:
    """A caller may pass more than the struct stores, such as a list, a Path or "2024-03"."""
    if field.is_list:
        return Sequence[field.value_type] | None
    if field.value_type is datetime.date:
        return datetime.date | str | int | None
    accepted = Location if field.option.is_path else field.value_type
    return accepted | None if field.is_optional else accepted


def _keywords(class_name: str, fields: dict[str, OptionField]) -> type:
    types = {name: _accepted_type(field) for name, field in fields.items()}
    return TypedDict(class_name, types, total=False)


FilterKeywords = _keywords("FilterKeywords", options_of(Filters))
GradeOptionKeywords = _keywords("GradeOptionKeywords", GRADE_OPTIONS)
