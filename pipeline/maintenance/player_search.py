"""Finding whose games a name has in the lake, on every site."""

import heapq
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.progress_log import with_progress
from plymill.base.threads import in_threads
from plymill.pipeline.lake.deleted_names import NamedSide
from plymill.pipeline.lake.deletions import DECIDING_COLUMNS, deleted_players_in
from plymill.pipeline.lake.hidden_names import has_dump_named_after_player
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.players import lower_name
from plymill.schemas.records import Deletions, LakeFile
from plymill.schemas.summaries import DeletedPlayer

# The columns in which another player's game may have the name.
_FREE_TEXT = {"games": ["event", "termination", "opening", "tags"], "rejects": ["text"]}
_NEAREST_NAMES = 5
_LEAST_SIMILARITY = 0.6


class Appearance(NamedTuple):
    """One game or reject of a player."""

    file: LakeFile
    side: NamedSide
    game_id: str


@dataclass(frozen=True)
class _InFile:
    appearances: list[Appearance]
    mentions: int  # other games with one of the names in a tag
    has_named_dump: bool


class PlayerSearch:
    def __init__(self, lake: Lake, sought: Deletions, names: Sequence[str]) -> None:
        """Prepare to find the games that `sought` would delete, and other games that mention
        `names`.
        """
        self._lake, self._sought, self._names = lake, sought, names
        self._found: dict[LakeFile, _InFile] = {}
        self.mentions = 0
        self.files_of_named_dumps: list[LakeFile] = []  # with one of the names in `dump`

    def find(self, state: LakeState) -> list[Appearance]:
        files = [file for table in _FREE_TEXT for file in state.files_of(table) if self._names]
        unread = [file for file in files if file not in self._found]
        results = in_threads(self._in, with_progress(unread, "Searched", "files"))
        self._found |= dict(zip(unread, results, strict=True))
        self.mentions = sum(self._found[file].mentions for file in files)
        self.files_of_named_dumps = [file for file in files if self._found[file].has_named_dump]
        return [each for file in files for each in self._found[file].appearances]

    def _in(self, file: LakeFile) -> _InFile:
        texts = _FREE_TEXT[file.table]
        columns = list({*DECIDING_COLUMNS, *texts, "dump"}) if file.table == "games" else None
        rows = self._lake.read(file, columns)
        players = deleted_players_in(self._sought, rows)
        is_mentioned = self._has_a_name(rows.select(texts))
        is_mentioned[[player.row for player in players]] = False
        ids = rows["game_id"]
        return _InFile(
            [Appearance(file, side, ids[row].as_py()) for row, side in players],
            int(is_mentioned.sum()),
            has_dump_named_after_player(self._sought, rows),
        )

    def _has_a_name(self, texts: pa.Table) -> np.typing.NDArray[np.bool_]:
        """Whether each row has one of the names as a whole word."""
        names = "|".join(map(re.escape, self._names))
        word = rf"(?i)(^|[^\pL\pN_-])({names})($|[^\pL\pN_-])"
        found = np.zeros(len(texts), bool)
        for values in texts.columns:
            if pa.types.is_map(values.type):
                values = _joined_values(values)
            found |= pc.match_substring_regex(values, word).fill_null(False).to_numpy()
        return found


def players_of(appearances: Iterable[Appearance]) -> tuple[DeletedPlayer, ...]:
    """Count the games of each spelling on each site."""
    ids = defaultdict[tuple[str, str | None], set[str]](set)
    for each in appearances:
        ids[each.side.name, each.side.site].add(each.game_id)
    players = (DeletedPlayer(name, site, len(own)) for (name, site), own in ids.items())
    return tuple(sorted(players, key=lambda each: (lower_name(each.name), -each.games, each.name)))


def nearest_names(lake: Lake, name: str) -> list[str]:
    """Return the lake's names that are most like this one, the nearest first."""
    nearest: list[tuple[float, str]] = []
    for file in lake.state.files_of("games"):
        sides = lake.read(file, ["white", "black"]).columns
        names = {each for side in sides for each in side.unique().drop_null().to_pylist()}
        nearest = heapq.nsmallest(_NEAREST_NAMES, {*nearest, *_distances(name, names)})
    return [each for _, each in nearest]


def _distances(name: str, others: Collection[str]) -> Iterator[tuple[float, str]]:
    key = lower_name(name)
    matcher = SequenceMatcher(b=key)
    for other in others:
        matcher.set_seq1(other_key := lower_name(other))
        if key in other_key or (
            matcher.quick_ratio() >= _LEAST_SIMILARITY and matcher.ratio() >= _LEAST_SIMILARITY
        ):
            yield 1 - matcher.ratio(), other


def _joined_values(tags: pa.ChunkedArray) -> pa.ChunkedArray:
    maps = tags.combine_chunks()
    return pa.chunked_array(
        [pc.binary_join(pa.ListArray.from_arrays(maps.offsets, maps.items), "\n")]
    )
