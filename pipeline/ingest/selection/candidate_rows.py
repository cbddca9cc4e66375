"""From a batch of games to the rows of the selected ones, and a tally of all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from plymill.pipeline.ingest.games import tag_columns
from plymill.pipeline.ingest.games.batches import GameBatch, TagReading
from plymill.pipeline.ingest.games.game_ids import game_ids
from plymill.pipeline.ingest.selection.filters import (
    NOT_SAMPLED,
    SELECTED,
    TOO_LARGE,
    GameFilter,
    tally_of,
)
from plymill.pipeline.ingest.selection.hash_sampler import Sampled, Sampler, strata_of
from plymill.pipeline.ingest.selection.pool_strata import pools_in_batch
from plymill.pipeline.pgn.game import TOO_LARGE_DETAIL
from plymill.pipeline.pgn.game_ids import text_id
from plymill.pipeline.pgn.game_rows import hash64
from plymill.pipeline.pgn.lines import Integers
from plymill.pipeline.pgn.rejects import Reason, reject_rows
from plymill.pipeline.pgn.sites import site_id
from plymill.pipeline.pgn.tags import DatePlayed, parse_date, read_tags
from plymill.pipeline.upgrade.former_ids import MISREAD_TAGS, former_identities
from plymill.schemas.records import Tally
from plymill.schemas.selection import Selection
from plymill.schemas.tables import CANDIDATES, REJECTS, conform, with_columns

EXCERPT_CHARACTERS = 4096  # of a game that is too large to keep
_NO_CANDIDATES, _NO_REJECTS = CANDIDATES.empty_table(), REJECTS.empty_table()
_NO_PLAYERS = pa.table({"player": pa.array([], pa.uint64())})
_utc_date = TagReading(lambda value: parse_date(value, None), object)


@dataclass(frozen=True)
class ScannedGames:
    candidates: pa.Table
    rejects: pa.Table
    tally: Tally
    players: pa.Table  # if the cutoffs ask for them: a hash for each side of each game


def merged(scans: Sequence[ScannedGames]) -> ScannedGames:
    return ScannedGames(
        pa.concat_tables(
            [scan.candidates for scan in scans if scan.candidates] or [_NO_CANDIDATES]
        ),
        pa.concat_tables([scan.rejects for scan in scans] or [_NO_REJECTS]),
        sum((scan.tally for scan in scans), Tally()),
        pa.concat_tables([scan.players for scan in scans] or [_NO_PLAYERS]),
    )


@dataclass(frozen=True)
class Choices:
    """What the filters and the sample made of a batch."""

    outcomes: Integers  # of each game, as `filters.py` numbers them
    passed: Integers  # the rows that passed the filters
    sampled: Sampled  # an entry for each of those


class Selector:
    """Applies a selection to a dump's batches. `judge` decides, and `take` then makes the rows."""

    def __init__(self, dump: str, dump_id: str, selection: Selection) -> None:
        self._dump, self._dump_id, self._encoding = dump, dump_id, selection.encoding
        self.sampler = Sampler(selection)
        self._filter = GameFilter(selection.filters)
        self._player_hash = TagReading(self.sampler.player_hash, np.uint64)

    def judge(self, batch: GameBatch) -> Choices:
        outcomes = self._filter.outcomes(batch)
        rows = np.flatnonzero(outcomes == SELECTED)

        def player_hashes() -> npt.NDArray[np.uint64]:
            return np.column_stack([self._hashes(batch, rows, tag) for tag in ("white", "black")])

        ratings = (tag_columns.ratings(batch, rows, tag) for tag in ("whiteelo", "blackelo"))
        strata = strata_of(tag_columns.speeds(batch, rows), *ratings)
        strata = self.sampler.with_pools(strata, lambda: pools_in_batch(batch, rows))
        sampled = self.sampler.sample(strata, lambda: game_ids(batch, rows), player_hashes)
        outcomes[rows[~sampled.is_sampled]] = NOT_SAMPLED
        return Choices(outcomes, rows, sampled)

    def take(self, batch: GameBatch, choices: Choices, offsets: Integers) -> ScannedGames:
        """Make the rows of the batch's first games, whose places in the dump are given by
        `offsets`.
        """
        outcomes = choices.outcomes[: len(offsets)]
        passed = choices.passed[choices.passed < len(offsets)]
        sampled = choices.sampled.before(len(passed))
        candidates = _NO_CANDIDATES
        if len(rows := passed[sampled.is_wanted]):
            ids = [game_id.decode() for game_id in game_ids(batch, rows)]
            candidates = self._rows(batch, rows, offsets, ids, batch.texts(rows))
            candidates = with_columns(candidates, self.sampler.columns(sampled))
        return ScannedGames(
            candidates,
            self._too_large(batch, np.flatnonzero(outcomes == TOO_LARGE), offsets),
            tally_of(outcomes, sampled.strata),
            self.sampler.players(sampled),
        )

    def _hashes(self, batch: GameBatch, rows: Integers, color: str) -> npt.NDArray[np.uint64]:
        hashes = self._player_hash(batch, rows, color)
        people = np.flatnonzero(tag_columns.is_more_than_a_word(batch, rows, color))
        if len(people):
            sides = tag_columns.players(batch, rows[people], color)
            hashes[people] = np.array([self.sampler.id_hash(*side) for side in sides], np.uint64)
        return hashes

    def _too_large(self, batch: GameBatch, rows: Integers, offsets: Integers) -> pa.Table:
        if not len(rows):
            return _NO_REJECTS
        games = batch.texts(rows)
        texts = [game[:EXCERPT_CHARACTERS] for game in games]
        ids = [
            site_id(read_tags(text).values) or text_id(game.encode())
            for text, game in zip(texts, games, strict=True)
        ]
        table = self._rows(batch, rows, offsets, ids, texts)
        return reject_rows(table, Reason.OVER_LIMIT, [TOO_LARGE_DETAIL] * len(rows))

    def _rows(
        self, batch: GameBatch, rows: Integers, offsets: Integers, ids: list[str], texts: list[str]
    ) -> pa.Table:
        played = tag_columns.dates(batch, rows)
        former_ids, former_dates = self._former(batch, rows, played, texts)
        values = {
            "game_id": ids,
            "month": [when.month for when in played],
            "date": [when.date for when in played],
            "byte_offset": offsets[rows],
            "text_hash": [hash64(text.encode()) for text in texts],
            "former_id": former_ids,
            "former_date": former_dates,
            "text": texts,
        }
        rows_so_far = pa.table(values, schema=pa.schema(map(CANDIDATES.field, values)))
        return conform(rows_so_far, CANDIDATES, dump=self._dump, dump_id=self._dump_id)

    def _former(
        self, batch: GameBatch, rows: Integers, played: npt.NDArray[Any], texts: list[str]
    ) -> tuple[list[str | None], list[object]]:
        """The id and date that a lake may have a game under, where those can be different."""
        utc = _utc_date(batch, rows, "utcdate")
        may_differ = (utc != played) & (utc != DatePlayed())
        for name, pattern in MISREAD_TAGS:
            may_differ |= tag_columns.matches(batch, rows, name, pattern)
        if self._encoding:
            may_differ |= [not text.isascii() for text in texts]
        if former_texts := batch.former_texts(rows):
            may_differ[:], texts = True, former_texts
        ids: list[str | None] = [None] * len(rows)
        dates: list[object] = [None] * len(rows)
        places = np.flatnonzero(may_differ).tolist()
        found = former_identities([texts[at] for at in places], self._encoding)
        for at, (game_id, when) in zip(places, found, strict=True):
            ids[at], dates[at] = game_id, when.date
        return ids, dates
