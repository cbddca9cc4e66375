"""Applying a run's filters and sample to a batch of games, without replaying them."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import xxhash

from plymill.pipeline.ingest.batches import Batch, TagReading, texts_of
from plymill.pipeline.ingest.identity import game_ids
from plymill.pipeline.pgn.limits import MAX_GAME_BYTES
from plymill.pipeline.pgn.lines import Integers, Mask
from plymill.pipeline.pgn.movetext import count_plies
from plymill.pipeline.pgn.rejects import UnreadableGameError
from plymill.pipeline.pgn.start import read_start
from plymill.pipeline.pgn.tags import (
    known,
    parse_date,
    parse_rated,
    parse_rating,
    parse_time_control,
    read_tags,
)
from plymill.schemas.selection import Filters, Selection, Speed

# What becomes of a game. One that fails several filters is counted under the first.
FILTER_REASONS = (
    *("speed", "rating", "date", "player", "rated", "variant", "termination", "bots"),
    *("no_evals", "has_evals", "length", "not_sampled"),
)
SELECTED, TOO_LARGE = len(FILTER_REASONS), len(FILTER_REASONS) + 1

RATING_BAND_WIDTH = 200
_SPEEDS = (*get_args(Speed), None)
_BANDS = 10_000 // RATING_BAND_WIDTH + 1  # the last is for unknown ratings
_EVAL = re.compile(rb"\[\s*%eval\b")


@dataclass(frozen=True)
class Choices:
    """One entry per game of a batch."""

    outcomes: Integers  # an index into FILTER_REASONS, or SELECTED or TOO_LARGE
    strata: Integers  # for stratum_name; -1 for a game that a filter left out
    sampled_players: Mask  # a column for White and one for Black


def stratum_name(stratum: int) -> str:
    """`speed/rating band`. The band holds the mean of the two ratings and is named by its floor."""
    speed, band = divmod(stratum, _BANDS)
    floor = "unknown" if band == _BANDS - 1 else band * RATING_BAND_WIDTH
    return f"{_SPEEDS[speed] or 'unknown'}/{floor}"


class Chooser:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._seed = selection.seed % 2**64
        # A sample holds the hashes under a bound, so a larger one holds every smaller one.
        self._highest_hash = int((selection.sample or 0) * 2**64) - 1
        self._tag_tests = list(_tag_tests(selection.filters))
        self._player_is_sampled = TagReading(self._samples_player)

    def judge(self, batch: Batch) -> Choices:
        outcomes = np.where(batch.ends - batch.starts > MAX_GAME_BYTES, TOO_LARGE, SELECTED)
        rows = np.flatnonzero(outcomes == SELECTED)
        for reason, test in (*self._tag_tests, *_text_tests(self._selection.filters)):
            passed = test(batch, rows)
            outcomes[rows[~passed]] = FILTER_REASONS.index(reason)
            rows = rows[passed]
        strata = np.full(len(outcomes), -1)
        strata[rows] = _strata(batch, rows)
        players = np.zeros((len(outcomes), 2), bool)
        if self._selection.sample is not None:
            if self._selection.sample_by == "player":
                for side, tag in enumerate(("white", "black")):
                    players[rows, side] = self._player_is_sampled(batch, rows, tag)
                sampled = players[rows].any(axis=1)
            else:
                ids = game_ids(batch, rows)
                hashes = map(xxhash.xxh3_64_intdigest, ids, itertools.repeat(self._seed))
                sampled = np.fromiter(hashes, np.uint64, len(ids)) <= self._highest_hash
            outcomes[rows[~sampled]] = FILTER_REASONS.index("not_sampled")
        return Choices(outcomes, strata, players)

    def _samples_player(self, name: str | None) -> bool:
        if not (name := known(name)):
            return False
        return xxhash.xxh3_64_intdigest(name.casefold().encode(), self._seed) <= self._highest_hash


_rating = TagReading(lambda value: parse_rating(value) or 0, int)
_speed = TagReading(lambda value: _SPEEDS.index(parse_time_control(value).speed), int)
_is_bot = TagReading(lambda title: (title or "").upper() == "BOT")

_Test = Callable[[Batch, Integers], Mask]


def _strata(batch: Batch, rows: Integers) -> Integers:
    white, black = _rating(batch, rows, "whiteelo"), _rating(batch, rows, "blackelo")
    bands = np.where(white * black > 0, (white + black) // (2 * RATING_BAND_WIDTH), _BANDS - 1)
    strata: Integers = _speed(batch, rows, "timecontrol") * _BANDS + bands
    return strata


def _within(value: Any, low: Any, high: Any) -> bool:
    return value is not None and (low is None or low <= value) and (high is None or value <= high)


def _variant(variant: str | None, fen: str | None) -> str | None:
    try:
        return read_start(variant, known(fen)).variant
    except UnreadableGameError:
        return None


def _tag_tests(filters: Filters) -> Iterator[tuple[str, _Test]]:
    def where(meaning: Callable[..., bool], *names: str) -> _Test:
        reading = TagReading(meaning)
        return lambda batch, rows: reading(batch, rows, *names)

    if filters.speeds:
        yield "speed", where(lambda v: parse_time_control(v).speed in filters.speeds, "timecontrol")
    if (ratings := (filters.min_rating, filters.max_rating)) != (None, None):
        for name in ("whiteelo", "blackelo"):
            yield "rating", where(lambda v: _within(parse_rating(v), *ratings), name)
    if (days := (filters.since, filters.until)) != (None, None):
        yield "date", where(lambda *v: _within(parse_date(*v).date, *days), "utcdate", "date")
    if players := {player.strip().casefold() for player in filters.players}:
        named = TagReading(lambda name: (name or "").casefold() in players)
        yield "player", lambda *games: named(*games, "white") | named(*games, "black")
    if filters.rated is not None:
        yield "rated", where(lambda event: parse_rated(event) == filters.rated, "event")
    if filters.variants:
        yield "variant", where(lambda *v: _variant(*v) in filters.variants, "variant", "fen")
    if endings := {termination.strip().lower() for termination in filters.terminations}:
        yield "termination", where(lambda v: (v or "").lower() in endings, "termination")
    if filters.bots is not None:
        yield "bots", lambda *games: _has_bot(*games) == filters.bots


def _has_bot(batch: Batch, rows: Integers) -> Mask:
    found: Mask = _is_bot(batch, rows, "whitetitle") | _is_bot(batch, rows, "blacktitle")
    return found


def _text_tests(filters: Filters) -> Iterator[tuple[str, _Test]]:
    if filters.has_evals is not None:
        reason = "no_evals" if filters.has_evals else "has_evals"
        yield reason, lambda *games: _has_evals(*games) == filters.has_evals
    if (lengths := (filters.min_plies, filters.max_plies)) != (None, None):
        yield "length", lambda batch, rows: _has_length(batch, rows, *lengths)


def _has_evals(batch: Batch, rows: Integers) -> Mask:
    data = batch.data
    starts, ends = batch.movetext_starts[rows].tolist(), batch.ends[rows].tolist()
    # No move or clock has a `v` in it, and one byte is far quicker to look for than a word.
    letters = map(data.find, itertools.repeat(b"v"), starts, ends)
    found = np.fromiter(letters, np.int64, len(rows)) >= 0
    for at in np.flatnonzero(found).tolist():
        found[at] = bool(_EVAL.search(data, starts[at], ends[at]))
    return found


def _has_length(batch: Batch, rows: Integers, least: int | None, most: int | None) -> Mask:
    """A game whose moves cannot be counted passes, so that it is rejected by name."""
    counts = (count_plies(text[read_tags(text).end :]) for text in texts_of(batch, rows))
    return np.array([count is None or _within(count, least, most) for count in counts], bool)
