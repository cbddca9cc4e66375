"""Finding the main lines of many games at once.

Array operations cut the comments out and split the rest into words. Each distinct word is then
read once, by the tokens of `movetext.py`. A game is `sure` only if that reader would have nothing
to flag or to refuse in it.
"""

import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.pgn.limits import MAX_PLIES, MAX_VARIATION_DEPTH
from plymill.pipeline.pgn.lines import Integers, Mask, runs, starts_of
from plymill.pipeline.pgn.movetext import (
    first_move_number,
    plain_spelling,
    plain_typography,
    terminator_of,
    tokens_of,
)
from plymill.pipeline.pgn.stretches import find_either, stretches

# The spellings that python-chess and shakmaty are known to read alike.
_SAN = re.compile(
    r"[KQRBN][a-h]?[1-8]?x?[a-h][1-8]|(?:[a-h]x)?[a-h](?:[2-7]|[18]=[QRBN])|O-O(?:-O)?"
)
_TEXT_AFTER_SEMICOLON = r"(\{[^}]*\})|(;)[^\n]*"


class _Kind(IntEnum):
    MOVE = 0
    NUMBER = 1
    COMMENT = 2
    RESULT = 3
    OPEN = 4
    CLOSE = 5
    ODD_MOVE = 6  # it does no harm in a variation
    UNKNOWN = 7


_KINDS = {
    "comment": _Kind.COMMENT,
    "open": _Kind.OPEN,
    "close": _Kind.CLOSE,
    "null": _Kind.ODD_MOVE,
}
_Token = tuple[_Kind, int, str | None]  # with a move number, or the text of a move or a result


@dataclass(frozen=True)
class Comments:
    """The comments of the main lines, in order."""

    texts: pa.Array
    games: Integers
    plies_before: Integers  # in its own game


@dataclass(frozen=True)
class MainLines:
    # One entry per game. Only those of the games that are `sure` mean anything.
    sure: Mask
    ply_counts: Integers
    bare: pa.Array  # the moves alone
    terminators: list[str | None]
    comments: Comments


def read_main_lines(movetexts: Sequence[str], white_moves_first: Mask) -> MainLines:
    texts = pa.array(map(plain_typography, movetexts), pa.string())
    if holding := [at for at, text in enumerate(movetexts) if ";" in text]:
        texts = _without_line_comments(texts, holding)
    comments, words, word_counts = _cut_into_words(texts)
    tokens = _Tokens(words, word_counts)
    kinds, games = tokens.kinds, tokens.games
    in_main_line, sure = _follow_variations(kinds, games, len(texts))
    sure[games[(kinds == _Kind.UNKNOWN) | (kinds == _Kind.ODD_MOVE) & in_main_line]] = False

    is_move = (kinds == _Kind.MOVE) & in_main_line
    moves = np.flatnonzero(is_move)
    ply_counts = np.bincount(games[moves], minlength=len(texts))
    sure &= (ply_counts > 0) & (ply_counts <= MAX_PLIES)
    moves_through, first_plies = np.cumsum(is_move, dtype=np.int32), starts_of(ply_counts)

    def find(kind: _Kind) -> tuple[Integers, Integers, Integers]:
        """Returns the places of such tokens in main lines, their games, and the plies before."""
        at = np.flatnonzero((kinds == kind) & in_main_line)
        return at, games[at], moves_through[at] - first_plies[games[at]]

    at, game, plies = find(_Kind.NUMBER)
    numbers = tokens.numbers(at)
    firsts = first_move_number(numbers, plies, white_moves_first[game])
    sure[game[1:][(np.diff(firsts) != 0) & (np.diff(game) == 0)]] = False
    sure[game[(numbers == 1) & (plies > 1)]] = False

    at, game, plies = find(_Kind.RESULT)
    sure &= np.bincount(game, minlength=len(texts)) == 1
    sure[game[plies < ply_counts[game]]] = False
    terminators = dict(zip(game.tolist(), tokens.texts(at).to_pylist(), strict=True))

    _, game, plies = find(_Kind.COMMENT)
    offsets = np.append(first_plies, len(moves)).astype(np.int32)
    return MainLines(
        sure,
        ply_counts,
        bare=pc.binary_join(pa.ListArray.from_arrays(offsets, tokens.texts(moves)), " "),
        terminators=list(map(terminators.get, range(len(texts)))),
        comments=Comments(comments.filter(in_main_line[kinds == _Kind.COMMENT]), game, plies),
    )


def _without_line_comments(texts: pa.Array, places: list[int]) -> pa.Array:
    """Keeps each semicolon, because the token before it may depend on what follows."""
    is_chosen = np.zeros(len(texts), bool)
    is_chosen[places] = True
    shortened = pc.replace_substring_regex(texts.take(places), _TEXT_AFTER_SEMICOLON, r"\1\2")
    return pc.replace_with_mask(texts, is_chosen, shortened)


def _cut_into_words(texts: pa.Array) -> tuple[pa.Array, pa.Array, Integers]:
    """Returns the comments, the words outside them, and the number of words in each game.

    A comment's `{` stays among the words. A game whose braces do not alternate gets no words.
    """
    edges, braces, is_opening = find_either(texts, "{}")
    counts = np.diff(np.searchsorted(braces, edges))
    is_irregular = counts % 2 == 1
    out_of_turn = is_opening == (runs(0, counts) % 2 == 1)
    is_irregular[np.searchsorted(edges, braces[out_of_turn], side="right") - 1] = True
    if is_irregular.any():
        return _cut_into_words(pc.if_else(is_irregular, "", texts))
    opens, closes, comment_counts = braces[0::2], braces[1::2], counts // 2
    firsts = starts_of(comment_counts)
    starts = np.insert(closes + 1, firsts, edges[:-1])
    ends = np.insert(opens + 1, firsts + comment_counts, edges[1:])
    words = pc.ascii_split_whitespace(stretches(texts, starts, ends))
    word_ends = words.offsets.to_numpy()[np.cumsum(comment_counts + 1)].astype(np.int64)
    return stretches(texts, opens + 1, closes), words.values, np.diff(word_ends, prepend=0)


class _Tokens:
    """The tokens of all games, in order."""

    def __init__(self, words: pa.Array, word_counts: Integers) -> None:
        encoded = words.dictionary_encode()
        vocabulary = list(map(_read_word, encoded.dictionary.to_pylist()))
        lengths = np.fromiter(map(len, vocabulary), np.int64)
        meanings = list(itertools.chain.from_iterable(vocabulary))
        self._numbers = np.array([number for _, number, _ in meanings], np.int64)
        self._texts = pa.array([text for _, _, text in meanings], pa.string())
        codes = encoded.indices.to_numpy()
        counts = lengths.take(codes)
        self._meanings = runs(starts_of(lengths).take(codes), counts)
        self.kinds = np.array([kind for kind, _, _ in meanings], np.int8).take(self._meanings)
        ends = np.cumsum(counts)[np.cumsum(word_counts) - 1]  # even empty text has a word
        self.games = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))

    def numbers(self, places: Integers) -> Integers:
        return self._numbers[self._meanings[places]]

    def texts(self, places: Integers) -> pa.Array:
        return self._texts.take(self._meanings[places])


@functools.lru_cache(maxsize=1 << 15)
def _read_word(word: str) -> tuple[_Token, ...]:
    if word.endswith("{"):
        before = (token for token in _read_word(word + "}") if token[0] != _Kind.COMMENT)
        return (*before, (_Kind.COMMENT, 0, None))
    return tuple(filter(None, map(_meaning, tokens_of(word))))


def _meaning(token: re.Match[str]) -> _Token | None:
    match token.lastgroup:
        case "move":
            san = plain_spelling(token)
            is_usual = _SAN.fullmatch(san) and not token["move"].startswith("P")
            return (_Kind.MOVE, 0, san) if is_usual else (_Kind.ODD_MOVE, 0, None)
        case "number":
            return _Kind.NUMBER, int(token["number"]), None
        case "result":
            return _Kind.RESULT, 0, terminator_of(token)
        case "ignored" if not token["ignored"].startswith("%"):  # that depends on its line
            return None
    return _KINDS.get(token.lastgroup or "", _Kind.UNKNOWN), 0, None


def _follow_variations(
    kinds: npt.NDArray[np.int8], games: Integers, game_count: int
) -> tuple[Mask, Mask]:
    """Returns which tokens are in a main line, and which games have sound variations."""
    is_sound = np.ones(game_count, bool)
    steps = (kinds == _Kind.OPEN).astype(np.int32) - (kinds == _Kind.CLOSE)
    if not steps.any():
        return np.ones(len(kinds), bool), is_sound
    left_open = np.bincount(games, steps, game_count).astype(np.int64)
    depths = np.cumsum(steps) - starts_of(left_open)[games]
    is_sound[games[(depths < 0) | (depths > MAX_VARIATION_DEPTH)]] = False
    return depths == 0, is_sound & (left_open == 0)
