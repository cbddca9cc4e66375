"""Whom a name given to `delete` means: an account, or a person with all their spellings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.pipeline.lake.deleted_names import deleted_sites, with_person, with_player
from plymill.pipeline.lake.roster import Roster
from plymill.schemas.players import (
    ALL_SITES,
    OTHER_SITE,
    hashed_part,
    is_account,
    lower_name,
    may_be_account,
    name_id,
    written_id,
)
from plymill.schemas.records import Deletions


@dataclass(frozen=True)
class MeantPlayer:
    """Everything under which one player is to be kept out."""

    names: Mapping[str, Collection[str]] = field(default_factory=dict)  # each with its sites
    ids: frozenset[str] = frozenset()  # FIDE's, and those of a person's spellings
    has_namesakes: bool = False
    unclear: Collection[str] = ()  # ids of games without a FIDE id that may be a namesake's

    def added_to(self, deletions: Deletions) -> Deletions:
        for name, sites in self.names.items():
            if ALL_SITES not in deleted_sites(deletions, name):
                deletions = with_player(deletions, name, sites)
        if self.ids:
            return with_person(deletions, self.ids, has_namesakes=self.has_namesakes)
        return deletions


def known_player(roster: Roster, text: str, sites: Collection[str]) -> MeantPlayer | None:
    """Return the player whom the roster knows by this name or id. Two people are an error.

    It returns None for a word that is at most a name on some sites, for the caller to search.
    """
    if not (players := _players_called(roster, text, sites)):
        return None
    if len(players) > 1:
        people = " and ".join(map(roster.described, sorted(players)))
        raise UsageError(
            printable(
                f"'{text}' is the name of several people, so nothing was deleted: {people}. "
                "Give --player one of these ids."
            )
        )
    ids = roster.ids_of(player := players.pop())
    spellings = filter(None, map(name_id, roster.names_of(player)))
    unclear = {each for each in spellings if roster.names_of(each)} - ids
    names: dict[str, list[str]] = {}
    for site, _, name in sorted(each.partition(":") for each in ids if is_account(each)):
        names.setdefault(name, []).append(site)
    own = frozenset(each for each in ids if not is_account(each))
    return MeantPlayer(names, own, any(map(roster.has_namesakes, own)), sorted(unclear))


def _players_called(roster: Roster, text: str, sites: Collection[str]) -> set[str]:
    if written := written_id(text):
        return {roster.player(written)}
    if not may_be_account(text):
        return roster.people_called(text) or set(filter(None, [name_id(text)]))
    if sites and {ALL_SITES, OTHER_SITE}.isdisjoint(sites):
        players = {roster.player(f"{site}:{lower_name(text)}") for site in sites}
    else:
        players = roster.players_called(text)
    return {
        player
        for player in players
        if not (roster.is_only_the_word(player) and hashed_part(player) == lower_name(text))
    }
