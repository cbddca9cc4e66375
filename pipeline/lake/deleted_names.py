"""Recording deleted players and games as salted hashes, and finding their names in free text."""

import hashlib
import re
import secrets
import urllib.parse
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from plymill.schemas.players import (
    ALL_SITES,
    FIDE,
    OTHER_SITE,
    fide_id,
    folded_name,
    is_account,
    lower_name,
    may_be_account,
    name_id,
    written_id,
)
from plymill.schemas.records import Deletions

HIDDEN_NAME = "(deleted)"
# The keys of any record under which a text comes from the user's files, addresses or filters.
FREE_TEXT_KEYS = (
    *("problems", "dump", "dumps", "left", "still_arriving", "passed_over"),
    *("players", "terminations"),
)

_MOST_PIECES_OF_A_NAME = 24  # words, and the characters between them
# The name of a monthly dump counts as one word, so that it survives a player called "standard".
_PIECE = re.compile(
    rf"{re.escape(HIDDEN_NAME)}|lichess_db_\w+_\d{{4}}-\d\d[.\w]*|[^\W_]+|.", re.DOTALL
)
_WORDS_OF_A_FILE_NAME = re.compile(r"[^\W_]+(?:[ _-][^\W_]+){1,3}")

# It marks the key of a person whose spellings do not cover a namesake who has a FIDE id.
_HAS_NAMESAKES = "known:"

Record = TypeVar("Record", bound=msgspec.Struct)


class NamedSide(NamedTuple):
    """A player as one row has them. What the row does not say is None."""

    name: str
    site: str | None = None
    fide: str | None = None  # as `fide_id` gives it


def salted(deletions: Deletions) -> Deletions:
    return deletions if deletions.salt else replace(deletions, salt=secrets.token_hex(16))


def game_hash(deletions: Deletions, game_id: str) -> str:
    return _hash(deletions, game_id)


def deleted_sites(deletions: Deletions, name: str) -> Collection[str]:
    """Return the sites on which the lake keeps out exactly this name, in any letter case."""
    if deletions.players and _former_player_hash(deletions, name) in deletions.players:
        return (ALL_SITES,)
    return deletions.by_site.get(_player_hash(deletions, name), ()) if deletions.by_site else ()


def deleted_person(deletions: Deletions, side: NamedSide) -> str | None:
    """Return the key in `by_site` of the deleted person whom a side's FIDE id or name means."""
    if not deletions.people:
        return None
    if side.fide and (key := deletions.people.get(_hash(deletions, side.fide))):
        return key
    name = _bare(side.name)
    if not side.fide and may_be_account(name) and side.site not in (None, OTHER_SITE):
        return None
    key = deletions.people.get(_hash(deletions, written_id(name) or name_id(name) or ""))
    return None if key and side.fide and key.startswith(_HAS_NAMESAKES) else key


def is_deleted_side(deletions: Deletions, side: NamedSide) -> bool:
    """Whether the player is kept out on the side's site, or on any if the site is unknown."""
    return _entry_of(deletions, side) is not None


def is_deleted_player(deletions: Deletions, text: str) -> bool:
    """Whether a name, or an id that a user wrote, is that of a player who is kept out anywhere."""
    if ":" in text and (written := written_id(text)) and is_account(written):
        text = written.partition(":")[2]
    return is_deleted_side(deletions, NamedSide(text))


def _entry_of(deletions: Deletions, side: NamedSide) -> tuple[str, str] | None:
    """Return the key and the site in `by_site` that cover a side."""
    if site := covering_site(deleted_sites(deletions, side.name), side.site):
        return _player_hash(deletions, side.name), site
    person = deleted_person(deletions, side)
    return (person, OTHER_SITE) if person else None


def covering_site(sites: Collection[str], site: str | None) -> str | None:
    """Return the one of `sites` that a game of `site` belongs to. An unknown site may be any."""
    return next((each for each in sites if site is None or each in (site, ALL_SITES)), None)


def with_player(deletions: Deletions, name: str, sites: Iterable[str]) -> Deletions:
    key = _player_hash(deletions, name)
    own = dict.fromkeys(sites, frozenset[str]()) | deletions.by_site.get(key, {})
    return replace(deletions, by_site=deletions.by_site | {key: own})


def with_person(deletions: Deletions, ids: Collection[str], *, has_namesakes: bool) -> Deletions:
    """Keep out a person under each of these ids, which are FIDE's or those of spellings."""
    hashes = sorted(_hash(deletions, each) for each in ids)
    earlier = filter(None, map(deletions.people.get, hashes))
    mark = _HAS_NAMESAKES if has_namesakes or any(each.startswith(FIDE) for each in ids) else ""
    key = next((key for key in earlier if key.startswith(mark)), mark + hashes[0])
    return replace(
        deletions,
        by_site={key: {OTHER_SITE: frozenset()}} | deletions.by_site,
        people=dict.fromkeys(hashes, key) | deletions.people,
    )


def with_players_games(deletions: Deletions, games: Iterable[tuple[NamedSide, str]]) -> Deletions:
    """Return the deletions with these games of deleted players added.

    Each is a side and a game's id.
    """
    hashes = defaultdict[NamedSide, set[str]](set)
    for side, game_id in games:
        hashes[side].add(game_hash(deletions, game_id))
    by_site = dict(deletions.by_site)
    for side, ids in hashes.items():
        if entry := _entry_of(deletions, side):
            key, site = entry
            own = by_site.get(key, {})
            by_site[key] = own | {site: own.get(site, frozenset()) | ids}
    return replace(deletions, by_site=by_site)


def without_person(deletions: Deletions, key: str) -> Deletions:
    """Admit a person under all their spellings, with the games that were found."""
    return replace(
        deletions,
        by_site={each: sites for each, sites in deletions.by_site.items() if each != key},
        people={each: own for each, own in deletions.people.items() if own != key},
    )


def without_player(deletions: Deletions, name: str, sites: Collection[str]) -> Deletions:
    """Admit the player on these sites, with the games that were found there."""
    by_site, players = dict(deletions.by_site), deletions.players
    own = by_site.pop(key := _player_hash(deletions, name), {})
    if ALL_SITES in sites:
        players -= {_former_player_hash(deletions, name)}
    elif rest := {site: ids for site, ids in own.items() if site not in sites}:
        by_site[key] = rest
    return replace(deletions, players=players, by_site=by_site)


def admits_more(deletions: Deletions, earlier: Deletions) -> bool:
    """Whether some of the earlier deletions have been lifted."""
    return bool(
        earlier.players - deletions.players
        or earlier.games - deletions.games
        or (earlier.until and (not deletions.until or deletions.until < earlier.until))
        or any(own.keys() - deletions.by_site.get(key, ()) for key, own in earlier.by_site.items())
    )


def mentions_deleted_player(deletions: Deletions, text: str) -> bool:
    """Whether some consecutive words of a text, such as a file's name, are such a name."""
    return text_without_names(deletions, text) != text


def text_without_names(deletions: Deletions, text: str) -> str:
    """Replace each deleted name in a text, also where an address has it percent-encoded."""
    if not deletions.has_players:
        return text
    if text not in deletions.cleaned_texts:
        deletions.cleaned_texts[text] = _cleaned(deletions, text)
    return deletions.cleaned_texts[text]


def json_without_names(
    deletions: Deletions, value: Any, keys: Collection[str], *, is_free_text: bool = False
) -> Any:
    """Replace the deleted names in decoded JSON, in the texts that are under one of `keys`."""
    if isinstance(value, dict):
        return {
            key: json_without_names(deletions, inner, keys, is_free_text=key in keys)
            for key, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [json_without_names(deletions, v, keys, is_free_text=is_free_text) for v in value]
    return (
        text_without_names(deletions, value) if is_free_text and isinstance(value, str) else value
    )


def record_without_names(deletions: Deletions, record: Record) -> Record:
    """Replace the deleted names in all the free text of a summary or a status."""
    if not deletions.has_players:
        return record
    plain = json_without_names(deletions, msgspec.to_builtins(record), FREE_TEXT_KEYS)
    return msgspec.convert(plain, type(record))


def _cleaned(deletions: Deletions, text: str) -> str:
    for reading in dict.fromkeys([urllib.parse.unquote_plus(text), urllib.parse.unquote(text)]):
        if (hidden := _hidden(deletions, reading)) != reading:
            return hidden
    return _hidden(deletions, text) if "%" in text else text


def _hidden(deletions: Deletions, text: str) -> str:
    pieces, position = [], 0
    for start, end in _spans_of_names(deletions, text):
        if start >= position:
            pieces += [text[position:start], HIDDEN_NAME]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _spans_of_names(deletions: Deletions, text: str) -> Iterator[tuple[int, int]]:
    edges = [0, *(piece.end() for piece in _PIECE.finditer(text))]
    for number, start in enumerate(edges, 1):
        for end in edges[number : number + _MOST_PIECES_OF_A_NAME]:
            piece = text[start:end]
            names = _names_written_as(piece) if piece == _bare(piece) else ()
            # A person's name is found without its punctuation, but that around it must stay.
            is_whole = piece[0].isalnum() and piece[-1].isalnum()
            if any(
                deleted_sites(deletions, name)
                or (is_whole and deleted_person(deletions, NamedSide(name, fide=fide_id(name))))
                for name in names
            ):
                yield start, end


def _names_written_as(piece: str) -> Iterator[str]:
    """Yield the names that a text may stand for. A file's name seldom has a comma or a space."""
    yield piece
    if _WORDS_OF_A_FILE_NAME.fullmatch(piece):
        words = re.split("[ _-]", piece)
        yield f"{words[0]}, {' '.join(words[1:])}"
        yield f"{words[-1]}, {' '.join(words[:-1])}"
        yield " ".join(words)


def _bare(name: str) -> str:
    return name.strip(' "\t\n')  # an earlier reader kept some quotes


def _player_hash(deletions: Deletions, name: str) -> str:
    return _hash(deletions, lower_name(_bare(name)))


def _former_player_hash(deletions: Deletions, name: str) -> str:
    return _hash(deletions, folded_name(_bare(name)))


def _hash(deletions: Deletions, text: str) -> str:
    content = text.encode(errors="replace")
    return hashlib.blake2b(content, digest_size=16, salt=bytes.fromhex(deletions.salt)).hexdigest()
