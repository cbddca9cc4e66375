"""A game's result, from the cells of its row."""

import re
from collections.abc import Mapping

from plymill.pipeline.pgn.tags import DASHES, parse_result

_WHITE_WON, _BLACK_WON, _DRAW = "1-0", "0-1", "1/2-1/2"
_WINS = r"(?: (?:wins?|won)(?: (?:by|on) .*)?)?"
# For a cell in lower case. `win`, `resigned`, `1` and `0` do not say whose result they are.
_SPELLINGS = {
    # A spreadsheet takes 1-0 for January 2000, and saves that date in its user's language.
    _WHITE_WON: re.compile(
        rf"white{_WINS}|1 ?[-:] ?0|[^\W\d]{{3,9}}\.?[-./ ]?(?:20)?00|00[-./ ][^\W\d]{{3,9}}\.?"
        r"|(?:0?1[-./]0?1[-./]2000|2000[-./]01[-./]01)(?:[ t]00:00(?::00)?)?"
    ),
    _BLACK_WON: re.compile(rf"black{_WINS}|0 ?[-:] ?1"),
    # It takes 1/2 for the second of January or the first of February.
    _DRAW: re.compile(
        r"drawn?(?: by .*)?|=|(?:½|1/2|0?[.,]5)(?: ?[-:] ?(?:½|1/2|0?[.,]5))?"
        r"|0?2-jan|jan-02|0?1-feb|feb-01"
    ),
}
# Lichess's `status` and Chess.com's result for each side, in a game that has no winner.
_WAYS_TO_DRAW = {"draw", "stalemate", "agreed", "repetition", "insufficient", "50move"}
_WAYS_TO_DRAW |= {"timevsinsufficient"}

# The columns that can give the result, by their keys. The first that says it clearly counts.
RESULT_KEYS = ("result", "winner", "outcome", "whiteresult", "blackresult")
STATUS_KEYS = ("status", "victorystatus")


def result_of(cells: Mapping[str, str | None], white: str | None, black: str | None) -> str | None:
    """Returns the result as PGN writes it, or None. `cells` are by the keys of their columns."""
    if stated := parse_result(cells.get("result")):
        return stated
    for key in RESULT_KEYS + STATUS_KEYS:
        if not (text := (cells.get(key) or "").lower()):
            continue
        if key == "winner" and text in ((white or "").lower(), (black or "").lower()):
            return _WHITE_WON if text == (white or "").lower() else _BLACK_WON
        if key in ("whiteresult", "blackresult"):
            if text == "win":
                return _WHITE_WON if key == "whiteresult" else _BLACK_WON
        elif key in RESULT_KEYS and (result := spelled_result(text)):
            return result
        if text in _WAYS_TO_DRAW:
            return _DRAW
    return None


def spelled_result(cell: str) -> str | None:
    """Returns the result that a cell gives on its own, or None."""
    text = " ".join(cell.lower().translate(DASHES).replace("_", " ").lstrip("'").split())
    return next((result for result, form in _SPELLINGS.items() if form.fullmatch(text)), None)
