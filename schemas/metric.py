"""A metric of the user's own, or a published one: the keys of a metric file."""

import math
from typing import Annotated

import msgspec

METRIC_NAME = r"[A-Za-z][A-Za-z0-9_]{0,39}"


class MetricDefinition(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A number for each side of a game."""

    name: str
    """Its column in `player_games` and `players`."""
    expression: str | None = None
    """An aggregate over the side's rows of `moves`; null if `player_games` has that column."""
    only: str | None = None
    """A condition on the moves that count."""
    description: str = ""
    """What it measures, in a line."""
    higher_is_better: bool = False
    """Whether better play raises it."""
    range: tuple[float, float] | None = None
    """The least and the most that it can be."""
    top_moves: Annotated[int, msgspec.Meta(ge=1)] | None = None
    """The least K of `grade --top-moves K` that it needs."""

    def __post_init__(self) -> None:
        if self.range and not self.range[0] < self.range[1]:
            raise ValueError("`range` must be the least value and then the most, such as [0, 1]")
        if self.only and not self.expression:
            raise ValueError("it has `only` and no `expression`")

    @property
    def bounds(self) -> tuple[float, float]:
        return self.range or (-math.inf, math.inf)

    @property
    def sql(self) -> str:
        """All the SQL that it reads, for finding the columns and layers that it needs."""
        return f"{self.expression or self.name}\n{self.only or ''}"

    @property
    def definition(self) -> str:
        """Its description, or else its SQL on one line."""
        only = f" over the moves where `{self.only}`" if self.only else ""
        written = f"`{self.expression}`{only}." if self.expression else f"The column {self.name}."
        return " ".join((self.description or written).split())
