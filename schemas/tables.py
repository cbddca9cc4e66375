"""The Arrow schemas of the lake's tables. A column's description is the schema reference."""

from collections.abc import Callable, Mapping
from typing import Any

import pyarrow as pa

UNKNOWN_MONTH = "unknown"
# The columns of any table that hold a player's name.
NAME_COLUMNS = ("white", "black", "player", "opponent", "mover")


def column(name: str, kind: pa.DataType, description: str) -> pa.Field:
    return pa.field(name, kind, metadata={"description": description})


def conform(rows: pa.Table, schema: pa.Schema, **constants: object) -> pa.Table:
    """Put `rows` in the schema's order and types. Columns that it lacks are NULL."""
    arrays = [
        rows[field.name].cast(field.type)
        if field.name in rows.column_names and field.name not in constants
        else pa.repeat(pa.scalar(constants.get(field.name), field.type), rows.num_rows)
        for field in schema
    ]
    return pa.Table.from_arrays(arrays, schema=schema)


def with_columns(rows: pa.Table, columns: Mapping[str, pa.Array]) -> pa.Table:
    """Replace these columns, or add them at the end."""
    return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | dict(columns))


def mapped(
    values: pa.ChunkedArray, function: Callable[[Any], object], kind: pa.DataType | None = None
) -> pa.Array:
    """Calls `function` once for each distinct value. NULL stays NULL. By default it gives text."""
    encoded = values.combine_chunks().dictionary_encode()
    results = pa.array(map(function, encoded.dictionary.to_pylist()), kind or pa.string())
    return results.take(encoded.indices)


def date_column(schema: pa.Schema) -> str | None:
    """The column that says when each row's game was played, if there is one."""
    return next((name for name in ("date", "game_date") if name in schema.names), None)


TEXT = pa.string()

ANALYSIS = column("analysis", TEXT, "How the evals were obtained.")
MONTH = column("month", TEXT, "`YYYY-MM` in which it was played, else `unknown`.")
GAME_ID = column("game_id", TEXT, "The site's own id, else a 128-bit hash of tags and moves.")
DATE = column("date", pa.date32(), "When it was played; NULL unless the day is known.")
DUMP = column("dump", TEXT, "Name of the dump that the game was first read from.")
DUMP_ID = column("dump_id", TEXT, "Fingerprint of that dump's contents.")
BYTE_OFFSET = column(
    "byte_offset", pa.int64(), "Where it starts in the dump's PGN; in Parquet, its row."
)
TEXT_HASH = column("text_hash", pa.int64(), "Hash of the game's text, to know it again cheaply.")
WHITE_SAMPLED = column("white_sampled", pa.bool_(), "In a sample by player: is White in it?")
BLACK_SAMPLED = column("black_sampled", pa.bool_(), "In a sample by player: is Black in it?")

GAMES = pa.schema(
    [
        ANALYSIS,
        GAME_ID,
        MONTH,
        DATE,
        column("utc_time", pa.time32("ms"), "From `UTCTime`."),
        column("white", TEXT, "White's name."),
        column("black", TEXT, "Black's name."),
        column("white_elo", pa.int32(), "White's rating."),
        column("black_elo", pa.int32(), "Black's rating."),
        column("white_title", TEXT, "White's title, such as `GM`; `BOT` for any computer."),
        column("black_title", TEXT, "Black's title."),
        column("result", TEXT, "`1-0`, `0-1` or `1/2-1/2`; NULL when unknown or unfinished."),
        column("termination", TEXT, "The `Termination` tag in lower case."),
        column("ply_count", pa.int32(), "Plies in the main line."),
        column("speed", TEXT, "`ultrabullet` to `correspondence`, from the time control."),
        column("time_control", TEXT, "The `TimeControl` tag."),
        column("base_seconds", pa.float64(), "Starting time, in a one-period time control."),
        column("increment_seconds", pa.float64(), "Increment, in a one-period time control."),
        column("white_berserk", pa.bool_(), "White went berserk in a Lichess arena."),
        column("black_berserk", pa.bool_(), "Black did."),
        column("rated", pa.bool_(), "Whether the game was rated, where the tags say."),
        column("variant", TEXT, "`standard`, `chess960` or `from_position`."),
        column("event", TEXT, "The `Event` tag."),
        column("eco", TEXT, "The `ECO` tag."),
        column("opening", TEXT, "The `Opening` tag."),
        column("url", TEXT, "The game's web address, where the tags give one."),
        column("tags", pa.map_(TEXT, TEXT), "Every tag that no other column holds in full."),
        column("start_fen", TEXT, "The position before the first ply."),
        column("start_eval_cp", pa.int32(), "Its eval from White's view: +15 unless set up."),
        column("start_eval_mate", pa.int32(), "Its moves to mate, positive when White mates."),
        column("flags", pa.list_(TEXT), "Repairs made, and known faults of the game's source."),
        column("unparsed_annotations", pa.int32(), "Evals and clocks that could not be read."),
        DUMP,
        DUMP_ID,
        BYTE_OFFSET,
        TEXT_HASH,
        column("moves_hash", pa.int64(), "Hash of the start position and the moves."),
    ]
)

TERMINATION_KIND = column(
    "termination_kind",
    TEXT,
    "The same on every site: `normal`, `time forfeit`, `abandoned`, `adjudication`, "
    "`rules infraction` or `unterminated`.",
)

# Queries derive them, by schemas/sql/events.sql. `games`, `moves` and `player_games` have them.
EVENT_COLUMNS = [
    column("year", pa.int32(), "The year in which it was played, also if no month is known."),
    column(
        "tournament",
        TEXT,
        "Its [tournament](inputs.md#tournaments-and-rounds) or match; NULL for a single game.",
    ),
    column("round_number", pa.int32(), "Its round, without the board: 3 for `3.12`."),
    column(
        "rating_pool",
        TEXT,
        "[Whose ratings](inputs.md#rating-pools) it states, such as `fide` or `lichess.org`.",
    ),
]
GAME_UTC_TIME = column("game_utc_time", pa.time32("ms"), "The game's `utc_time`.")
# What `player_games` and `moves` take from `games` as they are read.
SIDE_CONTEXT = [*EVENT_COLUMNS, GAME_UTC_TIME]
MOVE_CONTEXT = [*SIDE_CONTEXT, column("opponent_elo", pa.int32(), "The opponent's rating.")]
# The scans of some tables add it, so that a row can find its game.
FILE = column("_file", TEXT, "The name of the row's file.")

PLIES = pa.schema(
    [
        ANALYSIS,
        MONTH,
        GAME_ID,
        column("ply", pa.int32(), "Half-move number within the game, from 1."),
        column("color", TEXT, "Who moved: `white` or `black`."),
        column("san", TEXT, "The move in standard algebraic notation."),
        column("uci", TEXT, "The move in UCI notation; king takes rook for Chess960 castling."),
        column("eval_cp", pa.int32(), "Centipawns after the move, White's view, never clamped."),
        column(
            "eval_mate",
            pa.int32(),
            "Moves to mate after the move, positive when White mates; 0 when the move mates.",
        ),
        column("best_uci", TEXT, "The engine's first choice before the move."),
        column("legal_moves", pa.int32(), "Legal moves before the move."),
        column("clock_seconds", pa.float64(), "The mover's clock after the move, from `[%clk]`."),
        column("elapsed_seconds", pa.float64(), "Time taken, where a comment states it."),
        column("phase", TEXT, "`opening`, `middlegame` or `endgame`, by `pawnbook`'s rule."),
        column("classification", TEXT, "`pawnbook`'s label, from `best` to `blunder`."),
        column("judgement", TEXT, "Lichess's `inaccuracy`, `mistake` or `blunder`."),
        column("lichess_phase", TEXT, "The phase by Lichess's division."),
        column("is_book", pa.bool_(), "In the unbroken run of book moves from the start."),
        column("raw_cp", pa.int32(), "`eval_cp` as the search gave it, before reconciling."),
        column("raw_mate", pa.int32(), "`eval_mate` as the search gave it."),
        column("depth", pa.int32(), "Depth of the search behind the raw score."),
        column("nodes", pa.int64(), "Nodes of all searches of the position after the move."),
    ]
)

# What a ply takes from its neighbours and its game. Stored since format 3, so that `moves` needs
# no sort and no join. No name is also one of `games` or `player_games`, to keep joins unambiguous.
MOVE_COLUMNS = [
    column("mover", TEXT, "The name of the player who moved."),
    column("mover_rating", pa.int32(), "Their rating."),
    column("game_speed", TEXT, "The game's `speed`."),
    column("game_date", pa.date32(), "The game's `date`."),
    column("move_number", pa.int32(), "The move's number, as on a score sheet."),
    column(
        "clock_before_seconds",
        pa.float64(),
        "The mover's clock after their previous move; NULL at their first.",
    ),
    column("seconds_spent", pa.float64(), "Time taken: `elapsed_seconds`, else from the clocks."),
    column("cp_loss", pa.int32(), "Centipawns that the mover lost, between clamped evals."),
    column("opponent_cp_loss", pa.int32(), "The `cp_loss` of the previous ply, by `lichess`."),
    column("opponent_captured", pa.bool_(), "The previous ply was a capture."),
]
# The files have the eval before a move from the mover's view, which is how every method reads it.
EVAL_BEFORE = [
    column("mover_cp_before", pa.int32(), "Centipawns before the move, the mover's view."),
    column(
        "mover_mate_before", pa.int32(), "Moves to mate before it, positive if the mover mates."
    ),
]
# gchess points to a game's three worst moves, which no ply can tell by itself.
GCHESS_CRITICAL = column(
    "gchess_critical", pa.bool_(), "`is_critical` of `method_moves('gchess')`."
)
STORED_PLIES = pa.schema([*PLIES, *EVAL_BEFORE, *MOVE_COLUMNS, GCHESS_CRITICAL])

# For rates, which the labels' own NULLs would spoil.
IS_LABEL = [
    column(
        f"is_{label}", pa.bool_(), f"True or false for every judged move: is it {article} {label}?"
    )
    for article, label in (("an", "inaccuracy"), ("a", "mistake"), ("a", "blunder"))
]

RUN_GAMES = pa.schema(
    [
        column("run", TEXT, "The run that selected the game."),
        ANALYSIS,
        MONTH,
        GAME_ID,
        DATE,
        WHITE_SAMPLED,
        BLACK_SAMPLED,
    ]
)

WEIGHT = column("weight", pa.float64(), "One over its chance of being chosen; NULL if unknown.")
SOURCE_WEIGHT = column("source_weight", pa.float64(), "Its weight in the runs that it came from.")

# Only for runs whose games differ in weight. The rest of a weight is in the run's record.
RUN_WEIGHTS = pa.schema(
    [RUN_GAMES.field("run"), ANALYSIS, MONTH, GAME_ID, DATE, WEIGHT, SOURCE_WEIGHT]
)

REJECTS = pa.schema(
    [
        ANALYSIS,
        MONTH,
        GAME_ID,
        column("reason", TEXT, "The kind of fault, such as `illegal_move`."),
        column("detail", TEXT, "What exactly is wrong, and where."),
        DUMP,
        DUMP_ID,
        BYTE_OFFSET,
        column("text", TEXT, "The game as it was read."),
        column("reader_version", pa.int32(), "Version of the PGN reader that refused it."),
    ]
)

# The games that a layer covers, whether or not it has rows for them. `text_hash` says which copy
# of the game the rows were made from; files before format 3 lack it.
LAYER_GAMES = pa.schema(
    [column("layer", TEXT, "The layer's key."), ANALYSIS, MONTH, GAME_ID, DATE, TEXT_HASH]
)

# Selected games on their way from ingest to a worker. Never stored in a table folder.
# A sample design adds columns for its own use, and `--from-run` those of GAMES and `plies`.
CANDIDATES = pa.schema(
    [
        GAME_ID,
        MONTH,
        DATE,
        DUMP,
        DUMP_ID,
        BYTE_OFFSET,
        TEXT_HASH,
        WHITE_SAMPLED,
        BLACK_SAMPLED,
        column("former_id", TEXT, "The id that an earlier reading may have stored it under."),
        column("former_date", pa.date32(), "Its date in that reading."),
        column("text", TEXT, "The game's tags and moves, decoded."),
    ]
)
