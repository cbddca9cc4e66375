"""The Arrow schemas of what methods derive: graded moves, and scores of games and players."""

import pyarrow as pa

from plymill.schemas.tables import (
    ANALYSIS,
    DATE,
    GAME_ID,
    GAMES,
    IS_LABEL,
    MONTH,
    MOVE_COLUMNS,
    MOVE_CONTEXT,
    PLIES,
    TEXT,
    column,
)

# Raise it when a change to schemas/sql changes a stored score; lakes then compute them afresh.
SQL_VERSION = 4

_COUNT = pa.int32()
_REAL = pa.float64()
_ACCURACIES = {m: f"accuracy_{m}" for m in ("lichess", "gchess", "chessblood", "pawnbook")}

_PLAYER = column("player", TEXT, "The player's name.")
# The views add the ids, since they depend on the whole lake and on the user's aliases.
_PLAYER_ID = column("player_id", TEXT, "[Who the player is](players.md); NULL for nobody.")
SIDE_IDS = [_PLAYER_ID, column("opponent_id", TEXT, "The opponent's `player_id`.")]
GAME_IDS = [
    column("white_id", TEXT, "White's [`player_id`](players.md); NULL for nobody."),
    column("black_id", TEXT, "Black's."),
]
_SIDE = [
    ANALYSIS,
    GAME_ID,
    column("color", TEXT, "The player's colour."),
    MONTH,
    DATE,
    column("speed", TEXT, "The game's speed."),
    column("ply_count", _COUNT, "Plies in the game."),
    _PLAYER,
    column("rating", _COUNT, "The player's rating."),
    column("opponent", TEXT, "The opponent's name."),
    column("opponent_rating", _COUNT, "The opponent's rating."),
    column("score", _REAL, "The player's result: 1, 0.5 or 0."),
]
_MOVES = column("moves", _COUNT, "The player's moves.")
_COVERAGE = [
    column("eval_coverage", _REAL, "Share of those with an eval both before and after."),
    column("decided_share", _REAL, "Share of evaluated moves made with a side at 90% or more."),
]
_LOSSES = [
    column("acpl", _REAL, "Average centipawn loss of the counted moves."),
    column("mean_win_loss", _REAL, "Mean win percent that they lost."),
    column(
        "engine_match_rate",
        _REAL,
        "Share that were the engine's first choice, if it is known for all. Under a preset it "
        "[needs `--top-moves`](search.md#the-match-rate).",
    ),
]
_ERRORS = [
    column("inaccuracies", _COUNT, "Moves labelled `inaccuracy`."),
    column("mistakes", _COUNT, "Moves labelled `mistake`."),
    column("blunders", _COUNT, "Moves labelled `blunder`."),
    column("inaccuracy_rate", _REAL, "Inaccuracies per counted move."),
    column("mistake_rate", _REAL, "Mistakes per counted move."),
    column("blunder_rate", _REAL, "Blunders per counted move."),
]
_SKILL = column("skill", _REAL, "The game's [skill](../guides/skill.md); higher is better.")
_METHOD_RESULTS = [
    _MOVES,
    column("counted_moves", _COUNT, "Those with evals that the method does not skip."),
    *_COVERAGE,
    *_LOSSES,
    column("accuracy", _REAL, "The game score, if the method measures accuracy."),
    column("loss_index", _REAL, "The game score, if the method measures a loss index."),
    column("total_weight", _REAL, "Sum of the moves' weights in that score, for pooling games."),
    *_ERRORS,
]

METHOD_SCORES = pa.schema([*_SIDE, *_METHOD_RESULTS])
METHOD_PHASES = pa.schema([*_SIDE, PLIES.field("lichess_phase"), *_METHOD_RESULTS])

# Stored since format 3. They need no scoring, so older parts get them and keep their scores.
GAME_FACTS = [
    column("game_eco", TEXT, "The game's `eco`."),
    column("max_win_percent", _REAL, "The player's best win percent in the game, mates included."),
    column("min_win_percent", _REAL, "Their worst. Both are by `lichess`, where a mate is 97.5."),
    _SKILL,
]

PLAYER_GAMES = pa.schema(
    [
        *_SIDE,
        _MOVES,
        *_COVERAGE,
        *_LOSSES,
        *(
            column(name, _REAL, f"Game accuracy by `{method}`.")
            for method, name in _ACCURACIES.items()
        ),
        column("site_accuracy", _REAL, "The accuracy that the game's source states, if any."),
        column("loss_index", _REAL, "`mq`'s Loss Index; lower is better."),
        column("total_weight", _REAL, "Sum of the weights in `loss_index`, for pooling games."),
        *(
            column(f"{phase}_accuracy_lichess", _REAL, f"Lichess's accuracy in the {phase}.")
            for phase in ("opening", "middlegame", "endgame")
        ),
        *_ERRORS,
        *(
            column(f"pawnbook_{name}", _COUNT, f"Moves whose `classification` is `{label}`.")
            for name, label in [
                *((label, label) for label in ("best", "great", "good", "ok")),
                ("inaccuracies", "inaccuracy"),
                ("mistakes", "mistake"),
                ("blunders", "blunder"),
            ]
        ),
        # Not named as in `games`, which would make those names ambiguous in a join.
        column("game_opening", TEXT, "The game's `opening`."),
        column("game_event", TEXT, "The game's `event`."),
        column("game_site", TEXT, "Its `Site` tag, or the host if that is a web address."),
        column("game_round", TEXT, "Its `Round` tag."),
        *GAME_FACTS,
    ]
)
# The view adds it, since it depends on the runs that a connection sees.
SAMPLE_WEIGHT = column(
    "sample_weight",
    _REAL,
    "The game's [weight](../guides/sampling.md#weights-in-sql) in a study of the chosen runs.",
)
OLDER_PLAYER_GAMES = pa.schema(field for field in PLAYER_GAMES if field not in GAME_FACTS)

_CAREER = [
    ANALYSIS,
    column("player", TEXT, "The longest spelling of their name."),
    column("games", pa.int64(), "The player's games."),
    column("rating", _REAL, "Their mean rating."),
    column("score", _REAL, "Their mean result."),
    column("acpl", _REAL, "Mean of the games' `acpl`."),
    column("mean_win_loss", _REAL, "Mean of the games' `mean_win_loss`."),
]
_POOLED = column("loss_index", _REAL, "The loss index of all the games' moves together.")

METHOD_PLAYERS = pa.schema(
    [*_CAREER, column("accuracy", _REAL, "Mean of the games' `accuracy`."), _POOLED, _PLAYER_ID]
)
PLAYERS = pa.schema(
    [
        *_CAREER,
        *(column(name, _REAL, f"Mean of the games' `{name}`.") for name in _ACCURACIES.values()),
        _POOLED,
        column("skill", _REAL, "Mean of the games' `skill`."),
        _PLAYER_ID,
    ]
)

METHOD_MOVES = pa.schema(
    [
        *PLIES,
        *MOVE_COLUMNS,
        column("opponent_win_loss", _REAL, "The `win_loss` of the previous ply, by `lichess`."),
        column("eval_before_cp", _COUNT, "Centipawns before the move, White's view."),
        column("eval_before_mate", _COUNT, "Moves to mate before the move, White's view."),
        column("is_best", pa.bool_(), "The move is `best_uci`. For a rate, use `move_rank`."),
        column("win_percent_before", _REAL, "The mover's win percent before the move."),
        column("win_percent_after", _REAL, "The mover's win percent after it."),
        column("counted", pa.bool_(), "It has both evals, and the method does not skip it."),
        column("win_loss", _REAL, "Win percent that the mover lost; 0 for a gain."),
        column("accuracy", _REAL, "The move's score, if the method measures accuracy."),
        column("loss_index", _REAL, "The move's score, if the method measures a loss index."),
        column("label", TEXT, "The method's word for the move."),
        *IS_LABEL,
        column("is_critical", pa.bool_(), "The method's review points to this move."),
        column("skill", _REAL, "The points of [skill](../guides/skill.md) that the move earned."),
        *MOVE_CONTEXT,
        column("player_id", TEXT, "[Who moved](players.md); NULL for nobody."),
    ]
)
# Lichess measures no loss index and points to no moves.
MOVES = pa.schema(f for f in METHOD_MOVES if f.name not in ("loss_index", "is_critical"))

# The game scores of fitted methods, by the table that holds each kind.
FITTED_SCORES = {
    f"{measure}s": pa.schema([ANALYSIS, GAME_ID, _SIDE[2], column(measure, _REAL, "The score.")])
    for measure in ("strength", "skill")
}

# The names that a table of openings gives to games.
OPENING_NAMES = pa.schema([ANALYSIS, GAME_ID, GAMES.field("eco"), GAMES.field("opening")])

# How far each game stays in a book other than the bundled one.
BOOK_PLIES = pa.schema(
    [ANALYSIS, MONTH, GAME_ID, DATE, column("book_plies", _COUNT, "Plies played from the book.")]
)
