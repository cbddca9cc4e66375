"""Turning the sites' JSON into a stream of PGN."""

import itertools
import json
import re
from collections.abc import Iterator

import msgspec

from plymill.base.textfile import decode_game
from plymill.pipeline.ingest.dump_errors import DamageError
from plymill.pipeline.ingest.formats.json_records import BYTE_ORDER_MARK, EMPTY_LIST, records_of
from plymill.pipeline.ingest.formats.json_sites import ChessComGame, LichessGame
from plymill.pipeline.ingest.formats.pgn_writer import EXCERPT_LENGTH, stand_in
from plymill.pipeline.pgn.game import TOO_LARGE_DETAIL
from plymill.pipeline.pgn.limits import FLOOD_GAMES, MAX_GAME_BYTES

_JSON = re.compile(rb'(?:%b)?\s*(?>\[\s*)*+\{\s*"[^"\n]*"\s*:' % BYTE_ORDER_MARK)
_KEY_OF_A_GAME = re.compile(
    rb'"games"\s*:\s*\[\s*[{\]]|"(?:moves|pgn)"\s*:\s*"|"players"\s*:\s*\{\s*"(?:white|black)"'
)
# A data frame writes null or NaN in every field that a game lacks and another game has.
_SLOW_DECODER = json.JSONDecoder(
    parse_constant=lambda _: None,
    object_hook=lambda fields: {name: value for name, value in fields.items() if value is not None},
)


def is_json(head: bytes) -> bool:
    return bool(_JSON.match(head))


def holds_games(head: bytes) -> bool:
    return is_json(head) and bool(_KEY_OF_A_GAME.search(head))


def pgn_of(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Each game's PGN. A record that is not a game becomes a placeholder that is rejected."""
    first = next(blocks).removeprefix(BYTE_ORDER_MARK).lstrip()
    if not holds_games(first):
        raise DamageError(
            "is JSON, but not games as Lichess's API or Chess.com's archives give them. Export "
            "the games as PGN."
        )
    since_last_game = 0
    for record in records_of(itertools.chain([first], blocks)):
        since_last_game += 1
        if since_last_game > FLOOD_GAMES:
            raise DamageError(f"has over {FLOOD_GAMES:,} records in a row that are not games.")
        if record == EMPTY_LIST:
            continue
        try:
            text = _game(record).encode()
            since_last_game = 0
        except (ValueError, OverflowError, RecursionError) as error:
            excerpt = decode_game(record[:EXCERPT_LENGTH])
            text = stand_in(str(error), {"Record": excerpt}).encode(errors="replace")
        yield text + b"\n\n"


def _game(record: bytes) -> str:
    if len(record) > MAX_GAME_BYTES:
        raise ValueError(TOO_LARGE_DETAIL)
    text = decode_game(record)
    try:
        has_absent_fields = "null" in text or "NaN" in text
        fields = _SLOW_DECODER.decode(text) if has_absent_fields else msgspec.json.decode(text)
    except ValueError as error:
        raise ValueError(f"it is not valid JSON ({error})") from None
    # Not strict, since a data frame may have turned 1500 into 1500.0 or "1500".
    if isinstance(fields, dict) and "players" in fields:
        return msgspec.convert(fields, LichessGame, strict=False).as_pgn()
    return msgspec.convert(fields, ChessComGame, strict=False).as_pgn()
