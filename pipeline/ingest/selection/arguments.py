"""Checking the filters and the sample that a caller asks for."""

import calendar
import codecs
import contextlib
import datetime
import re
from collections.abc import Mapping
from typing import Any

import msgspec

from plymill.base.checking import checked
from plymill.base.errors import UsageError
from plymill.schemas.option import OptionField, flag_for, options_of
from plymill.schemas.selection import FIXED_SIZE_DESIGNS, Filters, Selection

_DESIGNS = ("sample", *FIXED_SIZE_DESIGNS)


def make_filters(values: Mapping[str, Any]) -> Filters:
    """Lists are sorted, so that the same filters always make the same run."""
    fields = options_of(Filters)
    converted = {name: _converted(values.get(name), field) for name, field in fields.items()}
    filters = checked({**values, **converted}, Filters)
    for name, field in fields.items():
        if field.option.lower_bound:
            _require_ordered(filters, field.option.lower_bound, name)
    lists = [name for name, field in fields.items() if field.is_list]
    ordered = {name: tuple(sorted(set(getattr(filters, name)))) for name in lists}
    return msgspec.structs.replace(filters, **ordered)


def _converted(value: object, field: OptionField) -> object:
    """One word may stand for a list, and a month or a year for a day."""
    if field.is_list and isinstance(value, str):
        return [value]
    if field.value_type is datetime.date and isinstance(value, str | int):
        return parse_day(str(value), field)
    return value


def _require_ordered(filters: Filters, low_name: str, high_name: str) -> None:
    low, high = getattr(filters, low_name), getattr(filters, high_name)
    if low is not None and high is not None and low > high:
        raise UsageError(f"No game has `{low_name}` {low} and `{high_name}` {high}. Swap them.")


def make_selection(values: Mapping[str, Any]) -> Selection:
    """Check and build a Selection. `values` holds the filters and its other fields side by side."""
    own = {name: values.get(name) for name in Selection.__struct_fields__ if name != "filters"}
    selection = checked(own, Selection)
    filters = make_filters({name: value for name, value in values.items() if name not in own})
    if selection.sample is not None and not 0 < selection.sample <= 1:
        raise UsageError(f"A sample is a fraction up to 1, such as 0.01, not {selection.sample}.")
    for name, field in options_of(Selection).items():
        count = own.get(name)
        if field.is_count and count is not None and not 1 <= count < 2**63:
            raise UsageError(f"{field.flag} is 1 or more, not {count}.")
    if selection.sample_players:
        selection = msgspec.structs.replace(selection, sample_by="player")
    _require_one_design(selection)
    encoding = _codec_name(selection.encoding) if selection.encoding else None
    return msgspec.structs.replace(selection, filters=filters, encoding=encoding)


def _codec_name(encoding: str) -> str:
    """One spelling, so that it always makes the same run."""
    try:
        "1.".encode(encoding).decode(encoding, "replace")
    except (LookupError, ValueError):
        raise UsageError(
            f"There is no encoding {encoding!r}. Name a code page such as cp1251, cp1250 or gbk."
        ) from None
    return codecs.lookup(encoding).name


def _require_one_design(selection: Selection) -> None:
    designs = [flag_for(name) for name in _DESIGNS if getattr(selection, name)]
    if len(designs) > 1:
        raise UsageError(f"{designs[0]} and {designs[1]} are different samples. Choose one.")
    if selection.sample_by == "player":
        if not (selection.sample or selection.sample_players):
            raise UsageError("Sampling by player needs a size. Add --sample or --sample-players.")
    elif selection.games_per_player:
        raise UsageError(
            "--games-per-player needs a sample of players. Add --sample-players N, or "
            "--sample F --sample-by player."
        )
    if selection.limit and (selection.is_drawn or selection.from_runs):
        raise UsageError(
            "--limit takes the first games of a dump, which are not a sample. Leave it out, or "
            "use --sample-games N."
        )
    if selection.seed and not (designs or selection.random_order):
        raise UsageError("A seed only says which sample to take. Add --sample.")


def parse_day(text: str, field: OptionField) -> datetime.date:
    """A month or a year means its first day, or its last if the field ends a range."""
    last = field.option.lower_bound is not None
    found = re.fullmatch(r"(\d{4})(?:[-.](\d\d?)(?:[-.](\d\d?))?)?", text)
    with contextlib.suppress(ValueError):
        if found:
            year, month = int(found[1]), int(found[2] or (12 if last else 1))
            edge = calendar.monthrange(year, month)[1] if last else 1
            return datetime.date(year, month, int(found[3] or edge))
    raise UsageError(f"'{text}' is not a date. Write YYYY-MM-DD, YYYY-MM or YYYY.")
