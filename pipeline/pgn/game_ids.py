"""The `game_id` of a game: its site's id, or else a hash that ignores how it was written."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence

import xxhash

from plymill.pipeline.pgn.replay import Played, play_games
from plymill.pipeline.pgn.sites import ID_TAGS, site_id
from plymill.pipeline.pgn.tags import read_tags

# PGN's Seven Tag Roster without the result, then the tags that tell one day's rematches apart.
_IDENTIFYING_TAGS = (
    *("event", "site", "date", "round", "white", "black"),
    *("utcdate", "utctime", "time", "starttime"),
)
TAGS_IN_AN_ID = (*ID_TAGS, "ficsgamesdbgameno", "result", *_IDENTIFYING_TAGS)


def ids_of(
    texts: Sequence[str], id_in_tags: Callable[[Mapping[str, str]], str | None] = site_id
) -> list[str]:
    """Return the id of each game, given its PGN."""
    if not texts:
        return []
    tags = [read_tags(text).values for text in texts]
    ids = [id_in_tags(values) or "" for values in tags]
    nameless = [at for at, game_id in enumerate(ids) if not game_id]
    for at, played in zip(nameless, play_games([texts[at] for at in nameless]), strict=True):
        ids[at] = _hashed(tags[at], played) if played else text_id(texts[at].encode())
    return ids


def _hashed(tags: Mapping[str, str], played: Played) -> str:
    # Programs differ in whether they write an unknown value as `?`, `????.??.??` or not at all.
    values = [" ".join(tags.get(name, "").split()) for name in _IDENTIFYING_TAGS]
    lines = [value if value.strip("?.:-") else "" for value in values] + [played.result or "", ""]
    header = unicodedata.normalize("NFC", "\n".join(lines))
    return xxhash.xxh3_128_hexdigest(header.encode() + played.signature)


def text_id(text: bytes) -> str:
    """The id of a game that cannot be read."""
    return xxhash.xxh3_128_hexdigest(text)
