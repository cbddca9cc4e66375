"""Which columns of a table hold a game's moves and tags, and their values as PGN writes them."""

import collections
import contextlib
import datetime
import functools
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.ingest.dump_errors import DamageError
from plymill.pipeline.ingest.formats.table_results import RESULT_KEYS, STATUS_KEYS
from plymill.pipeline.pgn.limits import MAX_TAG_CHARACTERS
from plymill.pipeline.pgn.tags import parse_date

_PGN, _MOVETEXT = "pgn", "movetext"
_MOVES_COLUMNS = (_MOVETEXT, _PGN, "an", "moves")  # the first that a table has is used

_OF_EACH_PLAYER = (
    "",
    "Elo",
    "RatingDiff",
    "Title",
    "Type",
    "IsComp",
    "Berserk",
    "Accuracy",
    "ACPL",
)
_KNOWN_TAGS = {
    tag.lower(): tag
    for tag in (
        *("Event", "Site", "Date", "Round", "Result", "UTCDate", "UTCTime", "Time", "StartTime"),
        *("TimeControl", "Termination", "ECO", "Opening", "Rated", "Variant", "FEN", "SetUp"),
        *("PlyCount", "Link", "GameURL", "LichessURL", "ChapterURL", "FICSGamesDBGameNo"),
        *(color + name for color in ("White", "Black") for name in _OF_EACH_PLAYER),
    )
}
# What the sites' APIs and people's own tables call a tag. They count only if a table lacks the tag.
_OTHER_NAMES = {
    "Link": ("url", "gamelink"),
    "Date": ("gamedate", "dateplayed"),
    "Variant": ("rules",),
    "ECO": ("openingeco", "ecocode"),
    "Opening": ("openingname",),
} | {
    color.title() + tag: tuple(name.format(color) for name in names)
    for color in ("white", "black")
    for tag, names in {
        "": ("{}username", "{}name", "{}player", "player{}", "players{}username"),
        "Elo": ("{}rating", "rating{}", "elo{}", "players{}rating"),
    }.items()
}
_TAG_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_MOST_COLUMNS_NAMED = 40
# How R, pandas and databases write a missing value. Any of these may be a player's name.
_MISSING = pa.array(["", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N"])
_THOUSANDS = re.compile(r"\d[,.' ]\d{3}")
_DATES_WITH_A_MONTH_NAME = ("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")
_CLOCK_TIME = re.compile(r"(\d\d?:\d\d:\d\d)(?:\.\d+)?(?: ?([AP]M))?(?:Z|\+00:00)?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Columns by their index in the table."""

    names: Sequence[str]
    moves: int
    tags: dict[str, int]  # by the tag's name
    renamed: frozenset[str]  # the tags whose columns have one of their other names

    @functools.cached_property
    def result_tags(self) -> dict[str, str]:
        """The tags that may give the result, by the keys that `result_of` takes."""
        keys = {_column_key(tag): tag for tag in self.tags}
        return {key: keys[key] for key in RESULT_KEYS + STATUS_KEYS if key in keys}

    @property
    def unknown_names(self) -> list[str]:
        """The names of the columns that fill no column of `games` but `tags`."""
        known = {*_KNOWN_TAGS.values(), *self.result_tags.values()}
        used = {self.moves, *(at for tag, at in self.tags.items() if tag in known)}
        return [name for at, name in enumerate(self.names) if name and at not in used]

    @property
    def has_whole_games(self) -> bool:
        return _column_key(self.names[self.moves]) == _PGN


def _column_key(name: str) -> str:
    """The same for `WhiteElo`, `white_elo`, `white.elo` and `White Elo`."""
    return re.sub(r"[\s_.-]", "", name).lower()


def _tags_by_other_names(keys: Sequence[str]) -> dict[str, int]:
    places = {
        tag: [keys.index(name) for name in names if name in keys]
        for tag, names in _OTHER_NAMES.items()
        if tag.lower() not in keys
    }
    return {tag: found[0] for tag, found in places.items() if found}


def moves_column(names: Sequence[str]) -> int | None:
    """Find the column of moves, or return None if these are not the columns of a table of games.

    `moves` alone is not enough: many tables have it beside columns that we would not understand.
    """
    keys = list(map(_column_key, names))
    key = next((key for key in _MOVES_COLUMNS if key in keys), None)
    tags = {*keys, *map(str.lower, _tags_by_other_names(keys))}
    if key and (key in (_MOVETEXT, _PGN) or {"white", "black"} <= tags):
        return keys.index(key)
    return None


def layout_of(names: Sequence[str]) -> Layout:
    """Work out what each column holds. Raises DamageError unless it is a table of games."""
    tags = [_KNOWN_TAGS.get(_column_key(name), name.strip()) for name in names]
    counts = collections.Counter(tag.lower() for tag in tags if tag)
    if repeated := [name for name, tag in zip(names, tags, strict=True) if counts[tag.lower()] > 1]:
        raise DamageError(
            f"has columns with the same name: {listed(repeated)}. Remove or rename all but one."
        )
    moves = moves_column(names)
    if moves is None:
        raise DamageError(
            "is a table whose columns plymill does not know. It needs a `pgn` column, a `movetext` "
            "column, or `moves` or `AN` together with `White` and `Black`. "
            f"It has: {listed(names)}. Rename its columns, as docs/reference/inputs.md shows."
        )
    renamed = _tags_by_other_names(list(map(_column_key, names)))
    for tag, place in renamed.items():
        tags[place] = tag
    tags = [re.sub(r"\W", "_", tag) if _gives_result(tag) else tag for tag in tags]
    places = {
        tag: place
        for place, tag in enumerate(tags)
        if _TAG_NAME.fullmatch(tag) and _column_key(tag) not in _MOVES_COLUMNS
    }
    return Layout(names, moves, places, frozenset(renamed))


def _gives_result(name: str) -> bool:
    return _column_key(name) in RESULT_KEYS + STATUS_KEYS


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(name[:40] for name in names[:_MOST_COLUMNS_NAMED] if name)
    left_out = len(names) - _MOST_COLUMNS_NAMED
    return f"{shown} and {left_out:,} more" if left_out > 0 else shown


def tag_values(tag: str, column: pa.Array) -> pa.Array:
    """A column as the values of a lower-case tag, whichever program wrote the table."""
    if pa.types.is_dictionary(column.type):
        return tag_values(tag, column.dictionary).take(column.indices)
    texts = as_text(tag, column)
    if pa.types.is_integer(column.type) or pa.types.is_temporal(column.type):
        return texts
    texts = pc.utf8_trim_whitespace(texts)
    is_missing = pc.equal(texts, "") if tag in ("white", "black") else pc.is_in(texts, _MISSING)
    texts = pc.if_else(is_missing, None, texts)
    if rewrite := _REWRITERS.get(tag):
        distinct = texts.dictionary_encode()
        rewritten = [rewrite(text) for text in distinct.dictionary.to_pylist()]
        return pa.array(rewritten, pa.string()).take(distinct.indices)
    return texts


def as_text(tag: str, values: pa.Array) -> pa.Array:
    """Dates, times and numbers as PGN writes them, and text as it is."""
    if pa.types.is_dictionary(values.type):
        return as_text(tag, values.dictionary).take(values.indices)
    if pa.types.is_date(values.type) or pa.types.is_timestamp(values.type):
        return pc.replace_substring(
            values.cast(pa.date32(), safe=False).cast(pa.string()), "-", "."
        )
    if tag == "utctime" and pa.types.is_integer(values.type):
        values = values.cast(pa.int32()).cast(pa.time32("s"))
    if pa.types.is_time(values.type):
        values = values.cast(pa.time32("s"), safe=False)
    texts = values.cast(pa.string())
    if tag.endswith("ratingdiff"):
        texts = pc.replace_substring_regex(texts, r"^(\d)", r"+\1")
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > MAX_TAG_CHARACTERS:
        texts = pc.utf8_slice_codeunits(texts, 0, MAX_TAG_CHARACTERS + 1)  # enough to be refused
    return texts


def _whole_number(text: str, style: str = "") -> str:
    """A rating has no fraction, so `1.901` and `1,901` can only be 1901."""
    digits = unicodedata.normalize("NFKC", text)
    if _THOUSANDS.fullmatch(digits):
        digits = digits[0] + digits[2:]
    try:
        number = float(digits.replace(",", "."))
    except ValueError:
        return text
    return format(int(number), style) if number.is_integer() else text


def _date(text: str) -> str:
    day = re.split(r"[ T]\d\d?:", text)[0]  # a data frame may add midnight
    date = parse_date(None, day).date
    for style in _DATES_WITH_A_MONTH_NAME:
        with contextlib.suppress(ValueError):
            date = date or datetime.datetime.strptime(day, style).date()
    return date.isoformat().replace("-", ".") if date else text


def _time(text: str) -> str:
    try:
        if text.isdecimal():  # seconds since midnight, as in Lichess's datasets
            minutes, seconds = divmod(int(text), 60)
            return datetime.time(*divmod(minutes, 60), seconds).isoformat()
        if found := _CLOCK_TIME.fullmatch(text):
            style = "%I:%M:%S%p" if found[2] else "%H:%M:%S"
            return datetime.datetime.strptime(found[1] + (found[2] or ""), style).time().isoformat()
    except (ValueError, OverflowError):
        pass  # it stays as it was written, and the game has no time
    return text


_REWRITERS: dict[str, Callable[[str], str]] = {
    "whiteelo": _whole_number,
    "blackelo": _whole_number,
    "whiteratingdiff": lambda text: _whole_number(text, "+"),
    "blackratingdiff": lambda text: _whole_number(text, "+"),
    "date": _date,
    "utcdate": _date,
    "utctime": _time,
}
