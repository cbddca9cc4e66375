"""Facts about a batch's games that follow from their tags, a column at a time.

Each function agrees with the column of `games` that it is named after. Array operations pick out
the few games that need a closer look.
"""

import datetime
import itertools
import re
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow.compute as pc

from plymill.pipeline.ingest.games.batches import GameBatch, TagReading
from plymill.pipeline.ingest.selection.hash_sampler import SPEEDS
from plymill.pipeline.pgn.clocks import MAX_MINUTES, is_in_minutes, parse_time_control
from plymill.pipeline.pgn.lines import Integers, Mask
from plymill.pipeline.pgn.replay import has_berserk
from plymill.pipeline.pgn.sites import URL_TAGS, game_url, is_study, may_be_in_arena
from plymill.pipeline.pgn.tags import (
    is_rating_change,
    is_site_computer,
    parse_date,
    parse_rated,
    parse_rating,
    parse_title,
)
from plymill.schemas.players import NOBODY, player_id

_CLOCK = re.compile(rb"%clk\s*([\d:.]*)")
LICHESS_GAME_SITE = r"^https://lichess\.org/\w{8}$"

ratings = TagReading(lambda value: parse_rating(value) or 0, int)  # 0 if unknown
_speed = TagReading(lambda value: SPEEDS.index(parse_time_control(value).speed), int)
_as_written = TagReading(lambda value: value, object)
_is_short = TagReading(
    lambda value: 0 < (parse_time_control(value).first_seconds or 0) <= MAX_MINUTES
)
_date = TagReading(parse_date, object)
_local_date = TagReading(lambda value: parse_date(None, value), object)
_is_study = TagReading(is_study)
_is_site_computer = TagReading(is_site_computer)
_is_bot = TagReading(lambda *marks: (parse_title(*marks, False) or "").upper() == "BOT")
_is_rating_change = TagReading(is_rating_change)
_rated = {
    changed: TagReading(lambda *tags, changed=changed: parse_rated(*tags, changed), object)
    for changed in (False, True)
}
_player_id = TagReading(
    lambda name, fide, *places: _stated_id(name, fide, dict(zip(URL_TAGS, places, strict=True))),
    object,
)
_is_true = TagReading(lambda value: (value or "").lower() == "true")
_keeps_time = TagReading(
    lambda value, event: parse_time_control(value).berserk_keeps_time and may_be_in_arena(event)
)
_starting_clock = TagReading(
    lambda value: str(
        datetime.timedelta(seconds=parse_time_control(value).base_seconds or 0)
    ).encode(),
    object,
)


def _stated_id(name: str | None, fide: str | None, places: dict[str, str | None]) -> str | None:
    url = game_url({tag: text for tag, text in places.items() if text})
    return player_id(name, places["site"], url, fide)


def matches(batch: GameBatch, rows: Integers, name: str, pattern: str) -> Mask:
    values = batch.tag(name).take(rows)
    if values.null_count == len(values):
        return np.zeros(len(rows), bool)
    found: Mask = (
        pc.match_substring_regex(values, pattern).fill_null(False).to_numpy(zero_copy_only=False)
    )
    return found


def speeds(batch: GameBatch, rows: Integers) -> Integers:
    """Indexes into SPEEDS."""
    found: Integers = _speed(batch, rows, "timecontrol")
    doubtful = np.flatnonzero(_is_short(batch, rows, "timecontrol"))
    doubtful = doubtful[~matches(batch, rows[doubtful], "site", LICHESS_GAME_SITE)]
    if len(doubtful):
        data, starts, ends = batch.movetexts(rows[doubtful])
        stated = _as_written(batch, rows[doubtful], "timecontrol")
        for at, control, start, end in zip(doubtful, stated, starts, ends, strict=True):
            clock = _CLOCK.search(data, start, end)
            if clock and is_in_minutes(control, clock[0].decode()):
                found[at] = SPEEDS.index(parse_time_control(control, in_minutes=True).speed)
    return found


def dates(batch: GameBatch, rows: Integers) -> npt.NDArray[Any]:
    """A DatePlayed for each game."""
    found = _date(batch, rows, "utcdate", "date")
    doubtful = np.flatnonzero(
        matches(batch, rows, "site", "/study/") | matches(batch, rows, "chapterurl", ".")
    )
    studies = doubtful[_is_study(batch, rows[doubtful], "site", "chapterurl")]
    found[studies] = _local_date(batch, rows[studies], "date")
    return found


def rated(batch: GameBatch, rows: Integers) -> npt.NDArray[Any]:
    """Say whether each game was rated: True, False, or None if it is unknown."""
    found = _rated[False](batch, rows, "event", "rated")
    changed = np.flatnonzero(_is_rating_change(batch, rows, "whiteratingdiff"))
    found[changed] = _rated[True](batch, rows[changed], "event", "rated")
    return found


def players(batch: GameBatch, rows: Integers, color: str) -> list[tuple[str | None, str | None]]:
    """Return one side's names, each with its stated id. It is slow, so choose the rows first."""
    ids = _player_id(batch, rows, color, f"{color}fideid", *URL_TAGS)
    return list(zip(_as_written(batch, rows, color), ids, strict=True))


def is_more_than_a_word(batch: GameBatch, rows: Integers, color: str) -> Mask:
    """Whether a side may have another id than its name in lower case, on some site or on none."""
    is_word = matches(batch, rows, color, r"^[A-Za-z0-9][\w-]*$")
    is_word &= ~matches(batch, rows, color, rf"(?i)^(?:{'|'.join(NOBODY)})[_-]*$")
    return ~is_word | matches(batch, rows, f"{color}fideid", "[1-9]")


def has_bot(batch: GameBatch, rows: Integers) -> Mask:
    found = np.zeros(len(rows), bool)
    for color in ("white", "black"):
        found |= _is_bot(batch, rows, *(f"{color}{name}" for name in ("title", "iscomp", "type")))
        doubtful = np.flatnonzero(matches(batch, rows, color, "(?i)lichess AI|coach-"))
        found[doubtful] |= _is_site_computer(batch, rows[doubtful], color, "event")
    return found


def berserk(batch: GameBatch, rows: Integers) -> Mask:
    """Whether a player went berserk. Most games start with two full clocks, and need no replay."""
    data, *spans = batch.movetexts(rows)
    clocks = (
        [c[1] for c in itertools.islice(_CLOCK.finditer(data, *span), 2)]
        for span in zip(*spans, strict=True)
    )
    starts = _starting_clock(batch, rows, "timecontrol")
    found = np.array(
        [bool(two) and two != [start] * 2 for two, start in zip(clocks, starts, strict=True)], bool
    )
    found |= _keeps_time(batch, rows, "timecontrol", "event")
    found |= _is_true(batch, rows, "whiteberserk") | _is_true(batch, rows, "blackberserk")
    found[found] = has_berserk(batch.texts(rows[found]))
    return found
