"""The filters, evaluated on a batch of a dump's games without replaying them.

`pipeline/query/filters.sql` evaluates the same filters on graded games, and the two must agree.
"""

import itertools
import re
from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

import numpy as np

from plymill.pipeline.ingest.games import tag_columns
from plymill.pipeline.ingest.games.batches import GameBatch, TagReading
from plymill.pipeline.ingest.selection.hash_sampler import (
    SPEEDS,
    population_of,
)
from plymill.pipeline.ingest.selection.named_players import NamedPlayers
from plymill.pipeline.pgn.lines import Integers, Mask
from plymill.pipeline.pgn.movetext import count_plies
from plymill.pipeline.pgn.rejects import Reason, UnreadableGameError
from plymill.pipeline.pgn.start import read_start
from plymill.pipeline.pgn.tags import (
    known,
    parse_rating,
    possible_days,
    read_tags,
)
from plymill.pipeline.pgn.terminations import termination_kind
from plymill.schemas.records import Tally
from plymill.schemas.selection import FILTERS_BY_REASON, Filters

# Why a game is left out. One that fails several filters is counted under the first.
OUTCOMES = (*FILTERS_BY_REASON, "not_sampled")
# A game's outcome is an index into OUTCOMES, or one of the two numbers after those.
NOT_SAMPLED = OUTCOMES.index("not_sampled")
SELECTED = len(OUTCOMES)
TOO_LARGE = SELECTED + 1

_EVAL = re.compile(rb"\[\s*%eval\b")
_as_written = TagReading(lambda value: value, object)

# Given a batch and some of its rows, whether each of those games passes.
_Test = Callable[[GameBatch, Integers], Mask]


class GameFilter:
    def __init__(self, filters: Filters) -> None:
        tests = [*_tag_tests(filters), *_movetext_tests(filters)]
        self._tests = sorted(tests, key=lambda test: OUTCOMES.index(test[0]))

    def outcomes(self, batch: GameBatch) -> Integers:
        """The outcome of each game, which is SELECTED if it passes every filter."""
        outcomes = np.where(batch.too_large, TOO_LARGE, SELECTED)
        rows = np.flatnonzero(outcomes == SELECTED)
        for reason, test in self._tests:
            passed = test(batch, rows)
            outcomes[rows[~passed]] = OUTCOMES.index(reason)
            rows = rows[passed]
        return outcomes


def tally_of(outcomes: Integers, strata: Integers) -> Tally:
    counts = np.bincount(outcomes, minlength=TOO_LARGE + 1).tolist()
    return Tally(
        seen=len(outcomes),
        selected=counts[SELECTED],
        filtered={reason: n for reason, n in zip(OUTCOMES, counts, strict=False) if n},
        rejected={Reason.OVER_LIMIT.value: counts[TOO_LARGE]} if counts[TOO_LARGE] else {},
        population=population_of(strata),
    )


def _tag_tests(filters: Filters) -> Iterator[tuple[str, _Test]]:
    """The tests that read tags, each with the reason under which it counts the games that fail."""
    if filters.speeds:
        speeds = [SPEEDS.index(speed) for speed in filters.speeds]
        yield "speed", lambda batch, rows: np.isin(tag_columns.speeds(batch, rows), speeds)
    ratings = (filters.min_rating, filters.max_rating)
    if ratings != (None, None):
        for tag in ("whiteelo", "blackelo"):
            yield "rating", _on_tags(lambda elo: _within(parse_rating(elo), *ratings), tag)
    if filters.since or filters.until:
        yield "date", lambda batch, rows: _has_date(batch, rows, filters.since, filters.until)
    if filters.players:
        yield "player", NamedPlayers(filters.players).play_in
    if filters.rated is not None:
        yield "rated", lambda batch, rows: tag_columns.rated(batch, rows) == filters.rated
    if filters.variants:
        yield (
            "variant",
            _on_tags(
                lambda variant, fen: variant_of(variant, fen) in filters.variants, "variant", "fen"
            ),
        )
    if filters.terminations:
        endings = {termination.strip().lower() for termination in filters.terminations}
        yield "termination", _on_tags(lambda text: _has_ending(text, endings), "termination")
    if filters.bots is not None:
        yield "bots", lambda batch, rows: tag_columns.has_bot(batch, rows) == filters.bots


def _movetext_tests(filters: Filters) -> Iterator[tuple[str, _Test]]:
    """Yield the tests that read the moves. They are slower than those of `_tag_tests`."""
    if filters.has_evals is not None:
        reason = "no_evals" if filters.has_evals else "has_evals"
        yield reason, lambda batch, rows: _has_evals(batch, rows) == filters.has_evals
    lengths = (filters.min_plies, filters.max_plies)
    if lengths != (None, None):
        yield "length", lambda batch, rows: _has_length(batch, rows, *lengths)
    if filters.berserk is not None:
        yield "berserk", lambda batch, rows: tag_columns.berserk(batch, rows) == filters.berserk


def _on_tags(condition: Callable[..., bool], *tags: str) -> _Test:
    """A test from a condition on the values of some lower-case tags. An absent tag is None."""
    reading = TagReading(condition)
    return lambda batch, rows: reading(batch, rows, *tags)


def _within(value: Any, low: Any, high: Any) -> bool:
    return value is not None and (low is None or low <= value) and (high is None or value <= high)


def _has_date(batch: GameBatch, rows: Integers, first: date | None, last: date | None) -> Mask:
    """A date that is known only in part passes if every day that it can mean does."""
    dates = tag_columns.dates(batch, rows)
    passed = np.array([_within(played.date, first, last) for played in dates], bool)
    partial = np.flatnonzero([played.date is None for played in dates])
    if len(partial):
        written = (_as_written(batch, rows[partial], name) for name in ("utcdate", "date"))
        passed[partial] = [
            bool(days and _within(days[0], first, last) and _within(days[1], first, last))
            for days in map(possible_days, dates[partial], *written)
        ]
    return passed


def variant_of(variant: str | None, fen: str | None) -> str | None:
    try:
        return read_start(variant, known(fen)).variant
    except UnreadableGameError:
        return None


def _has_ending(termination: str | None, endings: set[str]) -> bool:
    termination = (termination or "").lower()
    return termination in endings or termination_kind(termination) in endings


def _has_evals(batch: GameBatch, rows: Integers) -> Mask:
    data, starts, ends = batch.movetexts(rows)
    # No move or clock has a `v` in it, and one byte is far quicker to look for than a word.
    letters = map(data.find, itertools.repeat(b"v"), starts, ends)
    found = np.fromiter(letters, np.int64, len(rows)) >= 0
    for at in np.flatnonzero(found).tolist():
        found[at] = bool(_EVAL.search(data, starts[at], ends[at]))
    return found


def _has_length(batch: GameBatch, rows: Integers, least: int | None, most: int | None) -> Mask:
    """A game whose moves cannot be counted passes, so that the replay rejects it with a reason."""
    counts = (count_plies(text[read_tags(text).end :]) for text in batch.texts(rows))
    return np.array([count is None or _within(count, least, most) for count in counts], bool)
