"""A game's tag pairs, and what their values mean."""

import calendar
import datetime
import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass

from plymill.pipeline.pgn.limits import MAX_TAG_CHARACTERS, MAX_TAGS
from plymill.pipeline.pgn.rejects import Reason, UnreadableGameError, quoted
from plymill.pipeline.pgn.sites import is_study
from plymill.schemas.tables import UNKNOWN_MONTH

_EMPTIED_TAG = re.compile(r'\[([A-Za-z]\w*) ""\]', re.ASCII)
_MOVES_FOLLOW = re.compile(r"\n\n ?[0-9*]")
_TAG = re.compile(
    r"(?>[\s\x00\x1a\xa0\ufeff]|[%;].*+|\{[^{}]*+\})*+\[[ \t]*+"
    # The second form of a value is for writers that do not escape their quotes.
    r'(?:([A-Za-z][\w+#=:-]*+)[ \t\xa0]*+"((?>[^"\\\n]++|\\.)*+|.*?)"[ \t]*+\]|([A-Za-z].*+))',
    re.ASCII,
)
_ESCAPE = re.compile(r'\\(["\\])')

_YEAR_FIRST = re.compile(r"(\d{4})[./-](\d\d?)(?:[./-](\d\d?|\?+))?", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)[./-](\d\d?)[./-](\d{4})", re.ASCII)
# As in 1985.??.??, 198?.??.?? and 01/02/1985. `_written_year` in schemas/sql/events.sql agrees.
_YEAR = re.compile(r"(?<![\d?])[1-9][\d?]{3}(?![\d?])", re.ASCII)
_YEAR_ALONE = re.compile(r"[1-9][\d?]{3}(?=$|[./-]\?)", re.ASCII)
_TIME = re.compile(r"([01]?\d|2[0-3]):([0-5]\d):([0-5]\d)", re.ASCII)
_RESULTS = {"1-0": "1-0", "0-1": "0-1"} | dict.fromkeys(
    ("1/2-1/2", "½-½", "1/2", "0.5-0.5", "0,5-0,5"), "1/2-1/2"
)
_CURLY_QUOTED = re.compile(r'([A-Za-z]\w*)[ \t\xa0]*["“”„](.*)["“”][ \t]*\]\s*')
_COMPUTER_NAME = re.compile(r"lichess AI level \d+", re.IGNORECASE)
_COACH_EVENT = "Play vs Coach"
_RATING_CHANGE = re.compile(r"[+-]?\d+")
# How the monthly dumps name a Swiss game. They hold only rated games.
_SWISS_IN_A_DUMP = re.compile(r"\w+ swiss https://lichess\.org/swiss/")
_DATES_MAY_DIFFER = datetime.timedelta(days=1)  # by the time zone
DASHES = dict.fromkeys(map(ord, "‐‑‒–—−"), "-")


@dataclass(frozen=True, slots=True)
class TagSection:
    values: dict[str, str]  # by lower-case name; the last of a repeated tag
    spellings: Mapping[str, str]  # each of those names as it was written
    end: int  # where the movetext starts
    repeats: bool = False  # a tag is given twice with different values
    malformed: str | None = None  # the first line that is not a tag pair

    def check(self) -> None:
        if self.malformed is not None:
            detail = f'{quoted("[" + self.malformed)} is not of the form [Name "value"]'
            raise UnreadableGameError(Reason.BAD_TAG, detail)
        if len(self.values) > MAX_TAGS:
            raise UnreadableGameError(Reason.OVER_LIMIT, f"more than {MAX_TAGS} tags")
        if self.end > MAX_TAG_CHARACTERS and any(
            len(text) > MAX_TAG_CHARACTERS for text in (*self.values, *self.values.values())
        ):
            detail = f"a tag is longer than {MAX_TAG_CHARACTERS} characters"
            raise UnreadableGameError(Reason.OVER_LIMIT, detail)


def read_tags(text: str) -> TagSection:
    return _read_usual_tags(text) or _read_any_tags(text)


def _read_usual_tags(text: str) -> TagSection | None:
    """A fast path: the text between the tag values is nearly the same in all games of a dump."""
    end = text.find("\n\n", 0, MAX_TAG_CHARACTERS)
    if end < 0 or not _MOVES_FOLLOW.match(text, end) or text.find("\\", 0, end) >= 0:
        return None
    parts = text[:end].split('"')
    spellings = _layout('""'.join(parts[0::2]))
    if (
        spellings is None
        or not len(parts) == 2 * len(spellings) + 1 == 2 * text.count("\n", 0, end) + 3
    ):
        return None
    return TagSection(
        dict(zip(spellings, map(str.strip, parts[1::2]), strict=True)), spellings, end
    )


@functools.lru_cache(maxsize=256)
def _layout(emptied: str) -> Mapping[str, str] | None:
    names = [_EMPTIED_TAG.fullmatch(line) for line in emptied.split("\n")]
    spellings = {found[1].lower(): found[1] for found in names if found}
    return spellings if len(spellings) == len(names) else None


def _read_any_tags(text: str) -> TagSection:
    values: dict[str, str] = {}
    spellings = {}
    end, repeats, malformed = 0, False, None
    while tag := _TAG.match(text, end):
        end = tag.end()
        if pair := tag if tag[1] else _CURLY_QUOTED.fullmatch(tag[3]):
            name, value = pair[1].lower(), tag_value(pair[2])
            repeats |= values.get(name, value) != value
            values[name], spellings[name] = value, pair[1]
        else:
            malformed = malformed or tag[3]
    return TagSection(values, spellings, end, repeats, malformed)


def tag_value(written: str) -> str:
    return (_ESCAPE.sub(r"\1", written) if "\\" in written else written).strip()


def known(value: str | None) -> str | None:
    """Return a tag's value, or None if it is absent, empty or PGN's `?`."""
    return value if value and value != "?" else None


@functools.lru_cache(maxsize=4096)
def parse_rating(value: str | None) -> int | None:
    digits = (value or "").removesuffix("?")  # a provisional rating
    return (
        int(digits) or None if len(digits) < 5 and digits.isascii() and digits.isdigit() else None
    )


def parse_result(value: str | None) -> str | None:
    return _RESULTS.get(value or "") or _RESULTS.get((value or "").translate(DASHES))


def parse_time(value: str | None) -> datetime.time | None:
    found = _TIME.fullmatch(value or "")
    return datetime.time(int(found[1]), int(found[2]), int(found[3])) if found else None


@dataclass(frozen=True, slots=True)
class DatePlayed:
    month: str = UNKNOWN_MONTH
    date: datetime.date | None = None


@functools.lru_cache(maxsize=4096)
def parse_date(utc_date: str | None, date: str | None) -> DatePlayed:
    """A study's `UTCDate` is the day of its upload, so a much earlier `Date` is used instead."""
    utc, local = _one_date(utc_date or ""), _one_date(date or "")
    if not utc:
        return local or DatePlayed()
    if local and local.date and utc.date:
        return local if utc.date - local.date > _DATES_MAY_DIFFER else utc
    year = (date or "")[:4]
    if local and local.month < utc.month:
        return local
    return DatePlayed() if year.isdecimal() and "0000" < year < utc.month[:4] else utc


def date_played(tags: Mapping[str, str]) -> DatePlayed:
    is_upload = is_study(tags.get("site"), tags.get("chapterurl"))
    return parse_date(None if is_upload else tags.get("utcdate"), tags.get("date"))


def possible_days(
    played: DatePlayed, utc_date: str | None, date: str | None
) -> tuple[datetime.date, datetime.date] | None:
    """Return the first and the last day on which a game can have been played, if any is known."""
    if played.date:
        return played.date, played.date
    if played.month != UNKNOWN_MONTH:
        first = datetime.date.fromisoformat(f"{played.month}-01")
        return first, first.replace(day=calendar.monthrange(first.year, first.month)[1])
    # A `UTCDate` with a month is the day of an upload, or it would have been used.
    if not (year := _YEAR.search(date or "") or _YEAR_ALONE.match(utc_date or "")):
        return None
    earliest, latest = (int(year[0].replace("?", digit)) for digit in "09")
    return datetime.date(earliest, 1, 1), datetime.date(latest, 12, 31)


def _one_date(value: str) -> DatePlayed | None:
    if found := _YEAR_FIRST.fullmatch(value):
        year, month, day = int(found[1]), int(found[2]), int((found[3] or "").strip("?") or 0)
    elif found := _YEAR_LAST.fullmatch(value):
        (month, day), year = sorted((int(found[1]), int(found[2]))), int(found[3])
        if month != day <= 12:  # 01/02/2024 is January to some and February to others
            return None
    else:
        return None
    if not (year and 1 <= month <= 12):
        return None
    try:
        return DatePlayed(f"{year:04}-{month:02}", datetime.date(year, month, day))
    except ValueError:
        return DatePlayed(f"{year:04}-{month:02}")


@functools.lru_cache(maxsize=4096)
def parse_rated(event: str | None, stated: str | None, has_rating_change: bool) -> bool | None:
    """Say whether a game was rated.

    A `Rated` tag decides, else the first two words of `Event` as on Lichess and FICS, else the
    ratings.
    """
    words = (event or "").lower().split(maxsplit=2)[:2]
    if words[:1] == ["fics"]:
        del words[0]
    said = {"true": True, "false": False}.get((stated or "").lower())
    if said is None and words:
        said = {"rated": True, "casual": False, "unrated": False}.get(words[0])
    if said is None and (has_rating_change or _SWISS_IN_A_DUMP.match(event or "")):
        return True
    return said


def is_rating_change(value: str | None) -> bool:
    return bool(value and _RATING_CHANGE.fullmatch(value))


@functools.lru_cache(maxsize=4096)
def parse_title(
    title: str | None, is_comp: str | None, kind: str | None, is_ai: bool
) -> str | None:
    """Return a player's title, which is `BOT` for any computer.

    `is_comp` and `kind` are FICS's and PGN's tags.
    """
    if is_ai or (is_comp or "").lower() == "yes" or (kind or "").lower() == "program":
        return "BOT"
    return None if title == "-" else known(title)


def is_site_computer(name: str | None, event: str | None) -> bool:
    """Say whether a player is Lichess's AI or Chess.com's coach.

    A person may be named like a coach in other events.
    """
    if event == _COACH_EVENT:
        return (name or "").lower().startswith("coach-")
    return bool(name and _COMPUTER_NAME.fullmatch(name))
