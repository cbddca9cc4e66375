"""Reading *plain* movetext for many games at once, as large dumps write it.

Plain means: SAN moves, move numbers, NAGs, comments of eval and clock commands and bare words, and
a result. A regular expression proves that a game is plain; each distinct word is then read once.
"""

import functools
import itertools
import math
import re
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.pgn.annotations import Field, parse_command
from plymill.pipeline.pgn.limits import MAX_PLIES
from plymill.pipeline.pgn.lines import Integers, Mask, starts_of

_SAN = r"(?:[KQRBN][a-h]?[1-8]?x?[a-h][1-8]|(?:[a-h]x)?[a-h](?:[2-7]|[18]=[QRBN])|O-O(?:-O)?)"
_NUMBER = r"[1-9][0-9]{0,3}\.(?:\.\.)?"
_COMMAND = r"\[%(?:eval|clk|emt) [-+#0-9.,:/M]{1,20}\]"
_REMARK = rf"(?:{_COMMAND}|[A-Za-z]{{1,20}})"  # a word with no digit or dash is not a move
_COMMENT = rf"\{{~?{_REMARK}(?:~{_REMARK})*~?\}}"
_PLY = rf"(?:{_NUMBER}~?)?{_SAN}[+#]?[!?]?[!?]?~(?:\$[0-9]{{1,3}}~|{_COMMENT}~)*"
_PLAIN = rf"^~?(?:{_PLY})*(?:1-0|0-1|1/2-1/2|\*)$".replace("~", r"(?:[ \n]+)")
_WORD = re.compile(rf"(?:([0-9]+)\.+)?({_SAN})?")

_COMMANDS = ("eval", "clk", "emt")
_NONE = -1


@dataclass(frozen=True)
class PlainMovetexts:
    # One entry per game.
    sure: Mask  # false where the careful reader has something to flag, count or refuse
    ply_counts: Integers
    bare: pa.Array  # the moves alone
    # One entry per ply.
    annotations: npt.NDArray[np.float64]


def are_plain(movetexts: pa.Array) -> Mask:
    found: Mask = pc.match_substring_regex(movetexts, _PLAIN).to_numpy(zero_copy_only=False)
    return found


@functools.lru_cache(maxsize=1 << 15)
def _read_word(word: str) -> tuple[str | None, int, int]:
    """The move, move number and command that a word of plain movetext holds."""
    if "%" in word:
        return None, 0, _COMMANDS.index(word.rpartition("%")[2])
    found = _WORD.match(word)
    if not found or "]" in word:  # a command's value, such as `1.4]`, is not a move number
        return None, 0, _NONE
    return found[2], int(found[1] or 0), _NONE


@functools.lru_cache(maxsize=1 << 15)
def _read_value(command: int, word: str) -> tuple[float, float]:
    return parse_command(_COMMANDS[command], word.rstrip("]}")) or (_NONE, math.nan)


def read_plain(movetexts: pa.Array) -> PlainMovetexts:
    """All games start with White to move."""
    words = pc.ascii_split_whitespace(movetexts)
    encoded = words.values.dictionary_encode()
    vocabulary = encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
    codes = encoded.indices.to_numpy().astype(np.intp)
    moves, numbers, commands = zip(*map(_read_word, vocabulary), strict=True)

    is_move = np.array([move is not None for move in moves]).take(codes)
    moves_through = np.cumsum(is_move, dtype=np.int32)  # up to and including each word
    word_offsets = words.offsets.to_numpy()
    ply_offsets = np.append(np.int32(0), moves_through[word_offsets[1:] - 1])
    ply_counts = np.diff(ply_offsets).astype(np.int64)
    game_of_ply = np.repeat(np.arange(len(ply_counts)), ply_counts)
    sure = ply_counts <= MAX_PLIES

    number_of = np.array(numbers, np.int16).take(codes)
    numbered = np.flatnonzero(number_of > 0)
    ply = moves_through[numbered] - is_move[numbered]  # the ply that each number announces
    game = game_of_ply[ply]
    sure[game[number_of[numbered] != (ply - starts_of(ply_counts)[game]) // 2 + 1]] = False

    annotations = np.full((len(game_of_ply), len(Field)), np.nan)
    command_of = np.array(commands, np.int8).take(codes)
    for command in range(len(_COMMANDS)):
        at = np.flatnonzero(command_of == command)
        ply, value_codes = moves_through[at] - 1, codes[at + 1]
        used = np.flatnonzero(np.bincount(value_codes, minlength=len(vocabulary)))
        meanings = np.zeros((len(vocabulary), 2))
        read = (_read_value(command, vocabulary[code]) for code in used.tolist())
        meanings[used] = np.fromiter(itertools.chain.from_iterable(read), float).reshape(-1, 2)
        fields, values = meanings[:, 0].astype(np.int64)[value_codes], meanings[value_codes, 1]
        annotations[ply, fields] = values
        repeated = np.diff(ply, prepend=-1) == 0
        sure[game_of_ply[ply[repeated | (fields == _NONE)]]] = False

    written = pa.array(moves, pa.string()).take(codes.take(np.flatnonzero(is_move)))
    bare = pc.binary_join(pa.ListArray.from_arrays(ply_offsets, written), " ")
    return PlainMovetexts(sure, ply_counts, bare, annotations)
