"""The names and defaults of the statistical commands, which `--help` must know at no cost."""

DISPUTED_GAMES = "disputed_games"
COMPARE_TABLES = (
    "distributions",
    "correlations",
    "spread",
    "tracking",
    "whose_play",
    "reliability",
    "winners",
    "disagreement",
    "site_accuracy",
    "phases",
    "equal_losses",
    "errors_by_clock",
    "errors_by_phase",
    DISPUTED_GAMES,
)
PROFILE_GAMES, PROFILE_MOVES = "games", "moves"
PROFILE_TABLES = (
    *("overall", "trend", "by_speed", "by_color", "by_phase", "by_opening", "chances", "clock"),
    *(PROFILE_GAMES, PROFILE_MOVES),
)
# Their rows are not figures.
LIST_TABLES = (DISPUTED_GAMES, PROFILE_GAMES, PROFILE_MOVES)
ESTIMATE_TABLE = "estimate"
CHART_FORMATS = ("svg", "png")
MAX_LEVELS = 1000  # of `estimate --by`
FIDELITY_SPLITS = ("rating", "rating_third", "speed")
CALIBRATE_TABLES = ("slopes", "curve")

# Two million plies put an error rate within a few hundredths of a point, in under a minute.
COMPARE_PLY_GAMES = 30_000
# A game has one result however many plies it has, so a slope needs more games; they cost less.
CALIBRATE_PLY_GAMES = 300_000
