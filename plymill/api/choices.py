"""From a caller's loose arguments to a checked selection."""

import difflib
import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar, get_args

import msgspec

from plymill.api.days import edge_day
from plymill.base.errors import UsageError
from plymill.schemas.selection import Filters, Selection

Positive = Annotated[int, msgspec.Meta(ge=1)]
Record = TypeVar("Record", bound=msgspec.Struct)

_LISTS = ("speeds", "players", "variants", "terminations")
_RANGES = (("min_rating", "max_rating"), ("min_plies", "max_plies"), ("since", "until"))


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
        return "".join(f" Did you mean `{k}`?" for k in difflib.get_close_matches(key[1], types, 1))
    if key := re.fullmatch(r"Invalid enum value .* - at `(\w+)(\[\d+\])?`", cause):
        return f" Choose from {', '.join(_words_of(types[key[1]]))}."
    return ""


def _words_of(annotation: object) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [word for inner in get_args(annotation) for word in _words_of(inner)]


def make_filters(values: Mapping[str, Any]) -> Filters:
    """Lists are put in order, so that the same filters always make the same run."""
    lists = {name: [v] for name in _LISTS if isinstance(v := values.get(name), str)}
    days = {
        name: edge_day(str(day), last=name == "until")
        for name in ("since", "until")
        if isinstance(day := values.get(name), str | int)
    }
    filters = checked({**values, **lists, **days}, Filters)
    for low, high in _RANGES:
        bounds = getattr(filters, low), getattr(filters, high)
        if None not in bounds and bounds[0] > bounds[1]:
            raise UsageError(
                f"No game has `{low}` {bounds[0]} and `{high}` {bounds[1]}. Swap them."
            )
    ordered = {name: tuple(sorted(set(getattr(filters, name)))) for name in _LISTS}
    return msgspec.structs.replace(filters, **ordered)


def make_selection(values: Mapping[str, Any]) -> Selection:
    """`values` holds the filters, `sample`, `sample_by`, `seed` and `limit` side by side."""
    own = {name: values.get(name) for name in Selection.__struct_fields__ if name != "filters"}
    selection = checked(own, Selection)
    filters = make_filters({name: value for name, value in values.items() if name not in own})
    if selection.sample is not None and not 0 < selection.sample <= 1:
        raise UsageError(f"A sample is a fraction up to 1, such as 0.01, not {selection.sample}.")
    if selection.limit is not None and selection.limit < 1:
        raise UsageError(f"A limit is 1 or more, not {selection.limit}.")
    if selection.sample is None:
        if selection.sample_by == "player":
            raise UsageError("Sampling by player needs a fraction. Add --sample.")
        if selection.seed:
            raise UsageError("A seed only says which sample to take. Add --sample.")
    return msgspec.structs.replace(selection, filters=filters)
