"""What a game's tags say about the site that it comes from: its id, address and known faults."""

import datetime
import functools
import re
from collections.abc import Mapping

from plymill.schemas.selection import Variant

# Pages whose address looks like a game's.
LICHESS_PAGES = ("analysis", "features", "insights", "practice", "streamer", "timeline", "training")
# The tags that may hold a game's address, in the order in which they are tried.
ID_TAGS = ("site", "gameurl", "link", "lichessurl")
URL_TAGS = ("gameurl", "link", "lichessurl", "chapterurl", "site")  # the same, for `url`

_LICHESS = r"(?:https?://)?(?:[a-z]{2,3}\.)?lichess\.org/"
_LICHESS_GAME = re.compile(
    rf"{_LICHESS}(?!{'|'.join(LICHESS_PAGES)}|broadcast|tournament)"
    r"([A-Za-z0-9]{8})(?:[A-Za-z0-9]{4}|/white|/black)?/?(?:[#?].*)?"
)
_BROADCAST_GAME = re.compile(_LICHESS + r"broadcast/[^/]+/[^/]+/\w{8}/([A-Za-z0-9]{8})")
_CHESS_COM_GAME = re.compile(
    r"(?:https?://)?(?:www\.)?chess\.com/(?:analysis/)?"
    r"(?:game/(live|daily)|(live|daily)/game|game)/([0-9]{1,20})"
    r"(?P<page>/[a-z-]+)?/?(?:[#?].*)?"  # a page such as /analysis, /games or /review
)
_NO_ARENA = re.compile(r"^(?:Rated|Casual) .*game$| swiss https://", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://[^\s/]+/\S+")


def id_in_address(address: str) -> str | None:
    """The `game_id` of the game at a Lichess or Chess.com address."""
    if found := _LICHESS_GAME.fullmatch(address) or _BROADCAST_GAME.fullmatch(address):
        return found[1]
    if found := _CHESS_COM_GAME.fullmatch(address):
        # Live and daily games are numbered separately.
        return f"daily-{found[3]}" if "daily" in found.groups() else found[3]
    return None


def is_chess_com_subpage(address: str) -> bool:
    """Whether the address goes on after the game's number, as that of its analysis does."""
    found = _CHESS_COM_GAME.fullmatch(address)
    return bool(found and found["page"])


def site_id(tags: Mapping[str, str]) -> str | None:
    """The site's id of a game. A study's chapter has none, since its moves can be edited."""
    for name in ID_TAGS:
        if name in tags and (game_id := id_in_address(tags[name])):
            return game_id
    number = tags.get("ficsgamesdbgameno", "")
    return f"fics-{number}" if re.fullmatch(r"[0-9]{1,20}", number) else None


def is_lichess_game(tags: Mapping[str, str]) -> bool:
    """Whether the game was played on Lichess. A broadcast's or a study's game was not."""
    address = tags.get("lichessurl") or tags.get("site") or tags.get("link", "")
    return bool(_LICHESS_GAME.fullmatch(address))


def may_be_in_arena(event: str | None) -> bool:
    """Say whether an event could be an arena.

    In a player's own export an arena can have any name, so we can only rule one out.
    """
    return not _NO_ARENA.search(event or "")


def is_study(site: str | None, chapter_url: str | None) -> bool:
    """A game that was played on Lichess keeps its own tags in a study."""
    return bool(chapter_url or "lichess.org/study/" in (site or "")) and not id_in_address(
        site or ""
    )


def game_url(tags: Mapping[str, str]) -> str | None:
    for name in URL_TAGS:
        if name in tags and _ADDRESS.fullmatch(tags[name]):
            return tags[name]
    return None


# The periods that the notes of Lichess's database list as faulty, both ends included.
_BAD_EVALS = (datetime.date(2016, 12, 1), datetime.date(2016, 12, 9))
_BAD_OPENING_EVALS = (datetime.date(2020, 7, 1), datetime.date(2020, 8, 16))
_GOOD_MATE_DISTANCES_SINCE = datetime.date(2016, 1, 1)
_DOUBTFUL_RESULTS = datetime.date(2021, 3, 12)
_BAD_CHESS960_CASTLING = (datetime.date(2023, 11, 1), datetime.date(2023, 11, 30))
EVAL_FAULTS = ("lichess_bad_evals", "lichess_bad_opening_evals", "lichess_bad_mate_distances")


@functools.lru_cache(maxsize=256)
def lichess_faults(
    date: datetime.date, variant: Variant, has_evals: bool, has_mates: bool
) -> tuple[str, ...]:
    """Flags for a Lichess game from one of the known-bad periods."""
    faults = {
        "lichess_bad_evals": has_evals and _BAD_EVALS[0] <= date <= _BAD_EVALS[1],
        "lichess_bad_opening_evals": has_evals
        and _BAD_OPENING_EVALS[0] <= date <= _BAD_OPENING_EVALS[1],
        "lichess_bad_mate_distances": has_mates and date < _GOOD_MATE_DISTANCES_SINCE,
        "lichess_doubtful_result": date == _DOUBTFUL_RESULTS,
        "lichess_bad_castling_rights": variant == "chess960"
        and _BAD_CHESS960_CASTLING[0] <= date <= _BAD_CHESS960_CASTLING[1],
    }
    return tuple(flag for flag, applies in faults.items() if applies)
