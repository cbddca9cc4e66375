"""Whether two spellings may be one person's. This is evidence, and never decides by itself."""

import enum
import functools
import itertools
import re
import unicodedata
from difflib import SequenceMatcher

_WORD = re.compile(r"[^\W_]+")
_LONGEST_ABBREVIATION = 2  # as in `Kuzubov,Yu`
_MOST_WORDS = 6  # so that trying every order stays quick
# `Kortschnoj` and `Korchnoi` are at 0.78.
_LEAST_SIMILARITY = 0.75


class Likeness(enum.IntEnum):
    """How well two words agree. Two names agree as well as their worst pair of words."""

    NONE = enum.auto()
    SAME_INITIAL = enum.auto()  # William and Wilhelm
    SIMILAR = enum.auto()  # Gary and Garry, but also Daniel and Daniela
    FITTING = enum.auto()  # equal apart from accents, or abbreviated


@functools.lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    """Return a name's words in lower case and without accents."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return tuple(_WORD.findall("".join(letters).casefold()))


def surname_words(name: str) -> set[str]:
    """Return the words that can be the surname: those before a comma, or else any."""
    return {word for word in words_of(name.partition(",")[0]) if len(word) > 1}


def likeness(one: str, other: str) -> Likeness:
    """Compare two names. Their words may be in any order, and one may have more of them."""
    fewer, more = sorted((words_of(one), words_of(other)), key=len)
    if "".join(fewer) == "".join(more) and not re.search(r"\d", one):
        return Likeness.FITTING if fewer else Likeness.NONE
    if len(more) > _MOST_WORDS:
        return Likeness.NONE
    surnames = surname_words(one) | surname_words(other)
    best = Likeness.NONE
    for chosen in itertools.permutations(more, len(fewer)):
        pairs = [(a, b, _of_words(a, b)) for a, b in zip(fewer, chosen, strict=True)]
        # Initials alone are no evidence: a surname must be written out in both.
        if any(
            (a == b or found == Likeness.SIMILAR) and {a, b} <= surnames for a, b, found in pairs
        ):
            best = max(best, min(found for _, _, found in pairs))
    return best


@functools.lru_cache(maxsize=8192)
def _of_words(one: str, other: str) -> Likeness:
    short, long = sorted((one, other), key=len)
    if one == other:
        return Likeness.FITTING
    if not (one + other).isalpha():  # numbers tell accounts and engines' versions apart
        return Likeness.NONE
    if len(short) <= _LONGEST_ABBREVIATION and long.startswith(short):
        return Likeness.FITTING
    if SequenceMatcher(None, short, long).ratio() >= _LEAST_SIMILARITY:
        return Likeness.SIMILAR
    return Likeness.SAME_INITIAL if one[0] == other[0] else Likeness.NONE
