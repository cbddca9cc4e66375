"""Which games a lake keeps out, decided from the salted hashes in its log."""

import calendar
import datetime
import hashlib
import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from plymill.pipeline.pgn.lines import Mask
from plymill.pipeline.pgn.rejects import Reason
from plymill.pipeline.pgn.tags import date_played, name_key, read_tags, tag_value
from plymill.schemas.records import Deletions
from plymill.schemas.summaries import KeptOut
from plymill.schemas.tables import NAME_COLUMNS, UNKNOWN_MONTH, mapped

DECIDING_COLUMNS = ["game_id", "month", "date", "white", "black"]  # of `games`

# A rejected game's tags may be malformed, or lie anywhere in its text.
_NAME_TAG = re.compile(r"""\[\s*(?:white|black)\b[\s"'“”„]*(.*?)["'“”\s]*(?:\]|$)""", re.I | re.M)
# A record of JSON or CSV that is not a game has no tags, so any of its fields may be a name.
_FIELD_SEPARATORS = (re.compile(r'["\\]'), re.compile(r'["\\,;\t|/]'))
_MOST_PIECES_OF_A_NAME = 24  # words, and the characters between them


@dataclass(frozen=True)
class GamesToDelete:
    """What a user has named, before it is hashed."""

    players: tuple[str, ...] = ()
    game_ids: tuple[str, ...] = ()
    until: datetime.date | None = None

    def added_to(self, deletions: Deletions) -> Deletions:
        salt = deletions.salt or secrets.token_hex(16)
        return Deletions(
            salt,
            deletions.players | {_player_hash(salt, name) for name in self.players},
            deletions.games | {_hash(salt, game_id) for game_id in self.game_ids},
            max(filter(None, (deletions.until, self.until)), default=None),
        )

    def taken_from(self, deletions: Deletions) -> Deletions:
        """Here `until` is the last day that stays deleted, and `date.min` keeps none."""
        salt, until = deletions.salt, deletions.until
        if self.until and until:
            until = min(until, self.until)
        return replace(
            deletions,
            players=deletions.players - {_player_hash(salt, name) for name in self.players},
            games=deletions.games - {_hash(salt, game_id) for game_id in self.game_ids},
            until=None if until == datetime.date.min else until,
        )


def kept_out(deletions: Deletions) -> KeptOut | None:
    if not (deletions.players or deletions.games or deletions.until):
        return None
    return KeptOut(len(deletions.players), len(deletions.games), deletions.until)


def is_deleted(deletions: Deletions, rows: pa.Table) -> Mask:
    """For each row of any table, as far as its columns can tell: ids, names, dates or PGN text."""
    found = np.zeros(len(rows), bool)
    if deletions.games:
        for name in {"game_id", "former_id"}.intersection(rows.column_names):
            found |= _each(rows[name], lambda id_: _hash(deletions.salt, id_) in deletions.games)
        if "reason" in rows.column_names:
            found |= _is_record_of_deleted_game(deletions, rows)
    if deletions.players:
        found |= _has_deleted_player(deletions, rows)
    if deletions.until and "month" in rows.column_names:
        found |= _is_played_until(deletions.until, rows)
    return found


def is_deleted_player(deletions: Deletions, name: str) -> bool:
    return _player_hash(deletions.salt, name) in deletions.players


def mentions_deleted_player(deletions: Deletions, text: str) -> bool:
    """Whether some consecutive words of a text, such as a file's name, are such a name."""
    if not deletions.players:
        return False
    edges = sorted({edge for word in re.finditer(r"[^\W_]+|.", text) for edge in word.span()})
    pieces = {
        text[start:end]
        for number, start in enumerate(edges, 1)
        for end in edges[number : number + _MOST_PIECES_OF_A_NAME]
    }
    return any(is_deleted_player(deletions, piece) for piece in pieces)


def month_is_over_by(month: str, day: datetime.date) -> bool:
    if month == UNKNOWN_MONTH:
        return False
    year, number = map(int, month.split("-"))
    return datetime.date(year, number, calendar.monthrange(year, number)[1]) <= day


def _has_deleted_player(deletions: Deletions, rows: pa.Table) -> Mask:
    def is_among(names: Iterable[str]) -> bool:
        return any(is_deleted_player(deletions, name) for name in names)

    if columns := [name for name in NAME_COLUMNS if name in rows.column_names]:
        masks = [_each(rows[name], lambda player: is_among([player])) for name in columns]
        return np.asarray(np.any(masks, axis=0))
    if "text" not in rows.column_names:
        return np.zeros(len(rows), bool)
    reasons = rows["reason"].to_pylist() if "reason" in rows.column_names else [None] * len(rows)
    names = map(_names_in, rows["text"].fill_null("").to_pylist(), reasons)
    return np.fromiter(map(is_among, names), bool, len(rows))


def _names_in(text: str, reject_reason: str | None) -> Iterator[str]:
    tags = read_tags(text).values
    yield from filter(None, (tags.get("white"), tags.get("black")))
    if reject_reason:
        yield from map(tag_value, _NAME_TAG.findall(text))
    if reject_reason == Reason.BAD_RECORD:
        yield from _fields(text)


def _is_record_of_deleted_game(deletions: Deletions, rejects: pa.Table) -> Mask:
    """A record that could not be read is not stored under its game's id."""

    def has_id(text: str) -> bool:
        return any(_hash(deletions.salt, field) in deletions.games for field in _fields(text))

    is_record = pc.equal(rejects["reason"], Reason.BAD_RECORD.value)
    return _each(pc.if_else(is_record, rejects["text"], None), has_id)


def _fields(record: str) -> list[str]:
    return [field for separator in _FIELD_SEPARATORS for field in separator.split(record)]


def _is_played_until(until: datetime.date, rows: pa.Table) -> Mask:
    """A game without a day counts once its whole month does."""
    found = _each(rows["month"], lambda month: month_is_over_by(month, until))
    if "date" in rows.column_names:
        found |= _each(rows["date"], lambda date: date <= until)
    elif "text" in rows.column_names:
        found |= _each(rows["text"], lambda text: _date_in(text) <= until)
    return found


def _date_in(text: str) -> datetime.date:
    return date_played(read_tags(text).values).date or datetime.date.max


def _each(values: pa.ChunkedArray, test: Callable[..., bool]) -> Mask:
    """NULL fails."""
    passed = mapped(values, test, pa.bool_()).fill_null(False)
    return np.array(passed.to_numpy(zero_copy_only=False))


def _player_hash(salt: str, name: str) -> str:
    return _hash(salt, name_key(name.strip(' "\t\n')))  # an earlier reader kept some quotes


def _hash(salt: str, text: str) -> str:
    content = text.encode(errors="replace")
    return hashlib.blake2b(content, digest_size=16, salt=bytes.fromhex(salt)).hexdigest()
