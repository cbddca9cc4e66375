"""The rows of a table as games, whether the table is Parquet or CSV."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from plymill.pipeline.ingest.formats.pgn_writer import STAND_IN_MOVETEXT, stand_in, tag_lines
from plymill.pipeline.ingest.formats.table_columns import Layout, as_text, tag_values
from plymill.pipeline.ingest.games.batches import GameBatch, SplitGames
from plymill.pipeline.ingest.games.game_ids import TAGS_IN_AN_ID
from plymill.pipeline.pgn.lines import Integers, Mask
from plymill.pipeline.pgn.tags import parse_result, read_tags

_ENDS_IN_RESULT = re.compile(r"(?:1-0|0-1|1/2|\*)\Z")


@dataclass(frozen=True)
class BadRow:
    """Why a row is not a game."""

    detail: str
    excerpt: str | None = None


Moves = bytes | BadRow
ReadMoves = Callable[[Integers], Sequence[Moves]]


@dataclass(frozen=True)
class TableBatch:
    first_row: int
    stored_end: int  # how much of the stored file has been used
    games: GameBatch


def table_games(
    layout: Layout,
    columns: Mapping[str, pa.Array],
    row_count: int,
    read_moves: ReadMoves,
    *,
    is_csv: bool,
) -> GameBatch:
    """`columns` are by the names of `layout.tags`."""
    games = _TagColumns(layout, columns, row_count, read_moves, is_csv)
    return (
        _WholeGames(games.texts(np.arange(row_count)), is_csv) if layout.has_whole_games else games
    )


class _TagColumns(GameBatch):
    """Filters and samples read the tags alone. The moves are read only where a game is wanted."""

    def __init__(
        self,
        layout: Layout,
        columns: Mapping[str, pa.Array],
        row_count: int,
        read_moves: ReadMoves,
        is_csv: bool,
    ) -> None:
        self._layout, self._columns, self._read_moves = layout, columns, read_moves
        self._row_count, self._is_csv = row_count, is_csv
        self._names = {name.lower(): name for name in columns}
        self._values: dict[str, pa.Array] = {}

    @property
    def too_large(self) -> Mask:
        return np.zeros(self._row_count, bool)  # the replay refuses those, once it has the moves

    def tag(self, name: str) -> pa.Array:
        if name not in self._names:
            return pa.nulls(self._row_count, pa.string())
        if name not in self._values:
            self._values[name] = tag_values(name, self._columns[self._names[name]])
        return self._values[name]

    def texts(self, rows: Integers) -> list[str]:
        if not len(rows):
            return []
        chosen = {name: column.take(rows) for name, column in self._columns.items()}
        return self._texts(rows, {name: tag_values(name.lower(), chosen[name]) for name in chosen})

    def former_texts(self, rows: Integers) -> list[str] | None:
        """An earlier release took the names and the text of Parquet's columns as they are."""
        if self._is_csv:
            return None
        former, differs = {}, False
        for tag, column in self._columns.items():
            name = self._layout.names[self._layout.tags[tag]].strip()
            former[name] = values = as_text(name.lower(), column.take(rows))
            if tag.lower() in TAGS_IN_AN_ID:
                present = tag_values(tag.lower(), column.take(rows))
                differs |= name.lower() != tag.lower() or not values.equals(present)
        return self._texts(rows, former) if differs else None

    def movetexts(self, rows: Integers) -> tuple[bytes, list[int], list[int]]:
        moves = [
            STAND_IN_MOVETEXT.encode() if isinstance(each, BadRow) else each
            for each in self._read_moves(rows)
        ]
        ends = list(itertools.accumulate(map(len, moves)))
        return b"".join(moves), [0, *ends][: len(ends)], ends

    def _texts(self, rows: Integers, tags: Mapping[str, pa.Array]) -> list[str]:
        columns = (values.to_pylist() for values in tags.values())
        has_whole_games = self._layout.has_whole_games
        return [
            _game_text(moves, dict(zip(tags, values, strict=True)), has_whole_games)
            for moves, *values in zip(self._read_moves(rows), *columns, strict=True)
        ]


def _game_text(moves: Moves, tags: dict[str, str | None], may_have_tags: bool) -> str:
    if isinstance(moves, BadRow):
        return stand_in(moves.detail, tags | {"Record": moves.excerpt})
    text = moves.decode().strip()
    if may_have_tags and read_tags(text).end:
        return text
    if not _ENDS_IN_RESULT.search(text[-3:]) and not parse_result(text.rpartition(" ")[2]):
        text = f"{text} {tags.get('Result') or '*'}"
    return f"{tag_lines(tags)}\n{text}"


class _WholeGames(SplitGames):
    """The games of a `pgn` column."""

    def __init__(self, texts: Sequence[str], is_csv: bool) -> None:
        games = [text.encode() for text in texts]
        super().__init__(
            b"".join(games), itertools.pairwise([0, *np.cumsum(list(map(len, games)))])
        )
        self._is_csv = is_csv

    def former_texts(self, rows: Integers) -> list[str] | None:
        """Earlier releases took a CSV file for PGN, and so kept its doubled quotes."""
        return [text.replace('"', '""') for text in self.texts(rows)] if self._is_csv else None
