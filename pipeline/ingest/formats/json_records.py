"""Finding the records in a JSON file, one at a time.

A JSON parser builds an object for every item of a list before it returns the first, which for tiny
items takes 30 times the file's size. So this module only matches brackets, and each record is
parsed by itself.
"""

import re
from collections.abc import Generator, Iterator

from plymill.pipeline.ingest.dump_errors import CutShortError, DamageError
from plymill.pipeline.pgn.limits import MAX_JSON_VALUE_BYTES, MIB

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
EMPTY_LIST = b"[]"

# A game of Lichess's is 4 levels deep, and a list of Chess.com's months has games at level 2.
_MAX_RECORD_DEPTH = 16
_MAX_LIST_DEPTH = 4

_STRING = rb'"(?>[^"\\\r\n]++|\\.)*+"'
_UNQUOTED = rb'[^"\[\]{}]++'
_GAMES_KEY = rb'"games"\s*+:\s*+\['


def _bracketed(depth: int) -> bytes:
    """The pattern of an object or a list that has at most this many levels."""
    inner = b"|" + _bracketed(depth - 1) if depth > 1 else b""
    return rb"[\[{](?>%b|%b%b)*+[\]}]" % (_UNQUOTED, _STRING, inner)


_PART = b"%b|%b|%b" % (_UNQUOTED, _STRING, _bracketed(_MAX_RECORD_DEPTH))
_RECORD = re.compile(rb'%b|%b|[^"\[\]{},]++' % (_bracketed(_MAX_RECORD_DEPTH), _STRING))
_LIST_START = re.compile(rb"\[|\{(?>(?!%b)(?:%b))*+%b" % (_GAMES_KEY, _PART, _GAMES_KEY))
_REST_OF_OBJECT = re.compile(rb"(?>%b)*+\}" % _PART)
_NEXT_ITEM = re.compile(rb"[^\s,\x1a\xef\xbb\xbf]")  # joined files keep byte order marks
_LINE = re.compile(rb"\S[^\r\n]*+")
_LINE_END = re.compile(rb"[\r\n]")
# The first line is an object, or a broken one before the next. Otherwise values span lines.
_LINE_BY_LINE = re.compile(rb"(?=\{)[^\r\n]*(?:\}[ \t]*[\r\n]\s*(?:\{|\Z)|(?<!\[)[\r\n]+\{)")


class _UnbalancedError(Exception):
    def __init__(self, offset: int) -> None:
        self.offset = offset


def records_of(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Each item of the file's lists and `games` lists, and each other value. It may be malformed.

    A list without items is given as EMPTY_LIST, so that the caller can count those too.
    """
    for text, is_last in _texts(blocks):
        if not is_last and text.startswith(b"{") and b'"games"' not in text:
            yield text  # the usual line is one game, and matching its brackets is slow
            continue
        at = 0
        try:
            while item := _NEXT_ITEM.search(text, at):
                if item[0] in (b"[", b"{"):
                    at = yield from _records_at(text, item.start(), 0)
                else:
                    at = _end_of(_LINE, text, item.start())
                    yield text[item.start() : at]
        except _UnbalancedError as error:
            if is_last:
                raise CutShortError("its JSON stops in the middle of a value") from None
            yield text[error.offset :]


def _texts(blocks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    """The file's lines if each is a value, or else the whole file. True marks the last text."""
    held = bytearray()
    for block in blocks:
        _append(held, block)
        if _LINE_END.search(block.lstrip()):
            break
    by_line = bool(_LINE_BY_LINE.match(held))
    while True:
        if by_line and (end := max(held.rfind(b"\n"), held.rfind(b"\r")) + 1):
            yield from ((line[0], False) for line in _LINE.finditer(held, 0, end))
            held = held[end:]
        if (more := next(blocks, None)) is None:
            break
        _append(held, more)
    yield bytes(held), True


def _append(held: bytearray, more: bytes) -> None:
    held += more
    if len(held) > MAX_JSON_VALUE_BYTES:
        raise DamageError(
            f"has a JSON value of over {MAX_JSON_VALUE_BYTES // MIB} MiB. Write one game on "
            "each line."
        )


def _records_at(text: bytes, at: int, depth: int) -> Generator[bytes, None, int]:
    """The records in the value that starts there. Returns where it ends."""
    opening = _LIST_START.match(text, at) if depth < _MAX_LIST_DEPTH else None
    if not opening:
        end = _end_of(_RECORD, text, at)
        yield text[at:end]
        return end
    end = opening.end()
    while (item := _NEXT_ITEM.search(text, end)) and item[0] != b"]":
        end = yield from _records_at(text, item.start(), depth + 1)
    if not item:
        raise _UnbalancedError(at)
    if end == opening.end():
        yield EMPTY_LIST
    is_in_object = text.startswith(b"{", at)
    return _end_of(_REST_OF_OBJECT, text, item.end()) if is_in_object else item.end()


def _end_of(pattern: re.Pattern[bytes], text: bytes, at: int) -> int:
    if not (found := pattern.match(text, at)):
        raise _UnbalancedError(at)
    return found.end()
