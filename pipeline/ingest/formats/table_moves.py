"""A table's cell of moves as movetext, whichever way its moves are joined."""

import re
from collections.abc import Iterable

# As Python, JSON, DuckDB, R and PostgreSQL write a list. A comment in braces is not one.
_MOVE = rb"(?:[KQRBN]?[a-h]?[1-8]?[-x]?[a-h][1-8]|[O0]-[O0])"
_START = rb"""\s*+['"]?(?:\d++\.++\s*+)?%b""" % _MOVE
_LIST = re.compile(
    rb"\[(%b.*|\s*)\]|c?\((%b[^()]*)\)|\{(%b[^\s{}]*)\}" % (_START, _START, _START), re.DOTALL
)
_COMMENT = re.compile(rb"\{[^}]*+\}")
# In PGN a semicolon starts a comment, so it joins moves only where no such comment would stand.
_JOINING_SEMICOLON = re.compile(rb"\S;\S|;%b" % _START)
_JOINTS = re.compile(rb"\{[^}]*+\}|0,5-0,5|([,|;])")
_JOINTS_BESIDE_COMMENTS = re.compile(rb"\{[^}]*+\}|0,5-0,5|([,|])|;.*")
_COMMENT_OR_QUOTE = re.compile(rb"""(\{[^}]*+\})|['"]""")
_NUMBER = re.compile(rb"\s*+\d++(?:[.,]\d++)?\s*+")


def as_movetext(cell: bytes) -> bytes:
    """Returns the moves with spaces between them. PGN's own movetext is left as it is."""
    if cell.endswith((b"]", b")", b"}")) and (found := _LIST.fullmatch(cell)):
        items = next(group for group in found.groups() if group is not None)
        cell = _COMMENT_OR_QUOTE.sub(rb"\1", items)
    if b"," in cell or b";" in cell or b"|" in cell:
        has_joining_semicolon = _JOINING_SEMICOLON.search(_COMMENT.sub(b"{}", cell))
        joints = _JOINTS if has_joining_semicolon else _JOINTS_BESIDE_COMMENTS
        return joints.sub(lambda found: b" " if found[1] else found[0], cell)
    return cell


def is_number(cell: bytes) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def are_counts(cells: Iterable[bytes]) -> bool:
    """Returns whether these cells hold numbers, and none of them holds a move."""
    cells = list(cells)
    return any(map(is_number, cells)) and not any(re.search(_MOVE, cell) for cell in cells)
