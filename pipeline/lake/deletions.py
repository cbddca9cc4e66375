"""Which rows a lake keeps out, decided from the salted hashes and the date in its log."""

import calendar
import datetime
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.lake.deleted_names import (
    NamedSide,
    deleted_person,
    game_hash,
    is_deleted_player,
    is_deleted_side,
)
from plymill.pipeline.lake.sides import COLORS, tag_values
from plymill.pipeline.pgn.lines import Mask
from plymill.pipeline.pgn.rejects import Reason
from plymill.pipeline.pgn.sites import game_url
from plymill.pipeline.pgn.tags import date_played, read_tags, tag_value
from plymill.schemas.players import fide_id, site_of
from plymill.schemas.records import Deletions
from plymill.schemas.summaries import KeptOut
from plymill.schemas.tables import NAME_COLUMNS, UNKNOWN_MONTH, mapped

DECIDING_COLUMNS = ["game_id", "month", "date", "white", "black", "url", "tags"]  # of `games`

# A rejected game's tags may be malformed, or lie anywhere in its text.
_NAME_TAG = re.compile(r"""\[\s*(?:white|black)\b[\s"'“”„]*(.*?)["'“”\s]*(?:\]|$)""", re.I | re.M)
# A record of JSON or CSV that is not a game has no tags, so any of its fields may be a name. A name
# may also hold separators, as "Surname, Name" does.
_SEPARATOR = re.compile(r'(["\\,;\t|/])')
_MOST_FIELDS_OF_A_NAME = 4
_JSON_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
# As in 1985.??.??, 198?.??.?? and 01/02/1985.
_YEAR = re.compile(r"(?<![\d?])\d[\d?]{3}(?![\d?])", re.ASCII)


class PlayerInRow(NamedTuple):
    row: int
    side: NamedSide


def kept_out(deletions: Deletions) -> KeptOut | None:
    if not (deletions.has_players or deletions.games or deletions.until):
        return None
    players = deletions.players.union(deletions.by_site)
    return KeptOut(len(players), len(deletions.games), deletions.until)


def is_deleted(deletions: Deletions, rows: pa.Table) -> Mask:
    """Mark the deleted rows of any table, as far as its ids, names, dates or PGN text can tell."""
    found = np.zeros(len(rows), bool)
    if deletions.all_games:
        for name in {"game_id", "former_id"}.intersection(rows.column_names):
            found |= _each(rows[name], lambda id_: game_hash(deletions, id_) in deletions.all_games)
        if "reason" in rows.column_names:
            found |= _is_record_of_deleted_game(deletions, rows)
    found[[player.row for player in deleted_players_in(deletions, rows)]] = True
    if deletions.until and "month" in rows.column_names:
        found |= is_played_until(deletions.until, rows)
    return found


def deleted_players_in(deletions: Deletions, rows: pa.Table) -> list[PlayerInRow]:
    """Find the deleted players in the rows of any table."""
    if not deletions.has_players:
        return []
    found = (*_deleted_names_in(deletions, rows), *_deleted_fide_ids_in(deletions, rows))
    named = list(dict.fromkeys(found))
    tags = _tags_of(rows, [row for row, _ in named])
    return [
        PlayerInRow(row, side)
        for (row, name), own in zip(named, tags, strict=True)
        for side in _sides_called(name, own)
        if is_deleted_side(deletions, side)
    ]


def _sides_called(name: str, tags: Mapping[str, str]) -> Iterator[NamedSide]:
    """Yield a name with each FIDE id that a game's tags give it, or once with none."""
    site = site_of(tags.get("site"), game_url(tags))
    colors = (color for color in COLORS if (tags.get(color) or "?") == name)
    for fide in {fide_id(tags.get(f"{color}fideid")) for color in colors} or {None}:
        yield NamedSide(name, site, fide)


def _deleted_fide_ids_in(deletions: Deletions, rows: pa.Table) -> Iterator[tuple[int, str]]:
    """Yield the name beside each deleted FIDE id, with its row."""
    if not deletions.people:
        return
    sides: Iterable[Iterable[tuple[str | None, str | None]]]
    if "tags" in rows.column_names:
        sides = (
            zip(rows[c].to_pylist(), tag_values(rows, f"{c}fideid"), strict=True) for c in COLORS
        )
    elif "text" in rows.column_names:
        texts = rows["text"].fill_null("").to_pylist()
        tags = [read_tags(text).values if "fideid" in text.lower() else {} for text in texts]
        sides = (((own.get(c), own.get(f"{c}fideid")) for own in tags) for c in COLORS)
    else:
        return
    for side in sides:
        for row, (name, tag) in enumerate(side):
            if tag and deleted_person(deletions, NamedSide("", fide=fide_id(tag))):
                yield row, name or "?"


def is_played_until(until: datetime.date, rows: pa.Table) -> Mask:
    """A game without a day counts once its whole month does, and without a month its whole year."""
    found = _each(rows["month"], lambda month: month_is_over_by(month, until))
    if "date" in rows.column_names:
        found |= _each(rows["date"], lambda date: date <= until)
    elif "text" in rows.column_names:
        found |= _each(rows["text"], lambda text: _date_in(text) <= until)
    last_days = last_days_without_month(rows)
    found[[row for row, day in last_days.items() if day and day <= until]] = True
    return found


def last_days_without_month(rows: pa.Table) -> dict[int, datetime.date | None]:
    """Give the last day of the year for each row whose month is unknown.

    It is None if the year is unknown too.
    """
    places = np.flatnonzero(pc.equal(rows["month"], UNKNOWN_MONTH).to_numpy()).tolist()
    return dict(zip(places, map(_end_of_year, _tags_of(rows, places)), strict=True))


def month_is_over_by(month: str, day: datetime.date) -> bool:
    if month == UNKNOWN_MONTH:
        return False
    year, number = map(int, month.split("-"))
    return datetime.date(year, number, calendar.monthrange(year, number)[1]) <= day


def _deleted_names_in(deletions: Deletions, rows: pa.Table) -> Iterator[tuple[int, str]]:
    """Yield the names that are deleted on some site, each with its row."""
    if columns := [rows[name] for name in NAME_COLUMNS if name in rows.column_names]:
        for names in columns:
            is_found = _each(names, lambda name: is_deleted_player(deletions, name))
            places = np.flatnonzero(is_found).tolist()
            yield from zip(places, names.filter(is_found).to_pylist(), strict=True)
    elif "text" in rows.column_names:
        has_reasons = "reason" in rows.column_names
        reasons = rows["reason"].to_pylist() if has_reasons else [None] * len(rows)
        for row, names in enumerate(
            map(_names_in, rows["text"].fill_null("").to_pylist(), reasons)
        ):
            found = {name.strip(' "\t\n') for name in names if is_deleted_player(deletions, name)}
            yield from ((row, name) for name in sorted(found))


def _names_in(text: str, reject_reason: str | None) -> Iterator[str]:
    tags = read_tags(text).values
    yield from filter(None, (tags.get("white"), tags.get("black")))
    if reject_reason:
        yield from map(tag_value, _NAME_TAG.findall(text))
    if reject_reason == Reason.BAD_RECORD:
        for record in {text, *map(_unescaped, tags.values())}:
            yield from _runs_of_fields(record)


def _runs_of_fields(record: str) -> Iterator[str]:
    pieces = _SEPARATOR.split(record)  # the fields, with the separators between them
    for start in range(0, len(pieces), 2):
        for end in range(start + 1, min(start + 2 * _MOST_FIELDS_OF_A_NAME, len(pieces) + 1), 2):
            yield (fields := "".join(pieces[start:end]))
            if "," in fields:  # reading a row of CSV drops the space after a comma
                yield fields.replace(",", ", ")


def _unescaped(record: str) -> str:
    def characters(escapes: re.Match[str]) -> str:
        return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", "replace")

    return _JSON_ESCAPES.sub(characters, record)


def _is_record_of_deleted_game(deletions: Deletions, rejects: pa.Table) -> Mask:
    """A record that could not be read is not stored under its game's id."""

    def has_id(text: str) -> bool:
        return any(
            game_hash(deletions, id_) in deletions.all_games for id_ in _SEPARATOR.split(text)
        )

    is_record = pc.equal(rejects["reason"], Reason.BAD_RECORD.value)
    return _each(pc.if_else(is_record, rejects["text"], None), has_id)


def _tags_of(rows: pa.Table, places: list[int]) -> list[Mapping[str, str]]:
    """Return some rows' tags by their lower-case names, as far as the table has them."""
    if not places:
        return []
    if "tags" in rows.column_names:
        games = rows.select(["tags", "url", *COLORS]).take(places).to_pylist()
        return [
            {"gameurl": game["url"] or "", **{color: game[color] or "" for color in COLORS}}
            | {tag.lower(): text for tag, text in game["tags"] or ()}
            for game in games
        ]
    if "text" in rows.column_names:
        return [read_tags(text or "").values for text in rows["text"].take(places).to_pylist()]
    return [{}] * len(places)


def _end_of_year(tags: Mapping[str, str]) -> datetime.date | None:
    for name in ("date", "utcdate"):
        if (found := _YEAR.search(tags.get(name, ""))) and not found[0].startswith("0"):
            return datetime.date(int(found[0].replace("?", "9")), 12, 31)
    return None


def _date_in(text: str) -> datetime.date:
    return date_played(read_tags(text).values).date or datetime.date.max


def _each(values: pa.ChunkedArray, test: Callable[..., bool]) -> Mask:
    """Test each value. The result for NULL is False."""
    passed = mapped(values, test, pa.bool_()).fill_null(False)
    return np.array(passed.to_numpy(zero_copy_only=False))
