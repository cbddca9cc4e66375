"""The records of the lake's log. Changing what they mean needs a new FORMAT_VERSION."""

import datetime
import functools
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, Literal

import msgspec

from plymill.schemas.analysis import Analysis, digest
from plymill.schemas.selection import Bookmark, Filters, Selection

FORMAT_VERSION = 4


class LakeMarker(msgspec.Struct, frozen=True):
    """`lake.json`, which says that a folder is a lake."""

    format: int


class LakeFile(msgspec.Struct, frozen=True, omit_defaults=True):
    """One Parquet file of a table.

    A *part* is a `games` file with the `plies` file of the same games. Layer files name the part
    whose games they describe, so any query that stays within a game can run part by part.
    """

    path: str
    table: str
    analysis: str
    month: str
    rows: int
    size: int
    checksum: str  # xxh3-128 of the bytes
    part: str = ""
    # The run of `run_games` or `run_weights`, the dump of `rejects`, the key of a layer.
    scope: str = ""
    # The days that its games cover; None if it has no column of dates, or an undated game.
    dates: tuple[datetime.date, datetime.date] | None = None
    cpu_seconds: float = 0.0  # spent by workers on its games
    # A `plies` file has all of STORED_PLIES, and its part's scores have GAME_FACTS.
    has_derived_columns: bool = False
    names_copies: bool = False  # a `layer_games` file has the `text_hash` of every game
    account_site: str = ""  # all players in a `games` file are accounts of this site


class Layer(msgspec.Struct, frozen=True):
    """Side tables added to graded games, and everything that their rows depend on."""

    key: str
    kind: str
    settings: dict[str, Any]


def _added(left: Mapping[str, int], right: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted((Counter(left) + Counter(right)).items()))


class Tally(msgspec.Struct, frozen=True, omit_defaults=True):
    """Counts of games. A game that was seen and is in no other count is pending."""

    seen: int = 0
    """Games read from the dumps."""
    selected: int = 0
    """Games that passed the filters and the sample. A limit counts these."""
    graded: int = 0
    """Games that were graded."""
    already_in_lake: int = 0
    """Games that were graded before, or met a second time."""
    filtered: dict[str, int] = {}
    """Games left out by a filter or the sample, by reason."""
    rejected: dict[str, int] = {}
    """Games that could not be graded, by reason."""
    population: dict[str, int] = {}
    """Games that passed the filters, before sampling, keyed `speed/rating band`."""
    replaced: int = 0
    """Of `graded`, the games that replaced a less complete copy."""

    @property
    def pending(self) -> int:
        in_lake = self.graded + self.already_in_lake
        return self.seen - in_lake - sum(self.filtered.values()) - sum(self.rejected.values())

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.seen + other.seen,
            self.selected + other.selected,
            self.graded + other.graded,
            self.already_in_lake + other.already_in_lake,
            _added(self.filtered, other.filtered),
            _added(self.rejected, other.rejected),
            _added(self.population, other.population),
            self.replaced + other.replaced,
        )


class DumpProgress(msgspec.Struct, frozen=True):
    """How far a run has come in one dump: no game before the bookmark is pending."""

    name: str
    id: str
    stamp: str
    reader_version: int
    bookmark: Bookmark = Bookmark()
    tally: Tally = Tally()
    complete: bool = False
    sha256: str | None = None  # if a run has verified it
    # The lake's commit when the scan began. The first release recorded none.
    began_at: int | None = None


class DrawProgress(msgspec.Struct, frozen=True):
    """How far a run has come in a sample that was drawn before any game was graded."""

    scan: Tally = Tally()  # of all its dumps; `selected` is the size of the sample
    done: Tally = Tally()  # of the games before `next_rank`, none of which is pending
    next_rank: int = msgspec.field(default=0, name="position")  # lakes store it under that name


# Incomplete: a dump was damaged or a shard failed. Failed: no task could be run any more.
RunState = Literal["running", "complete", "stopped", "incomplete", "failed"]


class Run(msgspec.Struct, frozen=True):
    """One selection of games from some dumps under one analysis, as of its latest commit."""

    id: str
    analysis: str
    selection: Selection
    dumps: tuple[DumpProgress, ...]
    state: RunState
    tally: Tally  # of the latest call
    started: datetime.datetime
    updated: datetime.datetime
    version: str  # of plymill
    problems: tuple[str, ...] = ()  # damaged dumps, and shards that failed
    # Ids of earlier versions of its dumps, under which some of its rejects are stored.
    earlier_dumps: tuple[str, ...] = ()
    draw: DrawProgress | None = None
    # Games that it listed and no longer does: because of `delete`, or since this lake is an export.
    deleted: int = 0
    not_exported: int = 0
    # If it lacks games that were older than a nightly `keep`: the last day that was too old.
    expired_until: datetime.date | None = None
    original_population: str | None = None  # if names have been taken out of its filters

    @property
    def population(self) -> str:
        """A key that runs share if they chose from the same games."""
        dumps = sorted({dump.id for dump in self.dumps})
        original = self.original_population
        return original or digest([self.analysis, dumps, self.selection.filters], 12)

    def shown_with(self, filters: Filters) -> "Run":
        """Return the record with other filters. Its population, and so its weights, stay."""
        if filters == self.selection.filters:
            return self
        selection = msgspec.structs.replace(self.selection, filters=filters)
        return msgspec.structs.replace(
            self, selection=selection, original_population=self.population
        )

    def must_restore_games(self, expired_until: datetime.date | None) -> bool:
        """Whether it may lack games that count again, if only those up to this day are too old."""
        return (self.expired_until or datetime.date.min) > (expired_until or datetime.date.min)


# The key in `Tally.filtered` of games that a run met and that `delete` keeps out.
DELETED = "deleted"


class Deletions(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """The games that a lake keeps out. It knows names and ids only by their salted hashes."""

    salt: str = ""
    players: frozenset[str] = frozenset()  # from format 3: by `folded_name`, and on every site
    games: frozenset[str] = frozenset()
    until: datetime.date | None = None
    # By a player and then by site, the ids of the games that were found. They stay out however
    # their names are spelled. A commit lists only the ids that it adds. A player is the hash of a
    # `lower_name`, or a value of `people`.
    by_site: dict[str, dict[str, frozenset[str]]] = {}
    # The FIDE ids and the ids of the spellings of deleted people, each with its key in `by_site`.
    people: dict[str, str] = {}

    @property
    def has_players(self) -> bool:
        return bool(self.players or self.by_site)

    @functools.cached_property
    def all_games(self) -> frozenset[str]:
        """The games that were deleted by their ids, and those of the deleted players."""
        return self.games.union(*(ids for sites in self.by_site.values() for ids in sites.values()))

    @functools.cached_property
    def cleaned_texts(self) -> dict[str, str]:
        """A cache of texts without the names, since each commit repeats its run's dumps."""
        return {}

    def as_recorded_after(self, earlier: "Deletions") -> "Deletions":
        """Leave out the players' games that an earlier commit has listed."""
        return self._combined_with(earlier, frozenset.difference)

    def as_applied_to(self, earlier: "Deletions") -> "Deletions":
        """Put back what `as_recorded_after` has left out."""
        return self._combined_with(earlier, frozenset.union)

    def _combined_with(
        self, earlier: "Deletions", combine: Callable[..., frozenset[str]]
    ) -> "Deletions":
        by_site = {
            player: {
                site: combine(ids, earlier.by_site.get(player, {}).get(site, ()))
                for site, ids in sites.items()
            }
            for player, sites in self.by_site.items()
        }
        return msgspec.structs.replace(self, by_site=by_site)


# The `cause` of such a commit.
GAMES_REPLACED = "some games were replaced by fuller or corrected copies"


class Commit(msgspec.Struct, frozen=True, omit_defaults=True):
    """One numbered record of the log."""

    format: int
    number: int
    time: datetime.datetime
    token: str  # names the folder where the added files wait to be moved into place
    added: tuple[LakeFile, ...] = ()
    removed: tuple[str, ...] = ()
    analyses: tuple[Analysis, ...] = ()
    layers: tuple[Layer, ...] = ()
    runs: tuple[Run, ...] = ()
    dropped_analyses: tuple[str, ...] = ()
    # Why files were removed, as a clause for the error of a connection that still reads them.
    cause: str = ""
    deletions: Deletions | None = None  # all that hold from now on, if they change
    # In an export: runs that it does not hold, but from which its runs took their games.
    source_runs: tuple[Run, ...] = ()
    staged_in: str = ""  # the folder where the added files wait, if not that of `token`
