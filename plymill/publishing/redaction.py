"""What is hidden in anything published: the names of deleted players, or all names and ids."""

import functools
import hashlib
import re
import secrets
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from plymill.pipeline.grading.events import with_events
from plymill.pipeline.lake.deleted_names import is_deleted_player, mentions_deleted_player
from plymill.pipeline.lake.roster import Roster
from plymill.pipeline.lake.sides import COLORS
from plymill.pipeline.pgn.terminations import KINDS, termination_kind
from plymill.pipeline.query.rating_pools import UNKNOWN_POOL
from plymill.schemas.metric import MetricDefinition
from plymill.schemas.players import KNOWN_SITES, hashed_part, is_account, site_of
from plymill.schemas.records import Deletions
from plymill.schemas.selection import Filters
from plymill.schemas.tables import GAMES, NAME_COLUMNS, UNKNOWN_MONTH, mapped, with_columns

HIDDEN = "(not shown)"

_EMPTIED_COLUMNS = (
    *("url", "utc_time", "event", "game_event", "game_round", "byte_offset"),
    *("text", "detail"),  # of `rejects`
)
# The site decides whose ratings are comparable. Any other `Site` is free text.
_KNOWN_SITE = re.compile(
    r"(?:https?://)?(?:[\w ]+\.|FICS )?(lichess\.org|chess\.com|freechess\.org)\b", re.I
)
_NUMBER = re.compile(r"\d+(\.\d+)?")
# A condition is shown only if it has no other words, since any other could reach a name or an id.
_HARMLESS_WORDS = {
    *("and", "or", "not", "in", "is", "null", "like", "between", "true", "false", "abs"),
    *("month", "date", "white_elo", "black_elo", "white_title", "black_title", "result", "eco"),
    *("ply_count", "speed", "time_control", "base_seconds", "increment_seconds", "rated"),
    *("white_berserk", "black_berserk", "variant", "opening", "termination_kind"),
    *("year", "rating_pool"),
}
# The columns of `moves` that tell who played, and the ways to reach those without naming them.
_IDENTIFYING_WORDS = {
    *("mover", "player_id", "game_id", "tournament", "game_utc_time"),
    *("moves", "from", "columns", "#"),
}


class Redaction:
    """Hides only the names of deleted players, which the log may hold in filters and dumps."""

    is_pseudonymous = False

    def __init__(self, deletions: Deletions) -> None:
        self.deletions = deletions
        self._dump_names: dict[str, str] = {}

    @property
    def changes_rows(self) -> bool:
        return self.is_pseudonymous or self.deletions.has_players

    def player(self, name: str) -> str:
        return HIDDEN if is_deleted_player(self.deletions, name) else name

    def filters(self, filters: Filters) -> Filters:
        terminations = (  # Chess.com's name the winner
            HIDDEN if text.lower() not in KINDS and self.hides(text) else text
            for text in filters.terminations
        )
        players = tuple(sorted(set(map(self.player, filters.players))))
        return replace(filters, players=players, terminations=tuple(terminations))

    def where(self, condition: str | None) -> str | None:
        return HIDDEN if condition and self.hides(condition) else condition

    def metric(self, metric: MetricDefinition) -> MetricDefinition:
        """Return the metric without its SQL and its description, if those may name somebody."""
        if not self._may_name_somebody(metric):
            return metric
        return msgspec.structs.replace(metric, expression=HIDDEN, only=None, description="")

    def _may_name_somebody(self, metric: MetricDefinition) -> bool:
        return self.hides(f"{metric.sql}\n{metric.description}")

    def run_id(self, run: str) -> str:
        return run

    def dump_name(self, name: str) -> str:
        if name not in self._dump_names:
            number = len(self._dump_names) + 1
            self._dump_names[name] = f"dump-{number}" if self.hides(name) else name
        return self._dump_names[name]

    def hides(self, text: str) -> bool:
        """Whether a free text, such as a path or a message, must be left out."""
        return mentions_deleted_player(self.deletions, text)

    def names(self, games: pa.Table) -> pa.Table | None:
        """Return each game's `white` and `black` as they are published, if they change."""
        return None

    def rows(self, rows: pa.Table, names: pa.Table | None = None) -> pa.Table:
        """Redact rows of any table, in order. A table with players needs its games' `names`."""
        return _with_mapped(rows, {"dump": self.dump_name})


class Pseudonyms(Redaction):
    """Replaces names and ids by a keyed hash, and drops whatever else would identify them."""

    is_pseudonymous = True

    def __init__(self, key: bytes | None, roster: Roster) -> None:
        super().__init__(Deletions())  # the lake's own hashes would confirm a guess at a real name
        self._key = hashlib.blake2b(key or secrets.token_bytes(32)).digest()
        self._roster = roster

    def player(self, name: str) -> str:
        players = self._roster.people_called(name) or self._roster.players_called(name)
        pseudonyms = set(map(self._pseudonym, players))
        return pseudonyms.pop() if len(pseudonyms) == 1 else HIDDEN

    def names(self, games: pa.Table) -> pa.Table:
        sides = (pa.chunked_array([self._roster.players(games, c)], pa.string()) for c in COLORS)
        columns = [games["game_id"], *(mapped(ids, self._pseudonym) for ids in sides)]
        return pa.table(columns, ["game_id", *COLORS])

    def game_id(self, game_id: str) -> str:
        return self._hash(b"game", game_id, 16).hex()

    def where(self, condition: str | None) -> str | None:
        without_texts = re.sub(r"'[^']*'", " ", condition or "")
        words = re.findall(r"[^\W\d]\w*", without_texts.lower())
        return condition if _HARMLESS_WORDS.issuperset(words) else HIDDEN

    def _may_name_somebody(self, metric: MetricDefinition) -> bool:
        sql = re.sub(r"\bdistinct\s+from\b", " ", metric.sql.lower())
        return bool(_IDENTIFYING_WORDS.intersection(re.findall(r"\w+|#", sql)))

    def run_id(self, run: str) -> str:
        """A run's id is a plain hash of its filters, so it would confirm a guess at a name."""
        return self._hash(b"run", run, 6).hex()

    def hides(self, text: str) -> bool:
        return True

    def rows(self, rows: pa.Table, names: pa.Table | None = None) -> pa.Table:
        edits: dict[str, Callable[[Any], object]] = {
            "game_id": self.game_id,
            "run": self.run_id,
            "dump": self.dump_name,
            "text_hash": lambda value: int.from_bytes(
                self._hash(b"text", str(value), 8), signed=True
            ),
            "termination": termination_kind,  # Chess.com's names the winner
            "game_site": _known_site,
        }
        columns = {
            name: pa.nulls(len(rows), rows[name].type)
            for name in _EMPTIED_COLUMNS
            if name in rows.column_names
        }
        if not set(NAME_COLUMNS).isdisjoint(rows.column_names):
            assert names is not None
            columns |= _name_columns(rows, names)
        if "tags" in rows.column_names:
            columns["tags"] = pa.array(_plain_tags(rows, self._pool), GAMES.field("tags").type)
        if "reason" in rows.column_names:  # the view tells rejects apart by their offsets
            columns["byte_offset"] = mapped(rows["byte_offset"], self._offset, pa.int64())
        return with_columns(_with_mapped(rows, edits), columns)

    def _pseudonym(self, player: str) -> str:
        """A pseudonym with a space is no account, so it is one player wherever the games were."""
        keeps_its_site = not is_account(player) or player.partition(":")[0] in KNOWN_SITES
        if keeps_its_site and self._roster.is_only_the_word(player):
            return f"player-{self._hash(b'player', hashed_part(player), 8).hex()}"
        return f"player {self._hash(b'person', player, 8).hex()}"

    def _pool(self, pool: str) -> str:
        """Return a well-known rating pool as it is, and a hash for any other, which may name a
        small club.
        """
        is_known = pool.removesuffix("/chess960") in (*KNOWN_SITES, "fide")
        return pool if is_known else f"pool-{self._hash(b'pool', pool, 4).hex()}"

    def _offset(self, offset: int) -> int:
        return int.from_bytes(self._hash(b"offset", str(offset), 6))

    def _hash(self, kind: bytes, text: str, size: int) -> bytes:
        content = text.encode(errors="replace")
        return hashlib.blake2b(content, digest_size=size, key=self._key, person=kind).digest()


def _name_columns(rows: pa.Table, names: pa.Table) -> dict[str, pa.ChunkedArray]:
    """Give each of the rows' NAME_COLUMNS from their games, since a name may be two people's."""
    places = pc.index_in(rows["game_id"], names["game_id"])
    columns = {color: names[color].take(places) for color in COLORS}
    if "color" in rows.column_names:
        is_white = pc.equal(rows["color"], "white")
        own = pc.if_else(is_white, columns["white"], columns["black"])
        columns |= {"player": own, "mover": own}
        if "opponent" in rows.column_names:
            columns["opponent"] = pc.if_else(is_white, columns["black"], columns["white"])
    return {name: columns[name] for name in NAME_COLUMNS if name in rows.column_names}


def _with_mapped(rows: pa.Table, edits: dict[str, Callable[[Any], object]]) -> pa.Table:
    present = (name for name in edits if name in rows.column_names)
    return with_columns(rows, {n: mapped(rows[n], edits[n], rows[n].type) for n in present})


@functools.lru_cache(maxsize=4096)
def _known_site(site: str) -> str | None:
    found = _KNOWN_SITE.match(site)
    # The players of a broadcast or a study are no accounts of that site.
    return found[1] if found and site_of(site, None) in KNOWN_SITES else None


def _plain_tags(
    games: pa.Table, shown_pool: Callable[[str], str]
) -> Iterable[list[tuple[str, str]]]:
    """Give the tags that scores and PGN need: only a site, a rating pool, a date and numbers."""

    def tag(name: str) -> pa.ChunkedArray:
        return pc.map_lookup(games["tags"], name, "last")

    def number(text: str) -> str | None:
        return text if _NUMBER.fullmatch(text) else None

    year = "CASE month WHEN 'unknown' THEN _written_year(_known_tags(tags)) END"
    derived = with_events(games, f"{year} AS year, rating_pool")
    values = {
        "Site": mapped(pc.coalesce(tag("Site"), games["url"]), _known_site),
        "RatingPool": mapped(derived["rating_pool"], shown_pool).fill_null(UNKNOWN_POOL),
        "Date": pc.coalesce(
            mapped(games["date"], lambda date: date.isoformat().replace("-", ".")),
            mapped(derived["year"], lambda year: f"{year}.??.??"),
            mapped(games["month"], _month_as_date),
        ),
        "WhiteAccuracy": mapped(tag("WhiteAccuracy"), number),
        "BlackAccuracy": mapped(tag("BlackAccuracy"), number),
    }
    for game in pa.table(values).to_pylist():
        yield [(name, value) for name, value in game.items() if value is not None]


def _month_as_date(month: str) -> str | None:
    return None if month == UNKNOWN_MONTH else f"{month.replace('-', '.')}.??"
