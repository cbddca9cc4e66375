"""The nightly key `keep`: how long a lake keeps games."""

import calendar
import datetime
import re
from pathlib import PurePosixPath

from plymill.base.errors import UsageError
from plymill.pipeline.lake.deletions import month_is_over_by

_SPAN = re.compile(r"([1-9]\d{0,4}) ?(d|days?|w|weeks?|months?|y|years?)", re.IGNORECASE)
_DAYS = {"d": 1, "w": 7}
_MONTHS = {"m": 1, "y": 12}
# Lichess's monthly dumps, as PGN and as Parquet. The date in any other name may mean anything.
_MONTH_OF_DUMP = re.compile(
    r"lichess_db_\w+_([12]\d{3})-(0[1-9]|1[0-2])\.pgn|year=([12]\d{3})/month=(0?[1-9]|1[0-2])/"
)


def last_expired_day(keep: str, today: datetime.date) -> datetime.date:
    """A game that is exactly `keep` old stays."""
    if not (span := _SPAN.fullmatch(keep.strip())):
        raise UsageError(
            f'\'{keep}\' is not a valid time to keep. Write it like "90 days", "6 months" or '
            '"2 years".'
        )
    count, unit = int(span[1]), span[2][0].lower()
    year, month = divmod(12 * today.year + today.month - 1 - count * _MONTHS.get(unit, 0), 12)
    if year < 1:
        return datetime.date.min
    day = datetime.date(year, month + 1, min(today.day, calendar.monthrange(year, month + 1)[1]))
    return datetime.date.fromordinal(max(day.toordinal() - count * _DAYS.get(unit, 0) - 1, 1))


def has_expired(dump: PurePosixPath, until: datetime.date) -> bool:
    """Whether its name shows that it has no later game, so that it need not be read."""
    if not (found := _MONTH_OF_DUMP.search(str(dump))):
        return False
    year, month = filter(None, found.groups())
    # A month's dump can have games of the next month's first day.
    return until > datetime.date.min and month_is_over_by(
        f"{year}-{month}", until - datetime.timedelta(days=1)
    )
