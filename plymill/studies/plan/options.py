"""The options of `--plan`."""

from typing import Annotated

import msgspec

from plymill.base.errors import UsageError
from plymill.schemas.option import Option


class PlanOptions(msgspec.Struct, frozen=True):
    plan: Annotated[bool, Option("Plan a larger study, with these games as its pilot.")] = False
    games: Annotated[
        int | None,
        Option("With --plan: the games of that study. Default: ten times the pilot.", minimum=1),
    ] = None
    core_hours: Annotated[
        float | None, Option("With --plan: its CPU time, in place of --games.", "H")
    ] = None
    population: Annotated[
        int | None,
        Option(
            "With --plan: the most games that it can have. Default: those of the pilot's dumps.",
            minimum=1,
        ),
    ] = None
    plan_for: Annotated[
        str | None,
        Option(
            "With --plan: the figure to plan for. Give its statistic, and after colons any of its "
            "metric, subset and level, such as held_out_r2:acpl.",
            "FIGURE",
            refuses_repeats=True,
        ),
    ] = None

    def __post_init__(self) -> None:
        sizes = (self.games, self.core_hours, self.population)
        if not self.plan and any(value is not None for value in (*sizes, self.plan_for)):
            raise UsageError("Only --plan takes --games, --core-hours, --population or --plan-for.")
        if self.games is not None and self.core_hours is not None:
            raise UsageError("--plan takes one size: either --games or --core-hours.")
        for size in sizes:
            if size is not None and not 0 < size < 1e15:
                raise UsageError(f"A size for --plan must be a number above 0, not {size!r}.")
