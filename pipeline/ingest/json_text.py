"""Turning JSON into a stream of PGN: one value on each line, or one value in the whole file."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from plymill.base.textfile import decode_game
from plymill.pipeline.ingest.damage import CutShortError, DamageError
from plymill.pipeline.ingest.site_games import ChessComGame, LichessGame, tag_lines
from plymill.pipeline.pgn.game import TOO_LARGE_DETAIL, UNREADABLE_TAG
from plymill.pipeline.pgn.limits import FLOOD_GAMES, MAX_GAME_BYTES, MAX_JSON_VALUE_BYTES, MIB

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_JSON = re.compile(rb'(?:%b)?\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:' % _BYTE_ORDER_MARK)
_KEY_OF_A_GAME = re.compile(
    rb'"games"\s*:\s*\[\s*[{\]]|"(?:moves|pgn)"\s*:\s*"|"players"\s*:\s*\{\s*"(?:white|black)"'
)
# Only then is each line a value. Otherwise the file is laid out for people.
_LINE_BY_LINE = re.compile(rb"[^\r\n]*(?:\}[ \t]*[\r\n]\s*(?:\{|\Z)|[\r\n]+\{)")
_EXCERPT_BYTES = 2000
_Fields = dict[str, msgspec.Raw]


def is_json(head: bytes) -> bool:
    return bool(_JSON.match(head))


def holds_games(head: bytes) -> bool:
    return is_json(head) and bool(_KEY_OF_A_GAME.search(head))


def pgn_of(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """A piece for each game. A record that is no game becomes one that is rejected by name."""
    first = next(blocks).removeprefix(_BYTE_ORDER_MARK).lstrip()
    if not holds_games(first):
        raise DamageError(
            "is JSON, but not games as Lichess's API or Chess.com's archives give them. Export "
            "the games as PGN."
        )
    by_line = first.startswith(b"{") and bool(_LINE_BY_LINE.match(first))
    unreadable_in_a_row = 0
    for value, is_last in _values(itertools.chain([first], blocks), by_line):
        for text, is_game in _games_in(value, is_last):
            unreadable_in_a_row = 0 if is_game else unreadable_in_a_row + 1
            if unreadable_in_a_row > FLOOD_GAMES:
                raise DamageError(f"has over {FLOOD_GAMES:,} records in a row that are no games.")
            yield f"{text}\n\n".encode()


def _values(blocks: Iterable[bytes], by_line: bool) -> Iterator[tuple[bytes, bool]]:
    """Each with whether the file ends in it."""
    held, size = list[bytes](), 0
    for block in blocks:
        if by_line and (end := max(block.rfind(b"\n"), block.rfind(b"\r")) + 1):
            lines = re.findall(rb"[^\s][^\r\n]*", b"".join([*held, block[:end]]))
            yield from ((line.removeprefix(_BYTE_ORDER_MARK), False) for line in lines)
            held, size, block = [], 0, block[end:]
        held.append(block)
        if (size := size + len(block)) > MAX_JSON_VALUE_BYTES:
            raise DamageError(
                f"has a JSON value of over {MAX_JSON_VALUE_BYTES // MIB} MiB. Write one game on "
                "each line."
            )
    if rest := b"".join(held).strip(b" \t\r\n\x1a"):
        yield rest, True


def _games_in(value: bytes, is_last: bool) -> Iterator[tuple[str, bool]]:
    try:
        found: Any = msgspec.json.decode(value, type=_Fields | list[msgspec.Raw])
        if isinstance(found, dict):
            found = (
                msgspec.json.decode(found["games"], type=list[msgspec.Raw])
                if "games" in found
                else [value]
            )
    except (ValueError, RecursionError) as error:
        if is_last and "truncated" in str(error):
            raise CutShortError("its JSON stops in the middle of a value") from None
        if is_last and len(value) > _EXCERPT_BYTES * 10:
            raise DamageError(f"cannot be read as JSON ({error}). Download it again.") from None
        yield _stand_in(value, error), False
        return
    for record in map(bytes, found):
        try:
            yield _game(record), True
        except (ValueError, OverflowError, RecursionError) as error:
            yield _stand_in(record, error), False


def _game(record: bytes) -> str:
    if len(record) > MAX_GAME_BYTES:
        raise ValueError(TOO_LARGE_DETAIL)
    text = decode_game(record)
    # Not strict, since a data frame may have turned 1500 into 1500.0 or "1500".
    if "players" in msgspec.json.decode(text, type=_Fields):
        return msgspec.json.decode(text, type=LichessGame, strict=False).as_pgn()
    return msgspec.json.decode(text, type=ChessComGame, strict=False).as_pgn()


def _stand_in(record: bytes, error: Exception) -> str:
    """It has an eval so that `--evals embedded` rejects it too, instead of filtering it out."""
    excerpt = decode_game(record[:_EXCERPT_BYTES])
    tags = {"Event": "?", UNREADABLE_TAG: str(error)[:200], "Record": excerpt}
    return f"{tag_lines(tags)}\n{{ [%eval 0] }} *"
