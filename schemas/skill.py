"""The `[skill]` section of a method file: what a loss costs, and what people usually lose.

sql/skill.sql sorts moves into these bands and looks them up in these tables.
"""

import bisect
import itertools
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

Cost = Annotated[float, Meta(ge=0, le=100_000)]
Factor = Annotated[float, Meta(ge=0, le=100)]

# A game's sum is scaled by 2 * TYPICAL_MOVES / (moves + TYPICAL_MOVES). A plain sum would also
# measure the length of the game, and a plain mean would make short games extreme.
TYPICAL_MOVES = 35


class Bands(NamedTuple):
    """One fact about a move, as a whole number that is cut into ranges."""

    labels: tuple[str, ...]
    starts: tuple[int, ...] = ()  # of each range; none if the fact is 0, 1, ... already

    def numbers(self) -> list[int]:
        """The band of each whole number from the first start to the last."""
        values = range(self.starts[0], self.starts[-1] + 1)
        return [bisect.bisect_right(self.starts, value) - 1 for value in values]


def _ranges(name: str, *starts: int) -> Bands:
    labels = [
        f"{name} {start}" if end == start + 1 else f"{name} {start} to {end - 1}"
        for start, end in itertools.pairwise(starts)
    ]
    return Bands(tuple(label.strip() for label in (*labels, f"{name} {starts[-1]}+")), starts)


BANDS = {
    # Under 20 centipawns, a loss says more about the search than about the player.
    "loss": _ranges("", 0, 20, 35, 55, 85, 130, 200, 320, 520),
    # The situation. All of it is known before the move is played.
    "eval": _ranges(
        "eval", -1000, -999, -600, -350, -200, -120, -60, 0, 60, 120, 200, 350, 600, 1000
    ),
    "move": _ranges("move", 1, 2, 4, 6, 9, 13, 18, 25, 36),
    "stage": _ranges("move", 1, 7, 16, 31),
    "early_move": _ranges("move", *range(1, 11), 13, 16, 21, 26, 36, 51),
    "color": Bands(("white", "black")),
    "phase": Bands(("opening", "middlegame", "endgame")),
    "legal_moves": _ranges("legal moves", 1, 4, 8, 16, 24, 32, 40, 48),
    "opponent_loss": _ranges("opponent lost", 0, 1, 15, 40, 100, 200, 320, 520),
    "capture": Bands(("no capture", "opponent captured")),
}

# Each table has a row for every pair of bands of two facts.
COST_TABLES = {
    "eval": ("eval", "stage"),
    "opponent_loss": ("opponent_loss", "stage"),
    "color": ("color", "early_move"),
}
USUAL_TABLES = {
    "eval_and_move": ("eval", "move"),
    "eval_and_phase": ("eval", "phase"),
    "eval_and_opponent_loss": ("eval", "opponent_loss"),
    "opponent_loss": ("opponent_loss", "stage"),
    "color": ("color", "early_move"),
    "legal_moves": ("legal_moves", "stage"),
    "capture": ("capture", "legal_moves"),
}


def row_labels(facts: Sequence[str]) -> list[str]:
    return [", ".join(row) for row in itertools.product(*(BANDS[fact].labels for fact in facts))]


class Skill(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A move's skill is the usual cost in its situation, minus the cost of its own loss."""

    analysis: str
    speeds: tuple[str, ...]
    pool: tuple[str, ...]  # the sites whose ratings it learned
    player_games: int
    # Players whose hash falls in this share were kept from the fit, so they can judge it.
    held_out_percent: Annotated[int, Meta(ge=1, le=100)]
    mean_rating: int  # of the players that it learned from, whose mean skill is 0
    mean_cost: Cost
    # By table and row, a cost for each band of loss. A move's cost is the sum over the tables.
    costs: dict[str, dict[str, tuple[Cost, ...]]]
    # By table and row. The usual cost is `mean_cost` times a factor from each table.
    usual: dict[str, dict[str, Factor]]
    held_out_by_id: bool = False  # as in `Strength`

    def __post_init__(self) -> None:
        for section, expected in (("costs", COST_TABLES), ("usual", USUAL_TABLES)):
            tables = getattr(self, section)
            for name in (*expected, *tables):
                if name not in expected or {*tables.get(name, ())} != {*row_labels(expected[name])}:
                    raise ValueError(
                        f"`{section}.{name}` must have the rows that `plymill fit --skill` writes"
                    )
        losses = len(BANDS["loss"].labels)
        for name, rows in self.costs.items():
            for label, costs in rows.items():
                if len(costs) != losses or list(costs) != sorted(costs):
                    raise ValueError(
                        f"the row {label!r} of `costs.{name}` must have {losses} numbers, none "
                        "smaller than the one before"
                    )

    def __hash__(self) -> int:
        return hash((self.analysis, self.player_games, self.mean_cost))

    def cost_list(self, table: str) -> list[float]:
        """Row by row."""
        return [cost for row in row_labels(COST_TABLES[table]) for cost in self.costs[table][row]]

    def usual_list(self, table: str) -> list[float]:
        return [self.usual[table][row] for row in row_labels(USUAL_TABLES[table])]
