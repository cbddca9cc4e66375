"""A draft of the file of aliases. It joins two players only if nobody else could be meant."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from plymill.base.plaintext import counted
from plymill.pipeline.lake.aliases import Alias
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.roster import Roster, games_with_people
from plymill.pipeline.lake.sides import COLORS, tag_values
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.pgn.names import Likeness, likeness, surname_words, words_of
from plymill.pipeline.pgn.same_game import year_in
from plymill.schemas.players import FIDE, is_account, name_id
from plymill.schemas.tables import TEXT, column

DRAFT = pa.schema(
    [
        column("alias", TEXT, "A spelling, or a `player_id`."),
        column("player", TEXT, "Whose it is. NULL if the user must decide."),
        column("note", TEXT, "The games and years of both, or the players that it could be."),
    ]
)
_LONGEST_CAREER_YEARS = 80
_SHOWN_CANDIDATES = 5


@dataclass
class _Person:
    id: str
    name: str = ""  # the fullest spelling
    games: dict[str, int] = field(default_factory=dict)  # by analysis
    years: set[int] = field(default_factory=set)
    opponents_of_that_name: set[str] = field(default_factory=set)

    @property
    def has_fide_id(self) -> bool:
        return self.id.startswith(FIDE)

    @property
    def career(self) -> str:
        years = sorted({min(self.years), max(self.years)}) if self.years else []
        facts = [counted(max(self.games.values()), "game"), " to ".join(map(str, years))]
        return ", ".join(filter(None, [*facts, self.id if self.has_fide_id else ""]))


def draft_aliases(lake: Lake, aliases: Sequence[Alias]) -> pa.Table:
    """Return the rows of `aliases`, and then a row for each other player who may be another."""
    roster = Roster.of(lake, aliases)
    people = lake.consistently(lambda state: _people(lake, state, roster))
    alike = _alike(people)
    rows: list[tuple[str, str | None, str]] = []
    for group in _groups(alike):
        best, *others = members = sorted(map(people.__getitem__, group), key=_fullest_first)
        is_sure = _are_one_person(members)
        for place, person in enumerate(others, 1):
            fuller = [each for each in members[:place] if each.id in alike[person.id]]
            if is_sure:
                note = f"{person.career}; the other has {best.career}"
                rows.append((_cell(person, roster), _cell(best, roster), note))
            elif fuller:
                rows.append((_cell(person, roster), None, _doubt(person, fuller)))
    rows.sort(key=lambda row: (row[1] is None, row[0].casefold()))
    rows[:0] = (
        (*row.cells, "" if roster.knows(row.alias) else "this alias is not in the lake")
        for row in aliases
    )
    return pa.Table.from_pylist([dict(zip(DRAFT.names, row, strict=True)) for row in rows], DRAFT)


def _people(lake: Lake, state: LakeState, roster: Roster) -> dict[str, _Person]:
    people: dict[str, _Person] = {}
    for games in games_with_people(lake, state, ["analysis", "month"]):
        sides = (zip(games[c].to_pylist(), roster.players(games, c), strict=True) for c in COLORS)
        facts = (
            games["analysis"].to_pylist(),
            games["month"].to_pylist(),
            tag_values(games, "date"),
        )
        for analysis, month, date, *pair in zip(*facts, *sides, strict=True):
            for (name, player), (other_name, opponent) in (pair, pair[::-1]):
                if not (name and player) or is_account(player):
                    continue
                person = people.get(player) or people.setdefault(player, _Person(player))
                person.name = min(person.name, name.strip(), key=lambda each: (-len(each), each))
                person.games[analysis] = person.games.get(analysis, 0) + 1
                person.years.update(year_in(month) or year_in(date or ""))
                if opponent and not surname_words(name).isdisjoint(words_of(other_name or "")):
                    person.opponents_of_that_name.add(opponent)
    return people


def _alike(people: Mapping[str, _Person]) -> dict[str, set[str]]:
    """Return, for each player, the others that they could be."""
    # Only names that share a surname and an initial are compared, since a lake may have very many.
    by_initial = defaultdict[str, defaultdict[str, list[_Person]]](lambda: defaultdict(list))
    for person in people.values():
        for surname in surname_words(person.name):
            others = list(words_of(person.name))
            others.remove(surname)
            for initial in {word[0] for word in others} or {""}:
                by_initial[surname][initial].append(person)
    alike = defaultdict[str, set[str]](set)
    for lists in by_initial.values():
        without_given_name = lists.pop("", [])
        for some in lists.values():
            pairs = (*itertools.combinations(some, 2), *itertools.product(without_given_name, some))
            for one, other in pairs:
                if _likeness(one, other) >= Likeness.SIMILAR:
                    alike[one.id].add(other.id)
                    alike[other.id].add(one.id)
    return alike


def _likeness(one: _Person, other: _Person) -> Likeness:
    are_two = (one.has_fide_id and other.has_fide_id) or other.id in one.opponents_of_that_name
    return Likeness.NONE if are_two else likeness(one.name, other.name)


def _groups(alike: Mapping[str, set[str]]) -> Iterator[set[str]]:
    """Yield the sets of players that are linked by likeness, directly or through others."""
    left = set(alike)
    while left:
        group, new = set[str](), {left.pop()}
        while new:
            group |= new
            new = set[str]().union(*map(alike.__getitem__, new)) - group
        left -= group
        yield group


def _are_one_person(group: Sequence[_Person]) -> bool:
    years = [year for person in group for year in person.years]
    return max(years, default=0) - min(years, default=0) <= _LONGEST_CAREER_YEARS and all(
        _likeness(one, other) == Likeness.FITTING and _adds_only_initials(one.name, other.name)
        for one, other in itertools.combinations(group, 2)
    )


def _adds_only_initials(one: str, other: str) -> bool:
    """Say whether two names differ only by initials.

    `Petrosian, Tigran V` adds an initial. `Wang, Hao Yuan` may be another than `Wang, Hao`.
    """
    if "," in one and "," in other and surname_words(one) != surname_words(other):
        return False
    fewer, more = sorted((words_of(one), words_of(other)), key=len)
    written_out = [sum(len(word) > 1 for word in words) for words in (fewer, more)]
    is_abbreviated = written_out[0] < len(fewer)
    return len(fewer) > 1 and (is_abbreviated or written_out[1] <= written_out[0])


def _fullest_first(person: _Person) -> tuple[bool, int, int, str]:
    letters = sum(map(len, words_of(person.name)))
    return not person.has_fide_id, -letters, -max(person.games.values()), person.id


def _cell(person: _Person, roster: Roster) -> str:
    """Return the name if it means this player, and if a spreadsheet would take it as text."""
    spelling = name_id(person.name)
    is_plain = person.name[0].isalpha() and person.name.isprintable() and ":" not in person.name
    is_theirs = spelling and roster.player(spelling) == person.id
    return person.name if is_plain and is_theirs else person.id


def _doubt(person: _Person, candidates: Sequence[_Person]) -> str:
    shown = " or ".join(f"{each.name} ({each.career})" for each in candidates[:_SHOWN_CANDIDATES])
    return (
        f"{person.career}; could be {shown}{' or others' * (len(candidates) > _SHOWN_CANDIDATES)}"
    )
