"""The ids and dates that earlier releases gave to games, by which their lakes still list them."""

import re
from collections.abc import Mapping, Sequence

from plymill.base.textfile import decode_game
from plymill.pipeline.pgn.game_ids import ids_of
from plymill.pipeline.pgn.sites import ID_TAGS, is_chess_com_subpage, site_id
from plymill.pipeline.pgn.tags import DatePlayed, parse_date, read_tags

# The day on which an imported game was uploaded, under which earlier releases stored it.
IMPORT_DATE_TAG = "ImportDate"

# A game may have had another id or date if one of these tags matches its regular expression.
MISREAD_TAGS = (
    ("lichessurl", "."),
    ("result", "^0[.,]5"),
    (IMPORT_DATE_TAG.lower(), "."),
    *((name, r"chess\.com/.*\d/[a-z]") for name in ID_TAGS),
)
_UNREAD_BEFORE = re.compile(
    r'\[(?:LichessURL\s*"[^"]*|Result\s*"0[.,]5-0[.,]5)"\s*\]', re.IGNORECASE
)


def former_identities(texts: Sequence[str], encoding: str | None) -> list[tuple[str, DatePlayed]]:
    """Each game's id and date as an earlier release, or a run without `encoding`, read them."""
    if encoding:
        texts = [decode_game(text.encode(encoding, "replace")) for text in texts]
    texts = [_UNREAD_BEFORE.sub("", text) for text in texts]
    dates = (_former_date(read_tags(text).values) for text in texts)
    return list(zip(ids_of(texts, _former_site_id), dates, strict=True))


def _former_date(tags: Mapping[str, str]) -> DatePlayed:
    uploaded = parse_date(tags.get(IMPORT_DATE_TAG.lower()) or tags.get("utcdate"), None)
    return parse_date(None, tags.get("date")) if uploaded == DatePlayed() else uploaded


def _former_site_id(tags: Mapping[str, str]) -> str | None:
    return site_id({name: text for name, text in tags.items() if not is_chess_com_subpage(text)})
