"""Telling CSV from PGN, and finding its header and separator."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from plymill.base.textfile import decode_game
from plymill.pipeline.ingest.formats.table_columns import moves_column
from plymill.pipeline.ingest.formats.table_moves import are_counts

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 2**16
_HEAD_ROWS = 20  # a title or notes may stand above the header
PADDING = " \t\n\xa0\ufeff\x1a"
_NAMED_AS_A_TABLE = re.compile(r"\.[ct]sv(?:\.\w+)?\Z", re.IGNORECASE)
# CSV doubles the quotes of a tag, so only PGN has a line like this.
_PGN_TAG = re.compile(r'^[ \t\ufeff]*\[\w+ +"[^"\n]', re.MULTILINE)
_QUOTED_PGN = re.compile(r'"\s*\[\w+ ""')
_START_OF_PGN = re.compile(r"\s*(?:[\[{%]|\d+\.|[KQRBN]?[a-h][1-8]\b)")


@dataclass(frozen=True)
class Header:
    separator: str
    line: int  # from 0
    names: list[str]


def find_header(head: bytes, file_name: str) -> Header | None:
    """Find a table's header in a file's first bytes, or return None if it is no table.

    It may not be a table of games.
    """
    if not head.strip() or head.startswith(b'[Event "'):
        return None
    text = decode_game(head[:_HEAD_BYTES]).removeprefix("\ufeff")
    if _PGN_TAG.search(text):
        return None
    lines = text.split("\n")[:_HEAD_ROWS]
    is_surely_table = bool(_NAMED_AS_A_TABLE.search(file_name) or _QUOTED_PGN.search(text))
    candidates = [
        Header(separator, number, _names(line, separator))
        for number, line in enumerate(lines)
        for separator in _SEPARATORS
    ]
    candidates.sort(key=lambda header: -len(header.names))
    for header in candidates:
        if moves_column(header.names) is not None and (is_surely_table or len(header.names) > 1):
            return header
    for header in candidates:
        if len(header.names) > 1 and _is_unknown_table(text, header, is_surely_table):
            return header
    return None


def has_moves(head: bytes, file_name: str) -> bool:
    """Whether the text that begins like this is a table with a column of moves."""
    header = find_header(head, file_name)
    if header is None or (column := moves_column(header.names)) is None:
        return False
    below = decode_game(head[:_HEAD_BYTES]).split("\n", header.line + 1)[-1]
    rows = itertools.islice(_parsed(below, header.separator), _HEAD_ROWS)
    return not are_counts(row[column].encode() for row in rows if len(row) > column)


def _names(line: str, separator: str) -> list[str]:
    return [name.strip(PADDING) for row in _parsed(line, separator) for name in row]


def _parsed(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _is_unknown_table(text: str, header: Header, is_surely_table: bool) -> bool:
    """Moves without tags are PGN, even with commas in their comments or in a title."""
    if _START_OF_PGN.match(text):
        return False
    if is_surely_table:
        return True
    rest = text.split("\n", header.line)[-1]
    rows = list(itertools.islice(filter(None, _parsed(rest, header.separator)), _HEAD_ROWS))
    has_even_rows = len(rows) > 1 and all(len(row) == len(header.names) for row in rows[:3])
    return has_even_rows and not any(_START_OF_PGN.match(row[0]) for row in rows)
