"""What a connection sees, and the files behind each of its tables."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from plymill.pipeline.grading.book.book import Book
from plymill.pipeline.grading.book.openings import Openings
from plymill.pipeline.lake.aliases import Alias
from plymill.pipeline.lake.layers import is_outdated
from plymill.pipeline.lake.state import Part
from plymill.pipeline.query.player_lookup import PlayerLookup
from plymill.pipeline.query.scans import FileGroup, group_files
from plymill.pipeline.query.snapshot import Snapshot
from plymill.schemas.layers import DERIVED_KINDS, LAYER_TABLES, SCORES_LAYER
from plymill.schemas.method import Method
from plymill.schemas.metric import MetricDefinition
from plymill.schemas.records import LakeFile
from plymill.schemas.scores import OLDER_PLAYER_GAMES, PLAYER_GAMES
from plymill.schemas.tables import (
    FILE,
    GAMES,
    LAYER_GAMES,
    PLIES,
    REJECTS,
    RUN_GAMES,
    RUN_WEIGHTS,
    STORED_PLIES,
)

# Each becomes the view `stored.NAME`.
STORED_TABLES = {
    "games": GAMES.append(FILE),
    "plies": PLIES,
    "run_games": RUN_GAMES,
    "run_weights": RUN_WEIGHTS,
    "rejects": REJECTS,
    # Older files have no `text_hash`.
    "layer_games": pa.schema(field for field in LAYER_GAMES if field.name != "text_hash"),
}
# These say what runs chose or refused, and hold no evals.
RUN_TABLES = ("run_games", "run_weights", "rejects")
# These take a method's name.
METHOD_TABLES = [name for name, kind in DERIVED_KINDS.items() if kind.needs == "method"]


@dataclass(frozen=True)
class TableFiles:
    """Some of a table's files, read as one relation of the schema `stored`."""

    table: str
    schema: pa.Schema
    # A derived table's files may not exist yet, so there each `games` file stands for its part.
    groups: Sequence[FileGroup]
    is_derived: bool = False
    may_lack_columns: bool = False  # some files are of an outdated layer


@dataclass(frozen=True)
class Scope:
    snapshot: Snapshot
    methods: Sequence[Method]
    book: Book | None = None
    openings: Openings | None = None
    keeps_analyses_apart: bool = False  # in the user's own queries
    # SQL that names all that will be read. If it is given, no other view or macro is defined.
    only_for: str | None = None
    aliases: Sequence[Alias] = ()
    metrics: Sequence[MetricDefinition] = ()

    @property
    def refuses_pooling(self) -> bool:
        return self.keeps_analyses_apart and len(self.snapshot.analyses) > 1

    @functools.cached_property
    def players(self) -> PlayerLookup:
        return PlayerLookup(self.snapshot, self.aliases)

    @functools.cached_property
    def sources(self) -> dict[str, TableFiles]:
        """The files behind each table, by its name in the schema `stored`."""
        parts = self.snapshot.parts
        older = [part for part in parts if part.is_outdated]
        current = [part for part in parts if not part.is_outdated]
        sources = {
            table: _source(table, schema, self.snapshot.files_of(table))
            for table, schema in STORED_TABLES.items()
        }
        sources |= {
            table: self._shown_layers(table, schema) for table, schema in LAYER_TABLES.items()
        }
        lacking = {"book": not self.book, "openings": not self.openings}
        sources |= {
            name: _derived(name, kind.schema, parts)
            for name, kind in DERIVED_KINDS.items()
            # The columns of the scores depend on a part's format, so they are listed below.
            if kind is not SCORES_LAYER and not (kind.needs and lacking.get(kind.needs))
        }
        sources |= {
            "current_plies": _source(
                "plies", STORED_PLIES.append(FILE), (part.plies for part in current)
            ),
            "current_player_games": _derived("player_games", PLAYER_GAMES.append(FILE), current),
            "games_to_list": _source("games", GAMES, self.players.files),
            "older_games": _source("games", GAMES, (part.games for part in older)),
            "older_plies": _source("plies", PLIES.append(FILE), (part.plies for part in older)),
            "older_player_games": _derived("player_games", OLDER_PLAYER_GAMES.append(FILE), older),
        }
        return sources

    def _shown_layers(self, table: str, schema: pa.Schema) -> TableFiles:
        """Choose the files of one layer for each analysis, so that no game has its rows twice."""
        by_analysis = self.snapshot.current_layers.values()
        shown = {layer.key: layer for by_kind in by_analysis for layer in by_kind.values()}
        files = [file for file in self.snapshot.files_of(table) if file.scope in shown]
        if any(is_outdated(shown[key]) for key in {file.scope for file in files}):
            return TableFiles(table, schema, [files], may_lack_columns=True)
        return _source(table, schema, files)


def _source(table: str, schema: pa.Schema, files: Iterable[LakeFile]) -> TableFiles:
    return TableFiles(table, schema, group_files(files, schema))


def _derived(table: str, schema: pa.Schema, parts: Iterable[Part]) -> TableFiles:
    groups = group_files((part.games for part in parts), schema)
    return TableFiles(table, schema, groups, is_derived=True)
