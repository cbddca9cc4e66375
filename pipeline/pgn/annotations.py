"""The evals and clock readings in a move's comments."""

import math
import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from enum import IntEnum

_COMMAND = re.compile(r"\[\s*%(eval|clk|emt)\b([^\[\]]*+)(\]?)")
_DEPTH = r"(?:\s*[,/]\s*\d{1,3})?"
_MATE = re.compile(rf"(?:#([+-]?)|([+-]?)[#M]|M(-))(\d{{1,4}}){_DEPTH}", re.ASCII)
# `25,18` is centipawns and depth, from White's side in ChessBase and from the mover's in ChessGUI,
# or else pawns with a decimal comma. Nothing in a game says which.
_AMBIGUOUS = re.compile(r"[+-]?\d+\s*,\s*\d+")
_PAWNS = re.compile(rf"([+-]?(?:\d{{1,4}}(?:\.\d{{0,20}})?|\.\d{{1,20}})){_DEPTH}", re.ASCII)
_DURATION = re.compile(r"(?:(\d{1,5}):)?(\d{1,4}):([0-5]?\d(?:\.\d{1,9})?)", re.ASCII)
_BARE_SECONDS = re.compile(r"\d{1,7}(?:\.\d{1,9})?", re.ASCII)
_BEST = re.compile(r"\[%best (\w{4,5})\]", re.ASCII)


class Field(IntEnum):
    """The numbers that comments can give about a ply, as indexes into a row of floats."""

    EVAL_CP = 0
    EVAL_MATE = 1
    CLOCK_SECONDS = 2
    ELAPSED_SECONDS = 3
    BEST_MOVE = 4  # in place of the move played, as a `lines.MOVE_CODE`


# Engine matches: TCEC's milliseconds taken and left, and cutechess's seconds after its score.
_MATCH_TIMES = (
    (re.compile(r"(?:^|,\s*)mt=(\d{1,9}),", re.ASCII), Field.ELAPSED_SECONDS, 1000),
    (re.compile(r"(?:^|,\s*)tl=(\d{1,9}),", re.ASCII), Field.CLOCK_SECONDS, 1000),
    (
        re.compile(r"^(?:[+-]?M?[\d.]{1,9}/\d{1,3}\s)?(\d{1,6}(?:\.\d{1,6})?)s(?:,|$)", re.ASCII),
        Field.ELAPSED_SECONDS,
        1,
    ),
)
# Every comment with one of those matches this, which also suits RE2.
SIGN_OF_MATCH_TIMES = r"mt=|tl=|[0-9]s"


def parse_command(name: str, value: str) -> tuple[Field, float] | None:
    """The meaning of `[%name value]`; None if it cannot be read."""
    if name == "eval":
        return _parse_eval(value)
    field = Field.CLOCK_SECONDS if name == "clk" else Field.ELAPSED_SECONDS
    if found := _DURATION.fullmatch(value):
        return field, round(int(found[1] or 0) * 3600 + int(found[2]) * 60 + float(found[3]), 3)
    if name == "emt" and _BARE_SECONDS.fullmatch(value):  # as FICS writes it
        return field, float(value)
    return None


def _parse_eval(value: str) -> tuple[Field, float] | None:
    if found := _MATE.fullmatch(value):
        moves = -int(found[4]) if "-" in found.groups() else int(found[4])
        return (Field.EVAL_MATE, moves) if moves else None
    if (found := _PAWNS.fullmatch(value)) and not _AMBIGUOUS.fullmatch(value):
        return Field.EVAL_CP, int((Decimal(found[1]) * 100).to_integral_value(ROUND_HALF_UP))
    return None


def read_comments(comments: Iterable[str], *, mates: bool = False) -> tuple[list[float], int]:
    """One ply's fields, NaN where not given, and how many commands could not be read.

    The first command of each kind counts. A move that `mates` needs no eval.
    """
    fields = [math.nan] * len(Field)
    seen = {"eval"} if mates else set()
    unparsed = 0
    for comment in comments:
        for name, value, closed in _COMMAND.findall(comment):
            if name in seen:
                continue
            seen.add(name)
            if closed and (parsed := parse_command(name, value.strip())):
                fields[parsed[0]] = parsed[1]
            else:
                unparsed += 1
        for pattern, field, per_second in _MATCH_TIMES:
            if math.isnan(fields[field]) and (found := pattern.search(comment)):
                fields[field] = float(found[1]) / per_second
    return fields, unparsed


def best_move(comments: Iterable[str]) -> str | None:
    """Read the best move in UCI notation from `[%best e2e4]`, which is how Lichess's JSON is
    written as PGN.
    """
    return next((found[1] for found in map(_BEST.search, comments) if found), None)
