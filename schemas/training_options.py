"""The options of the commands that learn from dumps: `plymill book` and `plymill tune`."""

from typing import Annotated

import msgspec

from plymill.base.errors import UsageError
from plymill.schemas.grade_options import ExecutionOptions
from plymill.schemas.option import Option, Shared


class BookOptions(msgspec.Struct, frozen=True):
    min_rating: Annotated[
        int, Option("Both players are rated N or more. 0 takes every game. Default: 1800.")
    ] = 1800
    min_games: Annotated[
        int, Option("Keep a move only if at least N games played it. Default: 10.", minimum=1)
    ] = 10
    book_plies: Annotated[
        int, Option("Keep only the first N plies of each game. Default: 24.", minimum=1)
    ] = 24
    max_loss: Annotated[
        float,
        Option(
            "Leave out moves that lose this much win percent. Default: 10, which is Lichess's "
            "mistake.",
            "POINTS",
        ),
    ] = 10
    nodes: Annotated[
        int, Option("The engine searches each position for N nodes. Default: 50000.", minimum=1)
    ] = 50_000
    limit: Annotated[int, Option("Read at most N selected games. Default: 500000.", minimum=1)] = (
        500_000
    )
    execution: Annotated[ExecutionOptions, Shared(only=("engine",))] = ExecutionOptions()

    def __post_init__(self) -> None:
        if not 0 < self.max_loss <= 100:
            raise UsageError(f"--max-loss is above 0 and at most 100, not {self.max_loss:g}.")


class TuneOptions(msgspec.Struct, frozen=True):
    older: Annotated[
        tuple[str, ...], Option("More games, whose evals are from an older engine.", "DUMP")
    ] = ()
    reference: Annotated[
        str | None, Option("In place of a DUMP: a deep analysis of the lake.", "NAME")
    ] = None
    limit: Annotated[
        int, Option("At most N games from each DUMP, or from the lake. Default: 4000.", minimum=1)
    ] = 4000
    afresh: Annotated[bool, Option("Start from a random model, not the shipped one.")] = False
    seed: Annotated[
        int, Option("Seed of the choice of held-out games, and of training. Default: 0.")
    ] = 0
    execution: Annotated[ExecutionOptions, Shared(only=("engine", "jobs"))] = ExecutionOptions()
