"""The filter `--player` on a dump, where only a game's own tags say who played."""

from collections.abc import Sequence

import numpy as np

from plymill.pipeline.ingest.games import tag_columns
from plymill.pipeline.ingest.games.batches import GameBatch, TagReading
from plymill.pipeline.pgn.lines import Integers, Mask
from plymill.schemas.players import (
    FIDE,
    hashed_part,
    is_account,
    lower_name,
    name_id,
    written_id,
)


class NamedPlayers:
    def __init__(self, texts: Sequence[str]) -> None:
        """Each text is a name or a `player_id`."""
        names = [text.strip() for text in texts if not written_id(text)]
        self._accounts = set(map(lower_name, names))  # on any site
        self._ids = {each for each in (*map(written_id, texts), *map(name_id, names)) if each}
        self._has_fide_id = any(each.startswith(FIDE) for each in self._ids)
        words = self._accounts | set(map(hashed_part, self._ids))
        self._may_be_named = TagReading(
            lambda name: bool(name) and (lower_name(name) in words or name_id(name) in self._ids)
        )

    def play_in(self, batch: GameBatch, rows: Integers) -> Mask:
        """Whether each game has one of the players, with either colour."""
        return self._play_as("white", batch, rows) | self._play_as("black", batch, rows)

    def _play_as(self, color: str, batch: GameBatch, rows: Integers) -> Mask:
        found: Mask = self._may_be_named(batch, rows, color)
        if self._has_fide_id:
            found |= tag_columns.matches(batch, rows, f"{color}fideid", "[1-9]")
        if len(places := np.flatnonzero(found)):
            sides = tag_columns.players(batch, rows[places], color)
            found[places] = [self._is_named(name, player) for name, player in sides]
        return found

    def _is_named(self, name: str | None, player: str | None) -> bool:
        if player in self._ids:
            return True
        if player and is_account(player):
            return hashed_part(player) in self._accounts
        return name_id(name or "") in self._ids
