"""From a caller's loose arguments to a checked selection."""

import calendar
import contextlib
import datetime
import re
from collections.abc import Mapping
from typing import Any

import msgspec

from plymill.base.checking import checked
from plymill.base.errors import UsageError
from plymill.schemas.selection import Filters, Selection

_LISTS = ("speeds", "players", "variants", "terminations")
_RANGES = (("min_rating", "max_rating"), ("min_plies", "max_plies"), ("since", "until"))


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


def edge_day(text: str, *, last: bool) -> datetime.date:
    """A day, or the first or last day of a month or year."""
    found = re.fullmatch(r"(\d{4})(?:[-.](\d\d?)(?:[-.](\d\d?))?)?", text)
    with contextlib.suppress(ValueError):
        if found:
            year, month = int(found[1]), int(found[2] or (12 if last else 1))
            edge = calendar.monthrange(year, month)[1] if last else 1
            return datetime.date(year, month, int(found[3] or edge))
    raise UsageError(f"'{text}' is not a date. Write YYYY-MM-DD, YYYY-MM or YYYY.")
