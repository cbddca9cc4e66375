"""The limits on input, each well above real use. docs/reference/inputs.md states them for users."""

MIB = 1 << 20

# An engine game with full search details on every move is about 50 kB.
MAX_GAME_BYTES = 2 * MIB
# The longest stretch without a game boundary that is held in memory to find the next game.
MAX_STRETCH_BYTES = 16 * MIB
# A month of the busiest Chess.com player is under 10 MB.
MAX_JSON_VALUE_BYTES = 128 * MIB
MAX_TAGS = 256
MAX_TAG_CHARACTERS = 4096
# The longest tournament game has 538 plies; Lichess ends a game at 600.
MAX_PLIES = 4000
MAX_VARIATION_DEPTH = 256
# Real dumps expand 5 to 10 times.
MAX_EXPANSION = 5000
# Very many tiny games take far more memory than their size in the file suggests.
FLOOD_GAMES = 20_000
FLOOD_MEAN_BYTES = 32
