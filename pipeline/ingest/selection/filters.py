"""The filters, evaluated on a batch of a dump's games without replaying them.

`pipeline/query/filters.sql` evaluates the same filters on graded games, and the two must agree.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from plymill.pipeline.ingest.games import tag_columns
from plymill.pipeline.ingest.games.batches import Batch, TagReading
from plymill.pipeline.ingest.games.game_ids import game_ids
from plymill.pipeline.ingest.selection.hash_sampler import (
    SPEEDS,
    Sampled,
    Sampler,
    cells_of,
    population_of,
)
from plymill.pipeline.pgn.lines import Integers, Mask
from plymill.pipeline.pgn.movetext import count_plies
from plymill.pipeline.pgn.rejects import Reason, UnreadableGameError
from plymill.pipeline.pgn.start import read_start
from plymill.pipeline.pgn.tags import (
    DatePlayed,
    known,
    name_key,
    parse_rating,
    read_tags,
)
from plymill.pipeline.pgn.terminations import termination_kind
from plymill.schemas.records import Tally
from plymill.schemas.selection import FILTERS_BY_REASON, Filters

# What becomes of a game. One that fails several filters is counted under the first.
OUTCOMES = (*FILTERS_BY_REASON, "not_sampled")
NOT_SAMPLED, SELECTED, TOO_LARGE = range(len(OUTCOMES) - 1, len(OUTCOMES) + 2)

_EVAL = re.compile(rb"\[\s*%eval\b")


@dataclass(frozen=True)
class Choices:
    outcomes: Integers  # for each game of a batch: an index into OUTCOMES, SELECTED or TOO_LARGE
    passed: Integers  # the games that passed the filters
    sampled: Sampled  # of those


class Chooser:
    def __init__(self, filters: Filters, sampler: Sampler) -> None:
        self._sampler = sampler
        self._tests = sorted(_tests(filters), key=lambda test: OUTCOMES.index(test[0]))
        self._player_hash = TagReading(sampler.player_hash, np.uint64)

    def judge(self, batch: Batch) -> Choices:
        outcomes = np.where(batch.too_large, TOO_LARGE, SELECTED)
        rows = np.flatnonzero(outcomes == SELECTED)
        for reason, test in self._tests:
            passed = test(batch, rows)
            outcomes[rows[~passed]] = OUTCOMES.index(reason)
            rows = rows[passed]
        ratings = (tag_columns.ratings(batch, rows, tag) for tag in ("whiteelo", "blackelo"))
        sampled = self._sampler.sample(
            cells_of(tag_columns.speeds(batch, rows), *ratings),
            lambda: game_ids(batch, rows),
            lambda: np.column_stack(
                [self._player_hash(batch, rows, t) for t in ("white", "black")]
            ),
        )
        outcomes[rows[~sampled.is_sampled]] = NOT_SAMPLED
        return Choices(outcomes, rows, sampled)


def tally_of(outcomes: Integers, cells: Integers) -> Tally:
    counts = np.bincount(outcomes, minlength=TOO_LARGE + 1).tolist()
    return Tally(
        seen=len(outcomes),
        selected=counts[SELECTED],
        filtered={reason: n for reason, n in zip(OUTCOMES, counts, strict=False) if n},
        rejected={Reason.OVER_LIMIT.value: counts[TOO_LARGE]} if counts[TOO_LARGE] else {},
        population=population_of(cells),
    )


_Test = Callable[[Batch, Integers], Mask]


def _within(value: Any, low: Any, high: Any) -> bool:
    return value is not None and (low is None or low <= value) and (high is None or value <= high)


def _variant(variant: str | None, fen: str | None) -> str | None:
    try:
        return read_start(variant, known(fen)).variant
    except UnreadableGameError:
        return None


def _tests(filters: Filters) -> Iterator[tuple[str, _Test]]:
    yield from _tag_tests(filters)
    yield from _text_tests(filters)


def _tag_tests(filters: Filters) -> Iterator[tuple[str, _Test]]:
    def where(meaning: Callable[..., bool], *names: str) -> _Test:
        reading = TagReading(meaning)
        return lambda batch, rows: reading(batch, rows, *names)

    if filters.speeds:
        wanted = list(map(SPEEDS.index, filters.speeds))
        yield "speed", lambda *games: np.isin(tag_columns.speeds(*games), wanted)
    if (ratings := (filters.min_rating, filters.max_rating)) != (None, None):
        for name in ("whiteelo", "blackelo"):
            yield "rating", where(lambda v: _within(parse_rating(v), *ratings), name)
    if (days := (filters.since, filters.until)) != (None, None):
        yield "date", lambda *games: _is_between(tag_columns.dates(*games), *days)
    if players := {name_key(player.strip()) for player in filters.players}:
        named = TagReading(lambda name: name_key(name or "") in players)
        yield "player", lambda *games: named(*games, "white") | named(*games, "black")
    if filters.rated is not None:
        yield "rated", lambda *games: tag_columns.rated(*games) == filters.rated
    if filters.variants:
        yield "variant", where(lambda *v: _variant(*v) in filters.variants, "variant", "fen")
    if endings := {termination.strip().lower() for termination in filters.terminations}:
        yield "termination", where(lambda v: _has_ending((v or "").lower(), endings), "termination")
    if filters.bots is not None:
        yield "bots", lambda *games: tag_columns.has_bot(*games) == filters.bots


def _is_between(played: Iterable[DatePlayed], first: Any, last: Any) -> Mask:
    return np.array([_within(each.date, first, last) for each in played], bool)


def _has_ending(termination: str, endings: set[str]) -> bool:
    return termination in endings or termination_kind(termination) in endings


def _text_tests(filters: Filters) -> Iterator[tuple[str, _Test]]:
    if filters.has_evals is not None:
        reason = "no_evals" if filters.has_evals else "has_evals"
        yield reason, lambda *games: _has_evals(*games) == filters.has_evals
    if (lengths := (filters.min_plies, filters.max_plies)) != (None, None):
        yield "length", lambda batch, rows: _has_length(batch, rows, *lengths)
    if filters.berserk is not None:
        yield "berserk", lambda *games: tag_columns.berserk(*games) == filters.berserk


def _has_evals(batch: Batch, rows: Integers) -> Mask:
    data, starts, ends = batch.movetexts(rows)
    # No move or clock has a `v` in it, and one byte is far quicker to look for than a word.
    letters = map(data.find, itertools.repeat(b"v"), starts, ends)
    found = np.fromiter(letters, np.int64, len(rows)) >= 0
    for at in np.flatnonzero(found).tolist():
        found[at] = bool(_EVAL.search(data, starts[at], ends[at]))
    return found


def _has_length(batch: Batch, rows: Integers, least: int | None, most: int | None) -> Mask:
    """A game whose moves cannot be counted passes, so that it is rejected by name."""
    counts = (count_plies(text[read_tags(text).end :]) for text in batch.texts(rows))
    return np.array([count is None or _within(count, least, most) for count in counts], bool)
