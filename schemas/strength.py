"""The `[strength]` section of a method file: rating points for each move, learned by `plymill fit`.

`_strength_cells` in sql/strength.sql numbers the cells in the order of TABLES.
"""

from typing import Annotated

import msgspec
from msgspec import Meta

Points = Annotated[float, Meta(ge=-100_000, le=100_000)]
Rows = dict[str, tuple[Points, ...]]

LOSSES = ("0", "1-7", "8-15", "16-31", "32-63", "64-127", "128-255", "256-511", "512+")
PLIES_BY_FOUR = (*(f"{first}-{first + 3}" for first in range(1, 45, 4)), "45+")
_WINS = [f"win {low}-{low + 10}%" for low in range(0, 100, 10)]
_PLIES = [*(f"ply {first}-{first + 11}" for first in range(1, 85, 12)), "ply 85+"]
_LAST_LOSSES = ("under 3", "3-10", "10 or more")
_PIECES = ("pawn", "knight", "bishop", "rook", "queen", "king", "castling")
_MOVES = [f"{piece}{capture}" for piece in _PIECES for capture in ("", " captures")]

# Each table's rows, what its columns are, and those columns.
TABLES = {
    "by_position": (
        [f"{win}, {ply}" for win in _WINS for ply in _PLIES],
        "Centipawns lost",
        LOSSES,
    ),
    "by_reply": (
        [f"{win}, opponent just lost {loss}" for win in _WINS for loss in _LAST_LOSSES],
        "Centipawns lost",
        LOSSES,
    ),
    "by_piece": (_MOVES, "Centipawns lost", LOSSES),
    "by_piece_and_ply": (
        [f"{move}{check}" for move in _MOVES for check in ("", ", check")],
        "Ply",
        PLIES_BY_FOUR,
    ),
}


class Strength(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A game's strength is `start` plus each move's points in every table, within `ratings`."""

    analysis: str
    speeds: tuple[str, ...]
    pool: tuple[str, ...]  # the sites whose ratings it learned
    player_games: int
    # Players whose hash falls in this share were kept from the fit, so they can judge it.
    held_out_percent: Annotated[int, Meta(ge=1, le=100)]
    ratings: tuple[Points, Points]
    start: Points
    by_position: Rows
    by_reply: Rows
    by_piece: Rows
    by_piece_and_ply: Rows
    # Earlier releases hashed a player's name, and their files hold out the same names as before.
    held_out_by_id: bool = False

    def __post_init__(self) -> None:
        for name, (labels, _, columns) in TABLES.items():
            rows: Rows = getattr(self, name)
            for label in (*labels, *rows):
                if label not in labels or len(rows.get(label, ())) != len(columns):
                    raise ValueError(
                        f"`{name}` must have the rows that `plymill fit` writes, each with "
                        f"{len(columns)} numbers, and differs at {label!r}"
                    )

    def __hash__(self) -> int:
        return hash(self.points)

    @property
    def points(self) -> tuple[float, ...]:
        """The points of every cell."""
        return tuple(
            value
            for name, (labels, *_) in TABLES.items()
            for label in labels
            for value in getattr(self, name)[label]
        )
