"""Who is who, as far as one game can tell. `sql/player_ids.sql` repeats it for the shell.

An id is `fide:1503014`, an account such as `lichess.org:thibault`, or `name:carlsenm`.
`pipeline/lake/roster.py` adds what only the whole lake, or the user's aliases, can tell.
"""

import functools
import re
import unicodedata

# Over the board, or anywhere else that has no web address.
OTHER_SITE = "other"
ALL_SITES = "all"
LICHESS = "lichess.org"
KNOWN_SITES = (LICHESS, "chess.com", "freechess.org")
FIDE, NAME = "fide:", "name:"

# How programs write an unknown player. On a site, other spellings of these words are accounts.
PLACEHOLDERS = ("NN", "N.N.", "Unknown", "Anonymous", "-", "?", "??", "???")
NOBODY = ("", "nn", "unknown", "anonymous")  # the same, without case and punctuation
# The address of a game that was played on Lichess is this, and eight characters.
LICHESS_GAMES = "https://lichess.org/"

# Python gives these two a lower case that depends on their neighbours or is longer. SQL does not.
_PLAIN_LOWER_CASE = str.maketrans("İΣ", "iσ")
_KNOWN_SITE = re.compile(
    rf"(?:https?://)?(?:[\w ]+\.|FICS )?({'|'.join(map(re.escape, KNOWN_SITES))})\b(?!\.)", re.I
)
_HOST = re.compile(r"https?://(?:[^/@\s]*@)?(?:www\.)?([^/:?#\s]+)", re.I)
_FIDE_NUMBER = re.compile(r"0*([1-9][0-9]*)(?:\.0)?")  # a table may hold it as a real number
_WRITTEN_ID = re.compile(r"fide:[1-9][0-9]*|(?:name|[a-z0-9-]+(?:\.[a-z0-9-]+)+):[^ ,]+")
_PLAIN_WORD = re.compile(r"[a-z0-9_-]+")
_KEPT_OF_A_NAME = re.compile(r"[0-9]+(?:\.[0-9]+)*|[^.]")


def player_id(
    name: str | None, site_tag: str | None = None, url: str | None = None, fide: str | None = None
) -> str | None:
    """Return the id that a game states for one of its players, or None for nobody.

    `fide` is that player's `WhiteFideId` or `BlackFideId` tag.
    """
    if not (name and may_be_account(name)):
        return fide_id(fide) or name_id(name or "")
    if url and url.startswith(LICHESS_GAMES) and len(url) == len(LICHESS_GAMES) + 8:
        return account_id(LICHESS, name)  # so that queries need not read the tags of such games
    site = site_of(site_tag, url) or OTHER_SITE
    return fide_id(fide) or (name_id(name) if site == OTHER_SITE else account_id(site, name))


def fide_id(tag: str | None) -> str | None:
    """Return the id in a FIDE tag. Programs write 0 or -1 for a player who has none."""
    found = _FIDE_NUMBER.fullmatch((tag or "").strip(" "))
    return FIDE + found[1] if found else None


def may_be_account(name: str) -> bool:
    """Whether a site could have this name. Archives also list online events under real names."""
    return " " not in name and "," not in name and name not in PLACEHOLDERS


def account_id(site: str, name: str) -> str:
    return f"{site}:{lower_name(name)}"


@functools.lru_cache(maxsize=8192)
def name_id(name: str) -> str | None:
    """Return the id of a name without its case, spacing and punctuation. A placeholder has none.

    One word keeps its `_` and `-`, since it may be an account in a file that names no site.
    Numbers stay apart, so `Stockfish 1.7` is not `Stockfish 17`.
    """
    if not _PLAIN_WORD.fullmatch(key := lower_name(name).strip(" ")):
        kept = "" if re.search(r"[ ,.]", key) else "_-"
        dotted = "".join(
            c if c in kept or unicodedata.category(c)[0] in "LMN" else "." for c in key
        )
        key = "".join(_KEPT_OF_A_NAME.findall(re.sub(r"\.+", ".", dotted)))
    return None if key.strip("_-") in NOBODY else NAME + key


def written_id(text: str) -> str | None:
    """Return the id that a user wrote in place of a name, or None if the text is no id."""
    text = lower_name(text.strip())
    return text if _WRITTEN_ID.fullmatch(text) else None


def is_account(player: str) -> bool:
    """Whether an id is that of an account on a site."""
    return not player.startswith((FIDE, NAME))


def hashed_part(player: str) -> str:
    """Return what samples and fits hash of an id. For an account, that has always been its name."""
    return player if player.startswith(FIDE) else player.partition(":")[2]


def lower_name(name: str) -> str:
    """Return a name in lower case, however its accents were encoded. `ß` does not become `ss`."""
    return name.lower() if name.isascii() else _composed(name).translate(_PLAIN_LOWER_CASE).lower()


def folded_name(name: str) -> str:
    """Return the form of a name that earlier samples hashed, and that format 3 deleted by.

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
