"""The `game_id` of a game: its site's id, or else a hash that ignores how it was written."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from plymill.base.textfile import decode_game
from plymill.pipeline.ingest.formats.json_sites import IMPORT_DATE_TAG
from plymill.pipeline.ingest.games.batches import GameBatch
from plymill.pipeline.pgn.lines import Integers
from plymill.pipeline.pgn.replay import Played, play_games
from plymill.pipeline.pgn.sites import ID_TAGS, LICHESS_PAGES, is_chess_com_subpage, site_id
from plymill.pipeline.pgn.tags import DatePlayed, parse_date, read_tags

# PGN's Seven Tag Roster without the result, then the tags that tell one day's rematches apart.
_IDENTIFYING_TAGS = (
    *("event", "site", "date", "round", "white", "black"),
    *("utcdate", "utctime", "time", "starttime"),
)
TAGS_IN_AN_ID = (*ID_TAGS, "ficsgamesdbgameno", "result", *_IDENTIFYING_TAGS)
_UNREAD_BEFORE = re.compile(
    r'\[(?:LichessURL\s*"[^"]*|Result\s*"0[.,]5-0[.,]5)"\s*\]', re.IGNORECASE
)
_LICHESS_PREFIX = "https://lichess.org/"
_LICHESS_ID_LENGTH = 8


def game_ids(batch: GameBatch, rows: Integers) -> list[bytes]:
    """The ids of some games of a batch, as ASCII."""
    if not len(rows):
        return []
    sites = batch.tag("site").take(rows).cast(pa.binary())
    tails = pc.binary_slice(sites, len(_LICHESS_PREFIX), len(_LICHESS_PREFIX) + 9)
    in_dump_form = pc.and_(
        pc.and_(
            pc.starts_with(sites, _LICHESS_PREFIX),
            pc.equal(pc.binary_length(tails), _LICHESS_ID_LENGTH),
        ),
        pc.and_not(
            pc.ascii_is_alnum(tails.view(pa.string())),
            pc.is_in(tails, pa.array(LICHESS_PAGES, pa.binary())),
        ),
    )
    ids: list[bytes] = tails.to_numpy(zero_copy_only=False).tolist()
    others = np.flatnonzero(~in_dump_form.fill_null(False).to_numpy(zero_copy_only=False))
    for at, game_id in zip(others.tolist(), _ids_of(batch.texts(rows[others])), strict=True):
        ids[at] = game_id.encode()
    return ids


def former_identities(texts: Sequence[str], encoding: str | None) -> list[tuple[str, DatePlayed]]:
    """Each game's id and date as an earlier release, or a run without `encoding`, read them."""
    if encoding:
        texts = [decode_game(text.encode(encoding, "replace")) for text in texts]
    texts = [_UNREAD_BEFORE.sub("", text) for text in texts]
    dates = (_former_date(read_tags(text).values) for text in texts)
    return list(zip(_ids_of(texts, _former_site_id), dates, strict=True))


def _former_date(tags: Mapping[str, str]) -> DatePlayed:
    uploaded = parse_date(tags.get(IMPORT_DATE_TAG.lower()) or tags.get("utcdate"), None)
    return parse_date(None, tags.get("date")) if uploaded == DatePlayed() else uploaded


def _former_site_id(tags: Mapping[str, str]) -> str | None:
    return site_id({name: text for name, text in tags.items() if not is_chess_com_subpage(text)})


def _ids_of(
    texts: Sequence[str], id_in_tags: Callable[[Mapping[str, str]], str | None] = site_id
) -> list[str]:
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
