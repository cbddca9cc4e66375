"""Whether two records with the same moves and different ids are one game from two archives."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from plymill.pipeline.pgn.names import Likeness, likeness, words_of
from plymill.pipeline.pgn.sites import game_url, site_id
from plymill.pipeline.pgn.tags import date_played
from plymill.schemas.players import FIDE, is_account, player_id
from plymill.schemas.tables import UNKNOWN_MONTH

# The same two players may well repeat a shorter game, as they do with prepared draws.
LONG_GAME_PLIES = 60

_TIME_TAGS = ("utctime", "time", "starttime")
_YEAR = re.compile(r"(?<!\d)[1-9]\d{3}(?!\d)")


@dataclass(frozen=True)
class Side:
    name: str
    player: str | None  # the id that the game states

    def likeness(self, other: Self) -> Likeness:
        if self.player == other.player:
            return Likeness.FITTING
        if all((side.player or "").startswith(FIDE) for side in (self, other)):
            return Likeness.NONE
        return likeness(self.name, other.name)


@dataclass(frozen=True)
class GameRecord:
    """What an archive says about a game. An empty value is unknown."""

    game_id: str
    has_site_id: bool
    dump_id: str
    text_hash: int
    ply_count: int
    result: str | None
    sides: tuple[Side, ...]
    date: tuple[int, ...]  # the year, the month and the day, as far as they are known
    round: tuple[int, ...]  # `3.12` is (3, 12)
    times: Mapping[str, str]
    event: frozenset[str]  # its words, without numbers

    @classmethod
    def of(
        cls, game: Mapping[str, Any], ply_count: int, result: str | None, tags: Mapping[str, str]
    ) -> Self:
        """Describe a candidate or a row of `games`. `tags` have lower-case names."""
        return cls(
            game["game_id"],
            site_id(tags) is not None,
            game["dump_id"],
            game["text_hash"],
            ply_count,
            result,
            sides_of(tags),
            _known_date(tags),
            tuple(map(int, re.findall(r"\d{1,9}", tags.get("round", "")))),
            {name: tags[name] for name in _TIME_TAGS if tags.get(name, "").strip("?.:-")},
            frozenset(filter(str.isalpha, words_of(tags.get("event", "")))),
        )

    def is_copy_of(self, other: Self) -> bool:
        """Say this of two games between people, with the same moves. In doubt, they are two."""
        if self.text_hash == other.text_hash:  # a fuller copy is stored under its original's id
            return True
        if self._contradicts(other):
            return False
        names = [[side.name for side in record.sides] for record in (self, other)]
        if self.dump_id == other.dump_id and names[0] == names[1]:
            return False  # their own archive tells them apart
        pairs = zip(self.sides, other.sides, strict=True)
        alike = min(ours.likeness(theirs) for ours, theirs in pairs)
        if self.ply_count >= LONG_GAME_PLIES:
            return alike >= Likeness.SAME_INITIAL
        return self._is_same_occasion(other) and alike >= Likeness.SIMILAR

    def _is_same_occasion(self, other: Self) -> bool:
        """Whether two records that agree both state the day, or the year and a round or event."""
        known = min(len(self.date), len(other.date))
        fewer, more = sorted((self.event, other.event), key=len)
        is_same_event = self.dump_id != other.dump_id and len(fewer) > 1 and fewer <= more
        return known == 3 or bool(known and (is_same_event or (self.round and other.round)))

    def _contradicts(self, other: Self) -> bool:
        return (
            not self.ply_count  # a forfeit has no moves to know it by
            or _differ(self.date, other.date)
            or _differ(self.round, other.round)
            or (self.has_site_id and other.has_site_id)
            or len({self.result, other.result} - {None}) > 1
            or any(other.times.get(name, time) != time for name, time in self.times.items())
        )


def sides_of(tags: Mapping[str, str]) -> tuple[Side, ...]:
    site, url = tags.get("site"), game_url(tags)
    names = {color: tags.get(color, "") for color in ("white", "black")}
    return tuple(
        Side(name, player_id(name, site, url, tags.get(f"{color}fideid")))
        for color, name in names.items()
    )


def is_between_people(tags: Mapping[str, str]) -> bool:
    """Say whether both players are named as people, and not as accounts.

    Only such a game can be spelled in two ways.
    """
    return all(side.player and not is_account(side.player) for side in sides_of(tags))


def _differ(ours: tuple[int, ...], theirs: tuple[int, ...]) -> bool:
    return ours[: len(theirs)] != theirs[: len(ours)]


def _known_date(tags: Mapping[str, str]) -> tuple[int, ...]:
    played = date_played(tags)
    if played.date:
        # Many archives write the first of January for an unknown day.
        return played.date.timetuple()[: 1 if played.date.timetuple().tm_yday == 1 else 3]
    if played.month != UNKNOWN_MONTH:
        return tuple(map(int, played.month.split("-")))
    return year_in(tags.get("date", ""))


def year_in(date: str) -> tuple[int, ...]:
    """Return the year that a date states, or nothing."""
    return tuple(map(int, _YEAR.findall(date)[:1]))
