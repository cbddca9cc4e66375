"""When a night or a time budget must end."""

import contextlib
import datetime
import re

from plymill.base.errors import UsageError

_SECONDS = {"s": 1, "m": 60, "h": 3600}
_SPAN = r"(\d{1,6}(?:\.\d+)?) ?([smh])"


def is_time_of_day(text: str) -> bool:
    return bool(re.fullmatch(r"\d\d?(:\d\d){1,2}", text))


def deadline_after(now: datetime.datetime, text: str) -> datetime.datetime:
    """Read a deadline.

    `06:30` is the next such local time; `8h`, `1h30m` and `30s` count from `now`.
    """
    if re.fullmatch(f"(?:{_SPAN} ?){{1,3}}", text):
        seconds = sum(float(count) * _SECONDS[unit] for count, unit in re.findall(_SPAN, text))
        return now + datetime.timedelta(seconds=seconds)
    with contextlib.suppress(ValueError):
        if is_time_of_day(text):
            clock = datetime.time.fromisoformat(text if text[2] == ":" else f"0{text}")
            today = now.astimezone().date()
            days = (today, today + datetime.timedelta(days=1))
            # Each day gets its own UTC offset, so the night when the clocks change is right too.
            moments = (datetime.datetime.combine(day, clock).astimezone() for day in days)
            return next(moment for moment in moments if moment > now)
    raise UsageError(
        f"'{text}' is not a valid deadline. Write a local time like 06:30, or a span like 8h."
    )


def budget_seconds(text: object) -> float:
    """How long a budget such as `8h` or `06:30` lasts from now."""
    now = datetime.datetime.now(datetime.UTC)
    try:
        seconds = (deadline_after(now, str(text)) - now).total_seconds()
    except UsageError:
        seconds = 0
    if not seconds:
        raise UsageError(
            f"'{text}' is not a valid budget. Write a span like 8h, or a local time like 06:30."
        )
    return seconds
