"""Turning a stream of text into selected games and a tally of all the others."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from plymill.base.textfile import decode_game
from plymill.pipeline.ingest.dump_errors import CutShortError, DamageError
from plymill.pipeline.ingest.games.batches import SplitGames, TextBatch, find_tidy_games
from plymill.pipeline.ingest.selection.candidate_rows import (
    EXCERPT_CHARACTERS,
    ScannedGames,
    Selector,
    merged,
)
from plymill.pipeline.ingest.selection.filters import SELECTED
from plymill.pipeline.pgn import limits
from plymill.pipeline.pgn.movetext import looks_cut
from plymill.pipeline.pgn.split import Span, last_sure_boundary, split_games
from plymill.pipeline.pgn.tags import read_tags
from plymill.schemas.selection import Cutoffs, Selection

_BATCH_BYTES = 4 * limits.MIB
_CUT_TAG = re.compile(rb"\[\w*+ ?\Z")


class Scanner:
    """Finds the same games however the text is cut into calls of `feed`."""

    def __init__(
        self, dump: str, dump_id: str, selection: Selection, offset: int, limit: int | None = None
    ) -> None:
        self.offset = offset  # every game before it has been scanned
        self._selector = Selector(dump, dump_id, selection)
        self._limit = limit
        self._waiting: list[bytes] = []
        self._fed_bytes = 0
        self._found: list[ScannedGames] = []

    @property
    def at_limit(self) -> bool:
        return self._limit == 0

    @property
    def unscanned(self) -> bytes:
        return b"".join(self._waiting)

    def narrow(self, cutoffs: Cutoffs | None) -> None:
        self._selector.sampler.cutoffs = cutoffs

    def feed(self, data: bytes) -> None:
        self._waiting.append(data)
        self._fed_bytes += len(data)
        if self._fed_bytes >= _BATCH_BYTES:
            self.catch_up()

    def catch_up(self) -> None:
        """Scan every game that later text cannot change."""
        data, self._fed_bytes = self.unscanned, 0
        if boundary := last_sure_boundary(data):
            tidy, stretches = find_tidy_games(data, boundary)
            spans = itertools.chain.from_iterable(split_games(data, *span) for span in stretches)
            data = self._scan(data, boundary, _without_flood(spans), tidy)
        if len(data) > 2 * limits.MAX_GAME_BYTES and not self.at_limit:
            horizon = len(data) - limits.MAX_GAME_BYTES - EXCERPT_CHARACTERS
            games = _without_flood(split_games(data, 0, len(data)))
            if early := [game for game in games if game[0] < horizon]:
                data = self._scan(data, early[-1][0], early[:-1])
        self._waiting = [data]
        if len(data) > limits.MAX_STRETCH_BYTES and not self.at_limit:
            raise DamageError(
                f"has no end of a game in the {limits.MAX_STRETCH_BYTES // limits.MIB} MiB after"
                f" byte {self.offset:,}, so it is not PGN from there on. Remove that text."
            )

    def finish(self, *, cut: bool = False) -> None:
        """Scan the rest: no more text follows. `cut` means that the dump ended early."""
        self.catch_up()
        if self.at_limit:
            return
        data = self.unscanned
        games = _without_flood(split_games(data, 0, len(data)))
        end = len(data)
        if games and _is_cut(data, games[-1], known_cut=cut):
            end = games.pop()[0]
        elif cut_tag := _CUT_TAG.search(data, games[-1][1] if games else 0):
            end = cut_tag.start()
        self._waiting = [self._scan(data, end, games)]
        if end < len(data) and not cut and not self.at_limit:
            raise CutShortError(
                f"its last game, at byte {self.offset:,}, stops before its result",
                "; if that game is whole, end it with its result or `*`",
            )

    def take(self) -> ScannedGames:
        """What has been found since the last call."""
        found, self._found = self._found, []
        return merged(found)

    def _scan(
        self, data: bytes, end: int, spans: list[Span], tidy: TextBatch | None = None
    ) -> bytes:
        """Scan the games before `end`, or up to the limit, and return the text after them."""
        batches = [SplitGames(data, spans)] if spans else []
        judged = [(batch, self._selector.judge(batch)) for batch in (*batches, tidy) if batch]
        _refuse_flood(sum(len(batch.starts) for batch, _ in judged), end)
        if self._limit is not None and judged:
            selected_ends = [batch.ends[choices.outcomes == SELECTED] for batch, choices in judged]
            ends = np.sort(np.concatenate(selected_ends))
            if len(ends) >= self._limit:
                end = int(ends[self._limit - 1])
            self._limit = max(self._limit - len(ends), 0)
        scans = [
            self._selector.take(batch, choices, batch.starts[batch.starts < end] + self.offset)
            for batch, choices in judged
        ]
        found = merged(scans)
        if len(scans) > 1:
            found = replace(
                found,
                candidates=found.candidates.sort_by("byte_offset"),
                rejects=found.rejects.sort_by("byte_offset"),
            )
        self._found.append(found)
        self.offset += end
        return data[end:]


def _is_cut(data: bytes, last: Span, *, known_cut: bool) -> bool:
    text = decode_game(data[slice(*last)])
    tags = read_tags(text)
    if not known_cut and text[tags.end :].strip() and decode_game(data[last[1] :]).count("\n") > 1:
        return False  # the moves end in a blank line, which is unlikely after a cut
    return looks_cut(text[tags.end :], result_promised=known_cut or "result" in tags.values)


def _without_flood(games: Iterable[Span]) -> list[Span]:
    spans: list[Span] = []
    for span in games:
        spans.append(span)
        if len(spans) % limits.FLOOD_GAMES == 0:
            _refuse_flood(limits.FLOOD_GAMES, span[1] - spans[-limits.FLOOD_GAMES][0])
    return spans


def _refuse_flood(games: int, size: int) -> None:
    if games >= limits.FLOOD_GAMES and size < games * limits.FLOOD_MEAN_BYTES:
        raise DamageError(
            f"holds {games:,} games in {size:,} bytes, which is too little for real games."
            " Check that it is the right file."
        )
