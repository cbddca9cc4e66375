"""Who is who in a whole lake: the spellings that have one FIDE id, and the user's aliases."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.pipeline.lake.aliases import Alias
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.sides import (
    COLORS,
    SIDE_COLUMNS,
    is_between_lichess_accounts,
    stated_ids,
)
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.pgn.names import Likeness, likeness, surname_words, words_of
from plymill.schemas.players import (
    FIDE,
    LICHESS,
    account_id,
    hashed_part,
    is_account,
    lower_name,
    may_be_account,
    name_id,
    written_id,
)

# How often each name occurs with each stated id.
Spellings = Mapping[tuple[str | None, str], int]


class Roster:
    """Who is who in a lake.

    It holds nothing about an account without an alias, so online games do not make it grow.
    """

    def __init__(
        self, spellings: Spellings, sites: Iterable[str], aliases: Sequence[Alias] = ()
    ) -> None:
        """Index the spellings and aliases. `sites` are those on which the lake has accounts."""
        self.spellings, self._sites = spellings, {LICHESS, *filter(None, sites)}
        self._fide_ids = defaultdict[str | None, set[str]](set)
        for name, stated in spellings:
            if name and stated.startswith(FIDE) and name_id(name):
                self._fide_ids[name_id(name)].add(stated)
        # The ids that the aliases change, each with the id that it gets.
        self.joined = self._joined(aliases)

    @classmethod
    def of(cls, lake: Lake, aliases: Sequence[Alias] = ()) -> Self:
        """Read the roster from every analysis of the lake."""

        def read(state: LakeState) -> tuple[Spellings, set[str]]:
            spellings = Counter[tuple[str | None, str]]()
            sites = {file.account_site for file in state.files_of("games")}
            for games, color in (
                (games, color) for games in games_with_people(lake, state) for color in COLORS
            ):
                names = games[color].to_pylist()
                for name, stated in zip(names, stated_ids(games, color), strict=True):
                    if stated and is_account(stated):
                        sites.add(stated.partition(":")[0])
                    elif stated:
                        spellings[name, stated] += 1
            return spellings, sites

        return cls(*lake.consistently(read), aliases)

    def player(self, stated: str) -> str:
        """Return the `player_id` of a player for whom a game states this id."""
        own = self._with_fide_id(stated)
        return self.joined.get(own, own)

    def players(self, games: pa.Table, color: str) -> list[str | None]:
        """Return the `player_id` of one side of each game."""
        return [stated and self.player(stated) for stated in stated_ids(games, color)]

    def changed_ids(self) -> dict[str, str]:
        """Return the `player_id` of each stated id that is not its own."""
        stated = {each for _, each in self.spellings}.union(self.joined)
        return {each: self.player(each) for each in sorted(stated) if self.player(each) != each}

    def players_called(self, text: str) -> set[str]:
        """Return the players that a name or an id can mean. An account need not be in the lake."""
        if written := written_id(text):
            return {self.player(written)}
        sites = self._sites if may_be_account(name := text.strip()) else ()
        return self.people_called(name) | {self.player(account_id(site, name)) for site in sites}

    def people_called(self, text: str) -> set[str]:
        """Return the players in the lake, other than mere accounts, who have this name or id."""
        wanted = written_id(text) or name_id(text)
        found = self._people_by_id.get(wanted, set())
        return found | {self.joined[wanted]} if wanted in self.joined else found

    def lookalikes(self, text: str) -> set[str]:
        """Return the other people in the lake whose names fit this one, as `Anand,V` may."""
        meant = self.people_called(text)
        names = {name for player in meant for name in self.names_of(player)} or {text}
        if not meant and (written_id(text) or may_be_account(text)):
            return set()
        surnames = set[str]().union(*map(surname_words, names))
        has_fide_id = bool(meant) and all(player.startswith(FIDE) for player in meant)
        return {
            player
            for player, spellings in self._names_by_player.items()
            if player not in meant and not (has_fide_id and player.startswith(FIDE))
            for spelling in spellings
            if not surnames.isdisjoint(words_of(spelling))
            and all(likeness(name, spelling) == Likeness.FITTING for name in names)
        }

    def ids_of(self, player: str) -> set[str]:
        """Return every id that means this player: FIDE's, those of spellings, and accounts."""
        known = filter(None, (*self._people_by_id, *self.joined, player))
        return {each for each in known if self.player(each) == player}

    def has_namesakes(self, spelling: str) -> bool:
        """Whether several people in the lake have a name with this id."""
        return len(self._people_by_id.get(spelling, ())) > 1

    def knows(self, player: str) -> bool:
        """Whether an id can be in the lake. For an account, only its site is checked."""
        is_on_a_site = is_account(player) and player.partition(":")[0] in self._sites
        return is_on_a_site or player in self._people_by_id

    def names_of(self, player: str) -> set[str]:
        """Return the spellings of a person's name in the lake."""
        return self._names_by_player.get(player, set())

    def described(self, player: str) -> str:
        """Return a player's id for a message, with the fullest spelling of their name."""
        own = self.names_of(player)
        return f"{player} ({max(sorted(own), key=len)})" if own else player

    def is_only_the_word(self, player: str) -> bool:
        """Whether a player is known by one word alone, as an account without an alias is."""
        if player.startswith(FIDE) or player in self._joined_to or self.has_namesakes(player):
            return False
        return set(map(lower_name, self.names_of(player))) <= {hashed_part(player)}

    @functools.cached_property
    def _joined_to(self) -> set[str]:
        return set(self.joined.values())

    @functools.cached_property
    def _names_by_player(self) -> dict[str, set[str]]:
        names = defaultdict[str, set[str]](set)
        for name, stated in self.spellings:
            names[self.player(stated)].update(filter(None, [name]))
        return dict(names)

    @functools.cached_property
    def _people_by_id(self) -> dict[str | None, set[str]]:
        people = defaultdict[str | None, set[str]](set)
        for name, stated in self.spellings:
            for each in filter(None, (stated, name and name_id(name))):
                people[each].add(self.player(stated))
        return dict(people)

    def _with_fide_id(self, stated: str) -> str:
        own = self._fide_ids.get(stated, ())
        return next(iter(own)) if len(own) == 1 else stated

    def _joined(self, aliases: Sequence[Alias]) -> dict[str, str]:
        heads: dict[str, str] = {}

        def head_of(player: str) -> str:
            while player in heads:
                player = heads[player]
            return player

        for row in aliases:
            alias, player = (head_of(self._with_fide_id(each)) for each in (row.alias, row.player))
            if alias == player:
                continue
            if alias.startswith(FIDE) and not player.startswith(FIDE):
                alias, player = player, alias
            elif alias.startswith(FIDE) and (row.alias, row.player[: len(FIDE)]) != (alias, FIDE):
                raise UsageError(
                    printable(
                        f"{row.place} joins two people, {alias} and {player}. Remove the line. "
                        "If one person has both ids, write the two ids in place of the names."
                    )
                )
            heads[alias] = player
        return {alias: head_of(alias) for alias in heads}


def with_aliases(texts: Sequence[str], aliases: Sequence[Alias]) -> tuple[str, ...]:
    """Add to some names the ids that the aliases join them with, for a scan that has no roster."""
    ids = (each for row in aliases for each in (row.alias, row.player))
    roster = Roster({}, (each.partition(":")[0] for each in ids if is_account(each)), aliases)
    named = {player for text in texts for player in roster.players_called(text)}
    named |= {roster.player(each) for text in texts if (each := written_id(text) or name_id(text))}
    joined = (ids for ids in map(roster.ids_of, named) if len(ids) > 1)
    return tuple(sorted(set(texts).union(*joined)))


def games_with_people(
    lake: Lake, state: LakeState, columns: Iterable[str] = (), analysis: str | None = None
) -> Iterator[pa.Table]:
    """Yield, file by file, the games in which a player may be more than an account."""
    for file in state.files_of("games", analysis):
        if not file.account_site:
            is_online = is_between_lichess_accounts(lake.read(file, [*COLORS, "url"]))
            if not pc.all(is_online).as_py():
                rows = lake.read(file, list(dict.fromkeys([*SIDE_COLUMNS, *columns])))
                yield rows.filter(pc.invert(is_online))
