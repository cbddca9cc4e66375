"""The names and defaults of the statistical commands, which `--help` must know at no cost."""

DISPUTED_GAMES = "disputed_games"
PLAYER_GAMES_TABLE, PLAYER_MOVES_TABLE, PLAYER_EXAMPLES_TABLE = "games", "moves", "examples"
PLAYER_LISTS = (PLAYER_GAMES_TABLE, PLAYER_MOVES_TABLE, PLAYER_EXAMPLES_TABLE)
# Their rows are not figures.
LIST_TABLES = (DISPUTED_GAMES, *PLAYER_LISTS)
ESTIMATE_TABLE = "estimate"
CHART_FORMATS = ("svg", "png")
MAX_LEVELS = 1000  # of `estimate --by`
FIDELITY_SPLITS = ("rating", "rating_third", "speed")
CALIBRATE_TABLES = ("slopes", "curve")

# Two million plies put an error rate within a few hundredths of a point, in under a minute.
COMPARE_PLY_GAMES = 30_000
# A game has one result however many plies it has, so a slope needs more games; they cost less.
CALIBRATE_PLY_GAMES = 300_000
