"""Reading the comments of many games at once.

Each distinct command is read once. A position whose comments need more than that, such as one with
two evals, goes to `annotations.read_comments`.
"""

import functools
import math
from dataclasses import dataclass

import chess
import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.pgn.annotations import (
    SIGN_OF_MATCH_TIMES,
    Field,
    best_move,
    read_comments,
)
from plymill.pipeline.pgn.lines import Integers, Mask, move_code, starts_of
from plymill.pipeline.pgn.stretches import find_either, stretches

_NOTHING, _UNREADABLE = -1, -2


@dataclass(frozen=True)
class Notes:
    """One entry per position, which has the comments that follow the move before it."""

    fields: npt.NDArray[np.float64]  # BEST_MOVE is not yet known to be legal
    unparsed: Integers


def read_notes(comments: pa.Array, positions: Integers, is_mate: Mask) -> Notes:
    """Read the commands in a batch's comments.

    `positions` has each comment's position, in order. `is_mate` has an entry for every position.
    """
    commands, comment_of_command = _commands(comments)
    encoded, position = commands.dictionary_encode(), positions[comment_of_command]
    meanings = np.array(list(map(_read_command, encoded.dictionary.to_pylist()))).reshape(-1, 2)
    codes = encoded.indices.to_numpy()
    field, value = meanings[:, 0].astype(np.int64).take(codes), meanings[:, 1].take(codes)

    fields, known = np.full((len(is_mate), len(Field)), np.nan), np.flatnonzero(field >= 0)
    fields[position[known], field[known]] = value[known]
    is_odd = is_mate & ~np.isnan(fields[:, [Field.EVAL_CP, Field.EVAL_MATE]]).all(axis=1)
    is_odd[position[field == _UNREADABLE]] = True
    # An eval is one kind of command, whether it gives centipawns or a mate.
    kinds = position[known] * len(Field) + np.maximum(field[known], Field.EVAL_MATE)
    is_odd[np.flatnonzero(np.bincount(kinds) > 1) // len(Field)] = True
    may_have_times = pc.match_substring_regex(comments, SIGN_OF_MATCH_TIMES)
    is_odd[positions[may_have_times.to_numpy(zero_copy_only=False)]] = True

    unparsed, chosen = np.zeros(len(is_mate), np.int64), np.flatnonzero(is_odd[positions])
    odd, counts = np.unique(positions[chosen], return_counts=True)
    texts, rows = comments.take(chosen).to_pylist(), []
    spans = zip(starts_of(counts).tolist(), counts.tolist(), is_mate[odd].tolist(), strict=True)
    for start, count, mates in spans:
        row, unreadable = _read_with_best_move(texts[start : start + count], mates=mates)
        rows.append([*row, unreadable])
    if rows:
        table = np.array(rows)
        fields[odd], unparsed[odd] = table[:, :-1], table[:, -1]
    return Notes(fields, unparsed)


def _commands(comments: pa.Array) -> tuple[pa.Array, Integers]:
    """Returns the text from each `[` to the next bracket or its comment's end, and its comment."""
    edges, brackets, is_opening = find_either(comments, "[]")
    opens = np.flatnonzero(is_opening)
    comment = np.searchsorted(edges, brackets[opens], side="right") - 1
    after = np.append(brackets + ~is_opening, edges[-1])[opens + 1]
    return stretches(comments, brackets[opens], np.minimum(after, edges[comment + 1])), comment


@functools.lru_cache(maxsize=1 << 15)
def _read_command(text: str) -> tuple[float, float]:
    """Returns a field and its value."""
    if "%" not in text:
        return _NOTHING, math.nan
    fields, unreadable = _read_with_best_move([text], mates=False)
    given = ((field, value) for field, value in enumerate(fields) if not math.isnan(value))
    return (_UNREADABLE, math.nan) if unreadable else next(given, (_NOTHING, math.nan))


def _read_with_best_move(comments: list[str], *, mates: bool) -> tuple[list[float], int]:
    fields, unreadable = read_comments(comments, mates=mates)
    if uci := best_move(comments):
        try:
            fields[Field.BEST_MOVE] = move_code(chess.Move.from_uci(uci))
        except ValueError:
            fields[Field.BEST_MOVE] = 0  # like the null move, it is never legal
    return fields, unreadable
