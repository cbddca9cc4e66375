"""An opening book: the bundled one, a Polyglot file, or opening lines in TSV files."""

import csv
import functools
import io
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

import chess
import chess.polyglot
import numpy as np
import xxhash

from plymill.base.errors import UsageError
from plymill.base.textfile import decode_text
from plymill.pipeline.grading.book.polyglot import (
    ENTRY,
    BookMove,
    book_move,
    decode_move,
    encode_book,
)

MAX_BOOK_BYTES = 512 * 2**20  # 33 million moves, held in memory
MAX_TSV_BYTES = 16 * 2**20  # Lichess's five files take 0.4 MB together

_HEADER_WITHIN = 4096  # bytes from the start of a table
_HEADER = re.compile(r'(?im)(?:^|(?P<before>[\t,;]))[ "]*pgn[ "]*(?:$|(?P<after>[\t,;]))')
_MOVE_NUMBER = re.compile(r"\d+\.+")


@dataclass
class Position:
    """A position reached by book moves, with those that lead on, by their UCI."""

    board: chess.Board
    moves: dict[str, "Position | None"] = field(default_factory=dict)  # None until first played


class Book:
    """Pairs of a position and a move. Positions are looked up once and remembered."""

    def __init__(self, polyglot: bytes) -> None:
        entries = np.frombuffer(polyglot, ENTRY)
        entries = entries[entries["weight"] > 0]  # the format's mark of a deleted move
        self._keys = entries["key"].astype(np.uint64)
        self._moves = entries["move"].astype(np.uint16)
        self._positions: dict[int, Position] = {}
        self.digest = xxhash.xxh3_64_hexdigest(polyglot)
        self.start = self._position(chess.Board())

    def follow(self, position: Position, uci: str) -> Position | None:
        """The position after a move, or None if the move leaves the book."""
        if uci not in position.moves:
            return None
        if position.moves[uci] is None:
            board = position.board.copy(stack=False)
            board.push(chess.Move.from_uci(uci))
            position.moves[uci] = self._position(board)
        return position.moves[uci]

    def _position(self, board: chess.Board) -> Position:
        key = chess.polyglot.zobrist_hash(board)
        if key not in self._positions:
            first = self._keys.searchsorted(np.uint64(key), "left")
            last = self._keys.searchsorted(np.uint64(key), "right")
            moves = (decode_move(board, code) for code in self._moves[first:last].tolist())
            self._positions[key] = Position(board, {move.uci(): None for move in moves if move})
        return self._positions[key]


@functools.cache
def bundled_book() -> Book:
    return Book((resources.files("plymill.pipeline.grading.book") / "bundled.bin").read_bytes())


def read_book(location: str | os.PathLike[str]) -> Book:
    """A Polyglot file, a TSV file with a `pgn` column, or a folder of such TSV files."""
    path = Path(location)
    try:
        if path.is_dir():
            lines = sum(
                (_opening_lines(read_content(file), file) for file in tables_in(path)), Counter()
            )
            book = Book(encode_book(lines))
        else:
            content = read_content(path)
            is_polyglot = _is_polyglot(content)
            book = Book(content if is_polyglot else encode_book(_opening_lines(content, path)))
    except OSError as error:
        raise UsageError(f"Cannot read the book {error.filename}: {error.strerror}.") from error
    if not book.start.moves:
        raise UsageError(
            f"The book {path} has no move from the starting position. "
            "Give --book a Polyglot file, a TSV file of opening lines, or a folder of those."
        )
    return book


def tables_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() == ".tsv")


def read_content(file: Path) -> bytes:
    if file.stat().st_size > MAX_BOOK_BYTES:
        raise UsageError(f"The book {file} is over {MAX_BOOK_BYTES >> 20} MB. Use a smaller one.")
    with file.open("rb") as stream:
        return stream.read(MAX_BOOK_BYTES)


def _is_polyglot(content: bytes) -> bool:
    if len(content) % ENTRY.itemsize or _HEADER.search(decode_text(content[:_HEADER_WITHIN])):
        return False
    keys = np.frombuffer(content, ENTRY)["key"]
    return bool(np.all(keys[:-1] <= keys[1:]))


def _opening_lines(content: bytes, file: Path) -> Counter[BookMove]:
    """Every move of every line, counted by the lines that play it."""
    return Counter(move for _, _, moves in played_lines(content, file) for move in moves)


def played_lines(
    content: bytes, file: Path
) -> Iterator[tuple[dict[str, str], chess.Board, list[BookMove]]]:
    """Each row of a table of openings, with the position that its line reaches, and its moves."""
    known: dict[tuple[str, ...], tuple[chess.Board, BookMove]] = {}  # lines share their beginnings
    for number, row in _rows(content, file):
        line, board, moves = tuple(_MOVE_NUMBER.sub(" ", row["pgn"]).split()), chess.Board(), []
        for ply, san in enumerate(line, start=1):
            if line[:ply] not in known:
                try:
                    known[line[:ply]] = _played(board, san)
                except ValueError as error:
                    raise UsageError(f"Correct line {number} of {file}: {error}.") from error
            board, move = known[line[:ply]]
            moves.append(move)
        yield row, board, moves


def _rows(content: bytes, file: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield a table's rows with their line numbers.

    A spreadsheet may have added a title or changed the separator.
    """
    text = decode_text(content[:MAX_TSV_BYTES])
    header = _HEADER.search(text[:_HEADER_WITHIN])
    if not header:
        raise UsageError(
            f"{file} is neither a whole Polyglot book nor a TSV file with a `pgn` column. "
            "Give one of those to --book, or the TSV to --openings."
        )
    if len(content) > MAX_TSV_BYTES:
        raise UsageError(f"{file} is over {MAX_TSV_BYTES >> 20} MB. Use a Polyglot book instead.")
    separator = header["before"] or header["after"] or "\t"
    start = text.rfind("\n", 0, header.start()) + 1
    rows = csv.reader(io.StringIO(text[start:]), delimiter=separator)
    title_lines = text.count("\n", 0, start)
    try:
        names = [name.strip(' "').lower() for name in next(rows)]
        for row in rows:
            if "".join(row).strip():
                yield (
                    title_lines + rows.line_num,
                    dict(zip(names, row, strict=False), pgn=row[names.index("pgn")]),
                )
    except (IndexError, ValueError, csv.Error) as error:
        number = title_lines + rows.line_num
        raise UsageError(f"Correct line {number} of {file}: it has no `pgn` value.") from error


def _played(board: chess.Board, san: str) -> tuple[chess.Board, BookMove]:
    move = board.parse_san(san)
    if not move:
        raise ValueError(f"{san!r} is a null move")
    after = board.copy(stack=False)
    after.push(move)
    return after, book_move(board, move)
