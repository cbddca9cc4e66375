"""Who is who: when two names are one player's, and on which site a game was played."""

import functools
import re
import unicodedata

# Over the board, or anywhere else that has no web address.
OTHER_SITE = "other"
ALL_SITES = "all"
KNOWN_SITES = ("lichess.org", "chess.com", "freechess.org")

# Python gives these two a lower case that depends on their neighbours or is longer. SQL does not.
_PLAIN_LOWER_CASE = str.maketrans("İΣ", "iσ")
_KNOWN_SITE = re.compile(
    rf"(?:https?://)?(?:[\w ]+\.|FICS )?({'|'.join(map(re.escape, KNOWN_SITES))})\b(?!\.)", re.I
)
_HOST = re.compile(r"https?://(?:[^/@\s]*@)?(?:www\.)?([^/:?#\s]+)", re.I)


def name_key(name: str) -> str:
    """Return the key that two names share if they are one player's.

    Letter case and the encoding of accents make no difference, but `ß` is not `ss`. The macro
    `_name_key` in `sql/views.sql` is the same rule for queries.
    """
    return name.lower() if name.isascii() else _composed(name).translate(_PLAIN_LOWER_CASE).lower()


def folded_name(name: str) -> str:
    """Return the looser key that is hashed to draw samples, and that format 3 deleted by.

    It cannot change, since a lake's samples must continue and its deletions must hold.
    """
    return _composed(name).casefold()


@functools.lru_cache(maxsize=4096)
def site_of(site_tag: str | None, url: str | None) -> str | None:
    """Return the site on which a game was played, or None if its tags do not say."""
    place = site_tag if site_tag and site_tag != "?" else url
    if not place or "lichess.org/study/" in place:  # a study may hold games from anywhere
        return None
    found = _KNOWN_SITE.match(place) or _HOST.match(place)
    return found[1].lower() if found and "lichess.org/broadcast/" not in place else OTHER_SITE


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
