"""The rows of a table as games, whether the table is Parquet or CSV."""

import itertools
import re
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from plymill.pipeline.ingest.formats.pgn_writer import STAND_IN_MOVETEXT, stand_in, tag_lines
from plymill.pipeline.ingest.formats.table_columns import Layout, as_text, tag_values
from plymill.pipeline.ingest.formats.table_moves import as_movetext, is_number
from plymill.pipeline.ingest.formats.table_results import result_of
from plymill.pipeline.ingest.games.batches import GameBatch, SplitGames
from plymill.pipeline.pgn.game_ids import TAGS_IN_AN_ID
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
_Tags = dict[str, str | None]


@dataclass(frozen=True)
class TableBatch:
    first_row: int
    stored_end: int  # how much of the stored file has been used
    games: GameBatch


# When it ends, it returns the number of rows in the whole table.
TableBatches = Generator[TableBatch, None, int]


def table_games(
    layout: Layout,
    columns: Mapping[str, pa.Array],
    row_count: int,
    read_moves: ReadMoves,
    *,
    is_csv: bool,
) -> GameBatch:
    """Make a batch of games from a table's `columns`, which have the names of `layout.tags`."""
    games = _TagColumns(layout, columns, row_count, read_moves, is_csv)
    return _WholeGames(games, row_count, is_csv) if layout.has_whole_games else games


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
        self._layout, self._columns, self._reader = layout, columns, read_moves
        self._latest: tuple[Integers, Sequence[Moves]] = np.zeros(0, np.int64), []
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
        return [
            _game_text(self._layout, moves, tags)
            for moves, tags in zip(
                self._read_moves(rows), _by_row(self._tags(rows), rows), strict=True
            )
        ]

    def former_texts(self, rows: Integers) -> list[str] | None:
        """Returns the games as the latest release that gave them other ids read them.

        Release 0.3 knew no other names for a tag, and took the moves and the result as written.
        Release 0.2 also took the names and the text of Parquet's columns as they are.
        """
        layout, present = self._layout, self._tags(rows)
        without_renamed = {tag: present[tag] for tag in present if tag not in layout.renamed}
        as_written = None if self._is_csv else self._tags_as_written(rows, without_renamed)
        cells, is_renamed = self._read_moves(rows), any(map(_is_in_an_id, layout.renamed))
        results = {tag: present[tag] for tag in layout.result_tags.values()}
        has_changed = [
            is_renamed or _was_misread(layout, moves, tags)
            for moves, tags in zip(cells, _by_row(results, rows), strict=True)
        ]
        if not (as_written or any(has_changed)):
            return None
        newer, older = (_by_row(tags, rows) for tags in (without_renamed, as_written or present))
        return [
            _former_text(layout, moves, newer_tags if changed else older_tags)
            for moves, changed, newer_tags, older_tags in zip(
                cells, has_changed, newer, older, strict=True
            )
        ]

    def movetexts(self, rows: Integers) -> tuple[bytes, list[int], list[int]]:
        moves = [
            STAND_IN_MOVETEXT.encode() if isinstance(each, BadRow) else as_movetext(each)
            for each in self._read_moves(rows)
        ]
        ends = list(itertools.accumulate(map(len, moves)))
        return b"".join(moves), [0, *ends][: len(ends)], ends

    def _read_moves(self, rows: Integers) -> Sequence[Moves]:
        """Returns the rows' cells. A scan asks for the same rows several times in a row."""
        if not np.array_equal(rows, self._latest[0]):
            self._latest = rows, self._reader(rows)
        return self._latest[1]

    def _tags(self, rows: Integers) -> dict[str, pa.Array]:
        return {
            tag: tag_values(tag.lower(), self._columns[tag].take(rows)) for tag in self._columns
        }

    def _tags_as_written(
        self, rows: Integers, present: Mapping[str, pa.Array]
    ) -> dict[str, pa.Array] | None:
        """Returns the columns under their own names, if that could give a game another id."""
        written, differs = {}, False
        for tag, values in present.items():
            name = self._layout.names[self._layout.tags[tag]].strip()
            written[name] = as_text(name.lower(), self._columns[tag].take(rows))
            if _is_in_an_id(tag):
                differs |= name.lower() != tag.lower() or not written[name].equals(values)
        return written if differs else None


def _is_in_an_id(tag: str) -> bool:
    return tag.lower() in (*TAGS_IN_AN_ID, "variant")


def _by_row(columns: Mapping[str, pa.Array], rows: Integers) -> Iterator[_Tags]:
    for _, *values in zip(rows, *(column.to_pylist() for column in columns.values()), strict=True):
        yield dict(zip(columns, values, strict=True))


def _game_text(layout: Layout, moves: Moves, tags: _Tags) -> str:
    if isinstance(moves, bytes) and is_number(moves):
        moves = BadRow(f"its `{layout.names[layout.moves]}` is a number, not moves")
    if isinstance(moves, BadRow):
        return stand_in(moves.detail, tags | {"Record": moves.excerpt})
    if layout.has_whole_games and read_tags(text := moves.decode().strip()).end:
        return text
    result = _result(layout, tags)
    if result and result != parse_result(tags.get("Result")):
        tags = tags | {"Result": result}
    text = as_movetext(moves.strip()).decode().strip()
    # A line break ends a comment that starts with a semicolon.
    space = "\n" if ";" in text else " "
    return _joined(tags, text, space + ((result and tags["Result"]) or "*"))


def _former_text(layout: Layout, moves: Moves, tags: _Tags) -> str:
    if isinstance(moves, BadRow):
        return _game_text(layout, moves, tags)
    text = moves.decode().strip()
    if layout.has_whole_games and read_tags(text).end:
        return text
    return _joined(tags, text, f" {tags.get('Result') or '*'}")


def _was_misread(layout: Layout, moves: Moves, results: _Tags) -> bool:
    """Returns whether release 0.3 may have found other moves or another result in a row."""
    if isinstance(moves, BadRow):
        return False
    stated = results.get("Result")
    has_other_result = not parse_result(stated) and any(results.values()) and stated != "*"
    return has_other_result or as_movetext(moves) != moves


def _result(layout: Layout, tags: _Tags) -> str | None:
    cells = {key: tags[tag] for key, tag in layout.result_tags.items()}
    return result_of(cells, tags.get("White"), tags.get("Black"))


def _joined(tags: _Tags, movetext: str, ending: str) -> str:
    """Returns a game's PGN. The ending is added unless the moves end in a result."""
    last_word = movetext.rpartition(" ")[2]
    has_result = _ENDS_IN_RESULT.search(movetext[-3:]) or parse_result(last_word)
    return f"{tag_lines(tags)}\n{movetext}{'' if has_result else ending}"


class _WholeGames(SplitGames):
    """The games of a `pgn` column."""

    def __init__(self, table: _TagColumns, row_count: int, is_csv: bool) -> None:
        games = [text.encode() for text in table.texts(np.arange(row_count))]
        super().__init__(
            b"".join(games), itertools.pairwise([0, *np.cumsum(list(map(len, games)))])
        )
        self._table, self._is_csv = table, is_csv

    def former_texts(self, rows: Integers) -> list[str] | None:
        """Releases before 0.3 took a CSV file for PGN, and so kept its doubled quotes."""
        texts = self.texts(rows)
        former = self._table.former_texts(rows) or texts
        if self._is_csv:
            former = [
                text.replace('"', '""') if text == earlier else earlier
                for text, earlier in zip(texts, former, strict=True)
            ]
        return None if former == texts else former
