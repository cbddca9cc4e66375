"""Recording deleted players and games as salted hashes, and finding their names in free text."""

import hashlib
import re
import secrets
import urllib.parse
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from plymill.schemas.players import ALL_SITES, folded_name, name_key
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

Record = TypeVar("Record", bound=msgspec.Struct)


def salted(deletions: Deletions) -> Deletions:
    return deletions if deletions.salt else replace(deletions, salt=secrets.token_hex(16))


def game_hash(deletions: Deletions, game_id: str) -> str:
    return _hash(deletions, game_id)


def deleted_sites(deletions: Deletions, name: str) -> Collection[str]:
    """Return the sites on which the lake keeps this name out."""
    if deletions.players and _former_player_hash(deletions, name) in deletions.players:
        return (ALL_SITES,)
    return deletions.by_site.get(_player_hash(deletions, name), ()) if deletions.by_site else ()


def is_deleted_player(deletions: Deletions, name: str, site: str | None = None) -> bool:
    """Whether the player is kept out on this site, or on any if the site is unknown."""
    return covering_site(deleted_sites(deletions, name), site) is not None


def covering_site(sites: Collection[str], site: str | None) -> str | None:
    """Return the one of `sites` that a game of `site` belongs to. An unknown site may be any."""
    return next((each for each in sites if site is None or each in (site, ALL_SITES)), None)


def with_player(deletions: Deletions, name: str, sites: Iterable[str]) -> Deletions:
    key = _player_hash(deletions, name)
    own = dict.fromkeys(sites, frozenset[str]()) | deletions.by_site.get(key, {})
    return replace(deletions, by_site=deletions.by_site | {key: own})


def with_players_games(
    deletions: Deletions, games: Iterable[tuple[str, str | None, str]]
) -> Deletions:
    """Also keep out these games of deleted players. Each is a name, a site and a game's id."""
    hashes = defaultdict[tuple[str, str | None], set[str]](set)
    for name, site, game_id in games:
        hashes[name, site].add(game_hash(deletions, game_id))
    by_site = dict(deletions.by_site)
    for (name, site), ids in hashes.items():
        if covering := covering_site(deleted_sites(deletions, name), site):
            own = by_site.get(key := _player_hash(deletions, name), {})
            by_site[key] = own | {covering: own.get(covering, frozenset()) | ids}
    return replace(deletions, by_site=by_site)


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
            if any(is_deleted_player(deletions, name) for name in names):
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
    return _hash(deletions, name_key(_bare(name)))


def _former_player_hash(deletions: Deletions, name: str) -> str:
    return _hash(deletions, folded_name(_bare(name)))


def _hash(deletions: Deletions, text: str) -> str:
    content = text.encode(errors="replace")
    return hashlib.blake2b(content, digest_size=16, salt=bytes.fromhex(deletions.salt)).hexdigest()
