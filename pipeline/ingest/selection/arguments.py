"""From a caller's loose arguments to a checked selection."""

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
from plymill.schemas.selection import Filters, Selection

_LISTS = ("speeds", "players", "variants", "terminations")
_DESIGNS = ("sample", "sample_games", "per_band", "sample_players")
_COUNTS = ("limit", "sample_games", "per_band", "sample_players", "games_per_player")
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
    """`values` holds the filters and the other fields of a Selection side by side."""
    own = {name: values.get(name) for name in Selection.__struct_fields__ if name != "filters"}
    selection = checked(own, Selection)
    filters = make_filters({name: value for name, value in values.items() if name not in own})
    if selection.sample is not None and not 0 < selection.sample <= 1:
        raise UsageError(f"A sample is a fraction up to 1, such as 0.01, not {selection.sample}.")
    for name in _COUNTS:
        if (count := getattr(selection, name)) is not None and not 1 <= count < 2**63:
            raise UsageError(f"{_flag(name)} is 1 or more, not {count}.")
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
    designs = [_flag(name) for name in _DESIGNS if getattr(selection, name)]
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


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def edge_day(text: str, *, last: bool) -> datetime.date:
    """A day, or the first or last day of a month or year."""
    found = re.fullmatch(r"(\d{4})(?:[-.](\d\d?)(?:[-.](\d\d?))?)?", text)
    with contextlib.suppress(ValueError):
        if found:
            year, month = int(found[1]), int(found[2] or (12 if last else 1))
            edge = calendar.monthrange(year, month)[1] if last else 1
            return datetime.date(year, month, int(found[3] or edge))
    raise UsageError(f"'{text}' is not a date. Write YYYY-MM-DD, YYYY-MM or YYYY.")
