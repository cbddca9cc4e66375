"""Reading CSV with a row for each game."""

import csv
import functools
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from plymill.base.textfile import decode_game
from plymill.pipeline.ingest.dump_errors import CutShortError, DamageError
from plymill.pipeline.ingest.formats.csv_header import PADDING, Header
from plymill.pipeline.ingest.formats.input_format import Chunk
from plymill.pipeline.ingest.formats.pgn_writer import EXCERPT_LENGTH
from plymill.pipeline.ingest.formats.table_checks import TableChecks
from plymill.pipeline.ingest.formats.table_columns import Layout, layout_of
from plymill.pipeline.ingest.formats.table_games import (
    BadRow,
    Moves,
    TableBatch,
    TableBatches,
    table_games,
)
from plymill.pipeline.pgn.limits import FLOOD_GAMES, MAX_STRETCH_BYTES, MIB
from plymill.pipeline.pgn.lines import Integers
from plymill.pipeline.pgn.tags import parse_result

_BATCH_ROWS, _BATCH_CHARACTERS = 16_384, 8 * MIB


def csv_batches(
    chunks: Iterable[Chunk], header: Header, first_row: int, dump_name: str
) -> TableBatches:
    """The rows from `first_row` on. Blank rows and repeated headers are not counted."""
    layout, lines = layout_of(header.names), _Lines(chunks)
    checks, rows = TableChecks(layout, dump_name), _rows(lines, header, layout)
    row_count = sum(1 for _ in itertools.islice(rows, first_row))
    for batch in _in_batches(rows, lines):
        columns = {
            tag: pa.array([row.cells[at] if row.cells else None for row in batch], pa.string())
            for tag, at in layout.tags.items()
        }
        read = functools.partial(_moves_of, batch)
        if not row_count:
            checks.require_moves(read, len(batch))
        checks.warn(columns)
        games = table_games(layout, columns, len(batch), read, is_csv=True)
        yield TableBatch(row_count, lines.stored_end, games)
        row_count += len(batch)
    if not row_count:
        raise DamageError("is a table with a header and no rows. Check that it arrived whole.")
    return row_count


class _Lines:
    """The lines of a file as text, with a limit on how many of them one row may take."""

    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self._chunks = chunks
        self.stored_end = 0
        self.number = 0  # of the latest line, from 1
        self.characters = 0
        self.at_end = False  # the latest line is the last, and has no line break
        self.start_row()

    def start_row(self) -> None:
        self.first_of_row, self._row_start = self.number + 1, self.characters

    def __iter__(self) -> Iterator[str]:
        rest = b""
        for chunk in self._chunks:
            self.stored_end, data = chunk.stored_end, rest + chunk.data
            # A carriage return at the very end may be the first half of a line break.
            end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
            rest = data[end:]
            for line in io.StringIO(decode_game(data[:end])):
                yield self._counted(line)
            self._check_row_length(len(rest))
        last = decode_game(rest).rstrip("\x1a")
        self.at_end = not last.endswith("\n")
        yield self._counted(last)

    def _counted(self, line: str) -> str:
        self.number += 1
        self.characters += len(line)
        self._check_row_length(0)
        return line.removeprefix("\ufeff")

    def _check_row_length(self, unread: int) -> None:
        if self.characters - self._row_start + unread > MAX_STRETCH_BYTES:
            raise DamageError(
                f"has a row of over {MAX_STRETCH_BYTES // MIB} MiB at line {self.first_of_row:,}. "
                "Look there for a quote that is not closed."
            )


@dataclass(frozen=True)
class _Row:
    cells: Sequence[str]  # none if they do not fit the header
    moves: Moves


def _rows(lines: _Lines, header: Header, layout: Layout) -> Iterator[_Row]:
    bad_in_a_row, previous_moves = 0, ""
    for cells in _cells(lines, header):
        is_blank = not "".join(cells).strip(PADDING)
        if is_blank or [cell.strip(PADDING) for cell in cells] == header.names:
            continue
        row = _row(cells, header, layout, lines.first_of_row)
        moves = row.cells[layout.moves] if row.cells else ""
        if lines.at_end and _is_cut(cells, layout, previous_moves):
            raise CutShortError(
                f"its last row, at line {lines.first_of_row:,}, stops early",
                "; if that row is whole, end it with a line break",
            )
        bad_in_a_row = bad_in_a_row + 1 if isinstance(row.moves, BadRow) else 0
        if bad_in_a_row > FLOOD_GAMES:
            raise DamageError(f"has over {FLOOD_GAMES:,} consecutive rows that are not games.")
        previous_moves = moves
        yield row


def _cells(lines: _Lines, header: Header) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_STRETCH_BYTES))
    below_header = itertools.islice(lines, header.line + 1, None)
    reader = csv.reader(
        below_header, delimiter=header.separator, skipinitialspace=True, strict=True
    )
    lines.first_of_row = header.line + 2
    try:
        for cells in reader:
            yield cells
            lines.start_row()
    except csv.Error as error:
        if "end of data" in str(error):
            sign = f"a quote in the row at line {lines.first_of_row:,} is never closed"
            raise CutShortError(sign) from None
        raise DamageError(
            f"has a misplaced quote in the row at line {lines.first_of_row:,} ({error}). The games "
            "before it are kept. Inside a quoted value, write each quote twice."
        ) from None


def _row(cells: list[str], header: Header, layout: Layout, line: int) -> _Row:
    width = len(header.names)
    named = max(at for at, name in enumerate(header.names) if name) + 1
    if len(cells) < named or "".join(cells[width:]).strip(PADDING):
        detail = f"the header has {width:,} columns, but line {line:,} has {len(cells):,}"
        return _Row((), BadRow(detail, header.separator.join(cells)[:EXCERPT_LENGTH]))
    if not (moves := cells[layout.moves].strip(PADDING)):
        return _Row(cells, BadRow(f"line {line:,} has nothing in `{header.names[layout.moves]}`"))
    return _Row(cells, moves.encode())


def _is_cut(cells: list[str], layout: Layout, previous_moves: str) -> bool:
    """Say whether a last line without a line break was cut off.

    Moves that were cut would pass for a shorter game.
    """
    if len(cells) < len(layout.names):
        return True
    is_last_column = layout.moves == len(cells) - 1
    return is_last_column and _has_result(previous_moves) and not _has_result(cells[-1])


def _has_result(moves: str) -> bool:
    last_word = moves.rstrip(PADDING).rpartition(" ")[2]
    return last_word == "*" or parse_result(last_word) is not None


def _in_batches(rows: Iterator[_Row], lines: _Lines) -> Iterator[list[_Row]]:
    """The rows before any damage are yielded before it is raised."""
    batch, start = list[_Row](), 0
    try:
        for row in rows:
            batch.append(row)
            if len(batch) == _BATCH_ROWS or lines.characters - start > _BATCH_CHARACTERS:
                yield batch
                batch, start = [], lines.characters
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def _moves_of(batch: Sequence[_Row], rows: Integers) -> list[Moves]:
    return [batch[row].moves for row in rows.tolist()]
