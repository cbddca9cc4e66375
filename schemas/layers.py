"""The extra tables about graded games. `LAYER_KINDS` has one record for each kind of layer.

Workers make the rows of a `WorkerKind` when the user asks. The first query that needs the rows of
a `DerivedKind` makes them. Either way, a layer's key covers its kind's version, and a view reads
the files of one key.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import msgspec
import pyarrow as pa

from plymill.base.errors import PlymillError
from plymill.schemas.analysis import EngineIdentity, digest
from plymill.schemas.boards import BOARD
from plymill.schemas.option import flag_for
from plymill.schemas.records import Layer
from plymill.schemas.scores import (
    BOOK_PLIES,
    FITTED_SCORES,
    METHOD_PHASES,
    METHOD_SCORES,
    OPENING_NAMES,
    PLAYER_GAMES,
    SQL_VERSION,
)
from plymill.schemas.tables import ANALYSIS, GAME_ID, GAMES, MONTH, PLIES, TEXT, column


class _Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Everything that a layer's rows depend on."""

    kind: ClassVar[str]
    analysis: str
    version: int

    @classmethod
    def of(cls, layer: Layer) -> Self:
        return msgspec.convert(layer.settings, cls)

    @property
    def layer(self) -> Layer:
        return _layer(self.kind, self)


def _layer(kind: str, settings: _Settings | dict[str, Any]) -> Layer:
    # Through JSON, so that it equals the layer that is read back from a lake.
    values = msgspec.json.decode(msgspec.json.encode(settings), type=dict[str, Any])
    return Layer(digest([kind, values], 16), kind, values)


class EngineSettings(_Settings, frozen=True):
    """The settings of a layer whose rows come from a search."""

    engine: EngineIdentity


def engine_of(layer: Layer) -> EngineIdentity | None:
    """Give the engine that makes a layer's rows, if its kind uses one."""
    return msgspec.convert(layer.settings.get("engine"), EngineIdentity | None)


class LinesSettings(EngineSettings, frozen=True):
    kind: ClassVar[str] = "lines"
    depth: int | None
    nodes: int | None
    lines: int = 3
    hash_megabytes: int = 16


class CausesSettings(EngineSettings, frozen=True):
    kind: ClassVar[str] = "causes"
    # For both moves, until a search shows the error. An inaccuracy does not get the last.
    nodes: tuple[int, ...] = (4_000, 14_000, 50_000)
    step_nodes: int = 1_500  # for each later ply of their lines
    hash_megabytes: int = 1


class TopMovesSettings(EngineSettings, frozen=True):
    kind: ClassVar[str] = "top_moves"
    moves: int
    nodes: int  # of the search for the first move
    hash_megabytes: int


class MaiaSettings(_Settings, frozen=True):
    kind: ClassVar[str] = "maia"
    lines_layer: str  # the key of the layer whose best moves it judges
    weights: dict[str, str]  # SHA-256 by file name


@dataclass(frozen=True)
class LayerKind:
    """What every kind of layer has."""

    name: str
    version: int  # raise it when the same game would get other rows or columns


@dataclass(frozen=True)
class DerivedKind(LayerKind):
    """One table, named like the kind. pipeline/query/derived.py makes its rows, with no engine."""

    schema: pa.Schema  # it has `analysis` and `game_id`
    # Its table takes a method's name, or exists only on a connection with a book or with openings.
    needs: Literal["method", "book", "openings"] | None = None

    def layer(self, **settings: object) -> Layer:
        """Identify the layer whose rows depend on the games and on these settings."""
        return _layer(self.name, {"version": self.version, **settings})


@dataclass(frozen=True)
class MoveColumn:
    """A column that a layer adds to `moves` and `method_moves`. A ply without a row has NULL.

    No view of an earlier release may have a column of its name, since a join of that view with
    `moves` would make the name ambiguous.
    """

    field: pa.Field
    table: str  # of the layer; it has `ply`, and at most one row for each
    stored_name: str
    # If set, a move shows the previous ply's value. This table has the column for ply 0.
    start_table: str | None = None

    @property
    def name(self) -> str:
        return str(self.field.name)

    @property
    def tables(self) -> tuple[str, ...]:
        return (self.table, self.start_table) if self.start_table else (self.table,)


def shown_in_moves(table: str, fields: Iterable[pa.Field]) -> list[MoveColumn]:
    """Show some columns of a layer's table in `moves`, under their own names."""
    return [MoveColumn(each, table, each.name) for each in fields]


@dataclass(frozen=True)
class WorkerKind(LayerKind):
    """Tables that `grade` adds under a flag named like the kind. workers/layer.py makes them."""

    tables: dict[str, pa.Schema]  # each has `analysis`, `month` and `game_id`
    activity: str  # for progress
    example: str  # the command that a run's summary suggests
    views_file: str | None = None  # in schemas/sql; without one, each table is a view as it is
    move_columns: Sequence[MoveColumn] = ()
    ply_columns: list[str] = field(default_factory=lambda: PLIES.names)  # that its worker gets
    basis: "WorkerKind | None" = None  # whose rows it is made from; its settings name that layer
    # If it describes errors: the table with a row for each, and what it does to them.
    error_table: str | None = None
    error_verb: str = ""
    # If its flags take values: each flag with the setting that it gives. The kind's own is first.
    flag_settings: dict[str, str] = field(default_factory=dict)

    def plain_layer(self, analysis: str) -> Layer:
        """Identify the layer of a kind whose rows depend on the games alone."""
        return _layer(self.name, _Settings(analysis, self.version))


_COUNT, _REAL = pa.int32(), pa.float64()
_MOVE = [ANALYSIS, MONTH, GAME_ID, PLIES.field("ply")]
_LAYER = column("layer", TEXT, "The layer's key in `layers`.")

_ERROR = [
    *map(PLIES.field, ("color", "san", "uci", "classification", "phase")),
    column("win_loss", _REAL, "Win percent that the move lost, by `pawnbook`."),
    column("fen", TEXT, "The position before the move."),
]
_LINE = [
    column("rank", _COUNT, "1 for the engine's best line, then 2 and 3."),
    column("san", TEXT, "The line's first move."),
    column("uci", TEXT, "The same in UCI notation."),
    column("eval_cp", _COUNT, "The line's centipawns, White's view."),
    column("eval_mate", _COUNT, "Its moves to mate, positive when White mates."),
    column("depth", _COUNT, "The depth of the search."),
    column("line_san", TEXT, "All its moves, with spaces between."),
    column("line_uci", TEXT, "The same in UCI notation."),
]
_MAIA = [
    column("maia_model", _COUNT, "The model asked: the one nearest the opponent's rating."),
    column("findability", _REAL, "Maia's probability of the best move."),
    column("temptation", _REAL, "Maia's probability of the move that was played."),
]

_CAUSE = [
    column(
        "cause",
        TEXT,
        "[Why the move was an error](causes.md): `allows_mate`, `misses_mate`, `loses_material`, "
        "`misses_material` or `other`.",
    ),
    column(
        "motifs",
        pa.list_(TEXT),
        "In the line that it allows or misses: `hanging_piece`, `fork`, `pin`, `skewer`, "
        "`discovered_attack`, `back_rank`.",
    ),
    column("explanation", TEXT, "What the error does, such as `misses a mate in 2`."),
    column("refutation", TEXT, "The line after the error, in SAN with spaces between."),
]
_EXPLAINED = [
    column("better_san", TEXT, "A better move than the error; NULL if the search finds none."),
    column("better_uci", TEXT, "The same in UCI notation."),
    column("better_line", TEXT, "The line that begins with the better move, in SAN."),
    *_CAUSE,
]

# What the lake stores.
CAUSES = pa.schema([*_MOVE, *_EXPLAINED])
SEARCHED_ERRORS = pa.schema([_LAYER, *_MOVE, *_ERROR])
STORED_LINES = pa.schema([_LAYER, *_MOVE, *_LINE])
MAIA = pa.schema([_LAYER, *_MOVE, *_MAIA])
POSITIONS = pa.schema(
    [
        *_MOVE,
        column("position_hash", pa.uint64(), "Polyglot's hash of the position after the move."),
        column("material", TEXT, "White's pieces and pawns, then Black's, such as `KRPvKR`."),
        column("pawnless_material", TEXT, "The same without pawns: `KRvKR` is a rook ending."),
        column("piece", TEXT, "What moved, from `pawn` to `king`. Castling is the king's move."),
        column("captured", TEXT, "What it captured, if anything."),
        column("reply_is_blunder", pa.bool_(), "`plies.is_blunder` of the move played from there."),
        column("board", BOARD, "The [board](../guides/positions.md#boards) after the move."),
    ]
)
# The board in which each game starts, as its ply 0.
START_BOARDS = pa.schema([*_MOVE, POSITIONS.field("board")])
# The names differ from those in `positions`, so that a join of the two views stays unambiguous.
_POSITIONS_IN_MOVES = [
    *(
        MoveColumn(
            column(name, TEXT, f"The move's `{stored}` in `positions`."), "positions", stored
        )
        for name, stored in [
            ("moved_piece", "piece"),
            ("captured_piece", "captured"),
            ("material_after", "material"),
            ("pawnless_material_after", "pawnless_material"),
        ]
    ),
    MoveColumn(
        column(
            "board_before", BOARD, "The [board](../guides/positions.md#boards) before the move."
        ),
        "positions",
        "board",
        start_table="start_boards",
    ),
]

POSITIONS_LAYER = WorkerKind(
    name="positions",
    version=2,
    tables={"positions": POSITIONS, "start_boards": START_BOARDS},
    activity="indexing positions",
    example='sql "SELECT material, count(*) AS plies FROM positions '
    'GROUP BY 1 ORDER BY 2 DESC LIMIT 10"',
    views_file="positions",
    move_columns=_POSITIONS_IN_MOVES,
    ply_columns=[*(each.name for each in _MOVE), "uci", "judgement", "eval_cp", "eval_mate"],
)
LINES_LAYER = WorkerKind(
    name=LinesSettings.kind,
    version=1,
    tables={"searched_errors": SEARCHED_ERRORS, "lines": STORED_LINES},
    activity="searching errors",
    example='sql "SELECT game_id, ply, san, best_san, alternatives FROM errors LIMIT 10"',
    views_file="errors",
    error_table="searched_errors",
    error_verb="searched",
)
CAUSES_LAYER = WorkerKind(
    name=CausesSettings.kind,
    version=1,
    tables={"causes": CAUSES},
    activity="explaining errors",
    example='sql "SELECT label, cause, count(*) AS moves FROM moves '
    'WHERE cause IS NOT NULL GROUP BY ALL ORDER BY ALL"',
    move_columns=shown_in_moves("causes", _EXPLAINED),
    error_table="causes",
    error_verb="explained",
)
MAIA_LAYER = WorkerKind(
    name=MaiaSettings.kind,
    version=1,
    tables={"maia": MAIA},
    activity="judging errors",
    example="drills",
    views_file="errors",
    basis=LINES_LAYER,
    error_table="maia",
    error_verb="judged",
)

_RANK_IN_MOVES = [
    column("move_rank", _COUNT, "Its `rank` in `top_moves`; NULL if it is not among them."),
    column("is_top_move", pa.bool_(), "It is among them; NULL if the position was not searched."),
    column("top_gap_cp", _COUNT, "The first of `top_mover_cps` minus the second."),
    column(
        "top_mover_cps",
        pa.list_(_COUNT),
        "Their centipawns by rank, mover's view, within ±1000. A mate is at that limit.",
    ),
]
_TOP_MOVE = [
    column("san", TEXT, "The move."),
    column("uci", TEXT, "The same in UCI notation."),
    column("eval_cp", _COUNT, "Its centipawns, White's view."),
    column("eval_mate", _COUNT, "Its moves to mate, positive when White mates."),
    column("depth", _COUNT, "The depth of its search."),
]
# A row for each position, so that `moves` finds it by the ply. The view `top_moves` unnests it.
RANKED_PLIES = pa.schema(
    [
        *_MOVE,
        *_RANK_IN_MOVES,
        *(
            column(f"{each.name}s", pa.list_(each.type), f"Each top move's `{each.name}`, by rank.")
            for each in _TOP_MOVE
        ),
    ]
)
MATCH_RATES = pa.schema(
    [
        *(ANALYSIS, MONTH, GAME_ID, PLIES.field("color")),
        column(
            "engine_match_rate", _REAL, "Share of the side's moves that rank first or are forced."
        ),
    ]
)
TOP_MOVES_LAYER = WorkerKind(
    name=TopMovesSettings.kind,
    version=1,
    tables={"ranked_plies": RANKED_PLIES, "match_rates": MATCH_RATES},
    activity="ranking moves",
    example='sql "SELECT move_rank, count(*) AS moves FROM moves '
    'WHERE is_top_move IS NOT NULL GROUP BY 1 ORDER BY 1"',
    views_file="top_moves",
    move_columns=shown_in_moves("ranked_plies", _RANK_IN_MOVES),
    ply_columns=[*(each.name for each in _MOVE), "uci", "san", "legal_moves"],
    flag_settings={"--top-moves": "moves", "--top-moves-nodes": "nodes"},
)
SCORES_LAYER = DerivedKind("player_games", SQL_VERSION, PLAYER_GAMES)

# A run adds layers in this order, so a basis comes first.
LAYER_KINDS: dict[str, LayerKind] = {
    kind.name: kind
    for kind in (
        POSITIONS_LAYER,
        CAUSES_LAYER,
        LINES_LAYER,
        MAIA_LAYER,
        TOP_MOVES_LAYER,
        SCORES_LAYER,
        DerivedKind("method_scores", SQL_VERSION, METHOD_SCORES, needs="method"),
        DerivedKind("method_phases", SQL_VERSION, METHOD_PHASES, needs="method"),
        DerivedKind("strengths", SQL_VERSION, FITTED_SCORES["strengths"], needs="method"),
        DerivedKind("skills", SQL_VERSION, FITTED_SCORES["skills"], needs="method"),
        DerivedKind("book_plies", 1, BOOK_PLIES, needs="book"),
        DerivedKind("opening_names", 1, OPENING_NAMES, needs="openings"),
    )
}
WORKER_KINDS = {name: kind for name, kind in LAYER_KINDS.items() if isinstance(kind, WorkerKind)}
DERIVED_KINDS = {name: kind for name, kind in LAYER_KINDS.items() if isinstance(kind, DerivedKind)}
# The tables that workers make.
LAYER_TABLES = {
    table: schema for kind in WORKER_KINDS.values() for table, schema in kind.tables.items()
}
# The columns that layers add to `moves`, each with the name of its kind.
LAYER_COLUMNS = [(name, each) for name, kind in WORKER_KINDS.items() for each in kind.move_columns]


def kinds_behind(words: Collection[str]) -> list[str]:
    """Name the kinds of layer that give `moves` a column that is among these words."""
    return list(dict.fromkeys(kind for kind, each in LAYER_COLUMNS if each.name in words))


def worker_kind(name: str) -> WorkerKind:
    """Look up a kind that a lake's log names, which another version may have written."""
    if name not in WORKER_KINDS:
        raise PlymillError(
            f"The lake has a layer of the kind {name!r}, which this version of plymill does not "
            "know. Upgrade plymill, or use the version that added the layer."
        )
    return WORKER_KINDS[name]


def layer_flags(name: str, layer: Layer | None) -> str:
    """Write the flags of `grade` that add this layer, or with None some layer of this kind."""
    settings = worker_kind(name).flag_settings
    if layer and settings:
        return " ".join(f"{flag} {layer.settings[key]}" for flag, key in settings.items())
    return f"{flag_for(name)} K" if settings else flag_for(name)


# The views.
TOP_MOVES = pa.schema(
    [
        *_MOVE,
        column("rank", _COUNT, "1 for the engine's first choice in the position before the ply."),
        *_TOP_MOVE,
        column("is_played", pa.bool_(), "It is the move that was played."),
    ]
)

LINES = pa.schema(
    [
        *STORED_LINES,
        column("win_percent", _REAL, "The line's win percent for the side to move."),
        column("is_acceptable", pa.bool_(), "Within 2 points of the best line's."),
    ]
)

_ANSWER = [
    column("best_san", TEXT, "The first move of the best line."),
    column("best_uci", TEXT, "The same in UCI notation."),
    column("alternatives", pa.list_(TEXT), "The other acceptable moves, best first."),
    column("best_line", TEXT, "All moves of the best line."),
    *_MAIA,
    column("instructiveness", _REAL, "`win_loss` times `findability`."),
    column("maia_tags", pa.list_(TEXT), "`engine_only`, `common_trap`; NULL unless Maia answered."),
]
ERRORS = pa.schema(
    [
        *_MOVE,
        *_ERROR,
        *_ANSWER,
        column("is_cleared", pa.bool_(), "The deeper search finds the played move acceptable."),
        column("is_drill", pa.bool_(), "Findability is 0.04 or more, and it is not cleared."),
    ]
)

DRILLS = pa.schema(
    [
        *_MOVE,
        column("player", TEXT, "Who made the error."),
        column("rating", _COUNT, "Their rating."),
        column("opponent", TEXT, "The opponent's name."),
        *map(GAMES.field, ("date", "speed", "url")),
        *_ERROR,
        *_ANSWER,
        PLIES.field("judgement"),
        *_CAUSE,
        column("missed_line", TEXT, "The line with the mate or the material that it misses."),
        column("player_id", TEXT, "[Who](players.md) made the error."),
    ]
)

LAYERS = pa.schema(
    [
        column("layer", TEXT, "The key: a digest of the settings."),
        column("kind", TEXT, "One of " + ", ".join(f"`{name}`" for name in WORKER_KINDS) + "."),
        ANALYSIS,
        column("is_current", pa.bool_(), "The views show this layer: it was asked for last."),
        column("games", pa.int64(), "Games that it covers, with errors or not."),
        column("engine", TEXT, "The engine that searched for it."),
        column("weights", pa.map_(TEXT, TEXT), "The SHA-256 of each Maia weight file."),
        column("settings", TEXT, "Everything that its rows depend on, as JSON."),
    ]
)
