"""Validating a caller's values, with messages that say how to correct them."""

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, TypeVar, get_args

import msgspec

from plymill.base.errors import UsageError

Positive = Annotated[int, msgspec.Meta(ge=1)]
Record = TypeVar("Record", bound=msgspec.Struct)


def did_you_mean(word: str, known: Collection[str]) -> str:
    """A suggestion to append to a message, or "" if no known word is close.

    If `known` is a mapping, the closest key's value is suggested.
    """
    matches = difflib.get_close_matches(word, known, n=1)
    if not matches:
        return ""
    suggestion = known[matches[0]] if isinstance(known, Mapping) else matches[0]
    return f" Did you mean `{suggestion}`?"


def checked(values: Mapping[str, Any], kind: type[Record]) -> Record:
    """The given values as a record. A wrong key or value is refused by name."""
    try:
        return msgspec.convert({k: v for k, v in values.items() if v is not None}, kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("$.", "")
        raise UsageError(f"{cause}.{_cure(cause, kind)}") from error


def _cure(cause: str, kind: type[msgspec.Struct]) -> str:
    """msgspec says what is wrong, but not what would be right."""
    types = {field.name: field.type for field in msgspec.structs.fields(kind)}
    if key := re.fullmatch(r"Object contains unknown field `(.*)`", cause):
        return did_you_mean(key[1], list(types))
    if key := re.fullmatch(r"Invalid enum value .* - at `(\w+)(\[\d+\])?`", cause):
        return f" Choose from {', '.join(_words_of(types[key[1]]))}."
    return ""


def _words_of(annotation: object) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [word for inner in get_args(annotation) for word in _words_of(inner)]
