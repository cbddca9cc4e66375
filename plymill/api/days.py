"""The dates that `since` and `until` take, from a flag, a function or a file."""

import calendar
import contextlib
import datetime
import re

from plymill.base.errors import UsageError


def edge_day(text: str, *, last: bool) -> datetime.date:
    """A day, or the first or last day of a month or year."""
    found = re.fullmatch(r"(\d{4})(?:[-.](\d\d?)(?:[-.](\d\d?))?)?", text)
    with contextlib.suppress(ValueError):
        if found:
            year, month = int(found[1]), int(found[2] or (12 if last else 1))
            edge = calendar.monthrange(year, month)[1] if last else 1
            return datetime.date(year, month, int(found[3] or edge))
    raise UsageError(f"'{text}' is not a date. Write YYYY-MM-DD, YYYY-MM or YYYY.")
