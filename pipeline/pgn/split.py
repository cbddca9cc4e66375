"""Finding where games begin and end, on bytes, without reading their moves.

A *sure* boundary is a result, one blank line and an `Event` tag. It ends a game whatever came
before, even an open comment, so any byte range of a dump can find one without context. The text
between sure boundaries is split by following its tags, comments and variations.
"""

import re
from collections.abc import Iterator

from plymill.pipeline.pgn.limits import MAX_GAME_BYTES

Span = tuple[int, int]

_EVENT_LINE = b'\n[Event "'
_RESULTS = (b"1-0", b"0-1", b"1/2-1/2", b"*")
_SURE_ENDINGS = tuple(result + gap for result in _RESULTS for gap in (b"\n\n", b"\r\n\r\n"))

# White space includes what editors leave behind: byte order marks, no-break spaces, Ctrl-Z, NUL.
_BLANK = rb"(?:[\s\x00\x1a\xa0]++|\xef\xbb\xbf|\xc2\xa0)"
_CLOSED_COMMENT = rb"\{[^{}]{0,%d}+\}" % MAX_GAME_BYTES
_GAP = re.compile(rb"(?>%b|[%%;][^\r\n]*+|%b)*+" % (_BLANK, _CLOSED_COMMENT))
_TAG_OPENING = rb'\[[ \t]*+([A-Za-z][\w+#=:-]*+)(?>[ \t]|\xc2?\xa0)*+"'
_TAG = re.compile(
    _TAG_OPENING + rb'(?:(?>[^"\\\r\n]++|\\[^\r\n])*+"|[^\r\n]*?")[ \t]*+\]'
    rb"|\[[ \t]*+([A-Za-z]\w*+)[^\r\n]*+"  # malformed: kept, so that the reader rejects it
)
_MOVE = rb"(?:[A-Z]|\xe2\x99[\x94-\x9f])?[a-h]?[1-8]?[-x]?[a-h][1-8]"
_NUMBERED_MOVE = rb"(?<!\d)\d{1,4}(?:\.[. ]*+| )\s*+" + _MOVE
_GAME_START = re.compile(
    _TAG_OPENING + rb"|\[(?i:Event|Site|Date|Round|White|Black|Result|FEN|SetUp|Variant) "
    rb"|%b|%b(?![^\s!?+#{(])" % (_NUMBERED_MOVE, _MOVE)
)
_HOLDS_MOVES = re.compile(_NUMBERED_MOVE.replace(b"| )", b")"))
_LATER_MOVE = re.compile(rb"(?!1\b)\d{1,4}\.[. ]*+\s*+(?:%b|O-O)" % _MOVE)
# No line starts a game or a comment without one of these.
_SIGN_OF_A_GAME = re.compile(rb"\[[ \t]*+[A-Za-z]|\{|[a-h][1-8]")
_PROSE = re.compile(rb"(?>[^\r\n\[]++|(?!%b)\[)*+" % _TAG_OPENING)
_BLANK_LINE = rb"(?:\r\n?+|\n)[ \t]*+[\r\n]"
_PARAGRAPH_BREAK = re.compile(_BLANK_LINE + rb"|\{")

_DASH = rb"(?:-|\xe2\x80[\x90-\x94]|[\x96\x97])"
_RESULT = (
    rb"\*|(?<![\w$/-])"
    rb"(?:1%b0|0%b1|1/2(?:%b1/2)?|\xc2?\xbd%b\xc2?\xbd|0[.,]5%b0[.,]5)(?![\w/-])"
) % ((_DASH,) * 5)
_FIRST_MOVE = rb"[\r\n][ \t]*+1\.[ \t]*+" + _MOVE
_MARK = (
    rb"(?P<result>%b)|(?P<tag>%b)|(?P<first_move>%b)|(?P<comment>\{)|(?P<open>\(++)|(?P<close>\)++)"
)
# Passes over moves and closed comments, up to the next thing that can affect where the game ends.
_NEXT_MARK = re.compile(
    rb"(?>[^{;\[()*01\r\n\xc2\xbd]++|%b|(?:;|[\r\n]%%)[^\r\n]*+|(?!%b|%b|%b)[^{()])*+(?:%b)?"
    % (
        _CLOSED_COMMENT,
        _RESULT,
        _TAG_OPENING,
        _FIRST_MOVE,
        _MARK % (_RESULT, _TAG_OPENING, _FIRST_MOVE),
    )
)
_BRACE = re.compile(rb"\{++|\}")
_GAME_IN_COMMENT = re.compile(
    rb"(?:[\r\n]|%b)(?>[ \t]|\xef\xbb\xbf)*+(?=%b)|(?:%b)\s*?(?=%b)"
    % (_RESULT, _TAG_OPENING, _RESULT, _FIRST_MOVE)
)
_REST_OF_LINE = re.compile(rb"(?>[^\r\n\[{]++|%b|(?!%b)[\[{])*+" % (_CLOSED_COMMENT, _TAG_OPENING))
_PADDING = b" \t\r\n\x00\x1a"


def first_sure_boundary(data: bytes, start: int = 0, end: int | None = None) -> int | None:
    while (start := data.find(_EVENT_LINE, start, end) + 1) > 0:
        if data.endswith(_SURE_ENDINGS, 0, start):
            return start
    return None


def last_sure_boundary(data: bytes) -> int | None:
    end = len(data)
    while (end := data.rfind(_EVENT_LINE, 0, end) + 1) > 0:
        if data.endswith(_SURE_ENDINGS, 0, end):
            return end
    return None


def split_games(data: bytes, start: int, end: int) -> Iterator[Span]:
    """The games of `data[start:end]`, which starts between games.

    No decision looks further ahead than MAX_GAME_BYTES.
    """
    while start < end:
        stop = first_sure_boundary(data, start, end) or end
        while (start := _next_game(data, start, stop)) < stop:
            after_tags = _end_of_tags(data, start, stop)
            finish = _end_of_moves(data, after_tags, stop, tagged=after_tags > start)
            yield start, _without_padding(data, start, finish)
            start = finish


def _skip(pattern: re.Pattern[bytes], data: bytes, at: int, end: int) -> int:
    found = pattern.match(data, at, end)
    return found.end() if found else at


def _without_padding(data: bytes, start: int, end: int) -> int:
    text = data[start:end].rstrip(_PADDING).removesuffix(b"\xef\xbb\xbf").rstrip(_PADDING)
    return start + len(text)


def _next_game(data: bytes, at: int, end: int) -> int:
    """Pass over titles and other prose. A line with moves in it counts as a game."""
    while (at := _skip(_GAP, data, at, end)) < end:
        if _GAME_START.match(data, at, end):
            break
        line_end = _skip(_PROSE, data, at, end)
        if data.find(b".", at, line_end) >= 0 and _HOLDS_MOVES.search(data, at, line_end):
            break
        # In one step, since millions of short lines would take seconds one by one.
        if not (sign := _SIGN_OF_A_GAME.search(data, line_end, end)):
            return end
        at = max(line_end, *(data.rfind(mark, line_end, sign.start()) + 1 for mark in b"\r\n"))
    return at


def _end_of_tags(data: bytes, at: int, end: int) -> int:
    """A later paragraph of tags belongs to the same game unless it repeats a name."""
    earlier: set[bytes] = set()
    paragraph: list[bytes] = []
    paragraph_start = at
    while tag := _TAG.match(data, _skip(_GAP, data, at, end), end):
        if tag.start() - at > 1 and _PARAGRAPH_BREAK.search(data, at, tag.start()):
            earlier.update(paragraph)
            paragraph, paragraph_start = [], at
        paragraph.append(name := (tag[1] or tag[2]).lower())
        if name in earlier:
            return paragraph_start
        at = tag.end()
    return at


def _end_of_moves(data: bytes, at: int, end: int, *, tagged: bool) -> int:
    start, depth = at, 0
    while (mark := _NEXT_MARK.match(data, at, end)) and (kind := mark.lastgroup):
        at = mark.end()
        if kind == "tag":
            return max(mark.start(kind), start if tagged else start + 1)
        if kind == "comment":
            at, closed = _end_of_comment(data, at, end)
            if not closed:
                return at
        elif kind in ("open", "close"):
            depth = max(depth + len(mark[kind]) * (1 if kind == "open" else -1), 0)
        elif depth == 0 and kind == "first_move" and not tagged:
            return mark.start(kind)
        elif depth == 0 and kind == "result":
            if tagged:  # the rest of the line belongs to this game
                at = _skip(_REST_OF_LINE, data, at, end)
            if not _LATER_MOVE.match(data, _skip(_GAP, data, at, end), end):
                return at
    return end


def _end_of_comment(data: bytes, at: int, end: int) -> tuple[int, bool]:
    """Where a comment that does not simply close ends, and whether it closed.

    It was never closed if a game starts in it before another `{`, or with no `}` in reach.
    """
    while True:
        brace = _BRACE.search(data, at, min(end, at + MAX_GAME_BYTES + 1))
        if brace and brace[0] == b"}":
            return brace.end(), True
        if game := _GAME_IN_COMMENT.search(data, at, brace.start() if brace else end):
            return game.end(), False
        if not brace:
            return end, False
        at = brace.end()
