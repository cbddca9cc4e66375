"""Choosing the games that the statistics describe, and their weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import duckdb

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.pipeline.query.filters import described_macro
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.query.weights import Weights, has_design
from plymill.statistics.workspace import Workspace

SQL = "studies/selection/sql"


@dataclass(frozen=True)
class Games:
    graded_games: int  # before the filters
    games: int
    bot_games: int
    faulty_games: int  # from a period that their source lists as bad
    has_subject: bool  # one player is in all of them
    has_members: bool = False  # only the games that runs list are used

    @property
    def is_filtered(self) -> bool:
        return self.games < self.graded_games


def is_designed(snapshot: Snapshot) -> bool:
    """Say whether a run's design matters. Plain fractions are pooled without weights."""
    is_by_player = any(run.selection.sample_by == "player" for run in snapshot.runs)
    return has_design(snapshot.runs) or is_by_player


def weights_of(workspace: Workspace) -> Weights:
    """Describe the weights of the games that the runs list."""
    workspace.use(SQL)
    found = workspace.run("weights").to_pylist()
    return Weights(**found[0]) if found else Weights(spread=1.0, are_known=True)


def select_games(
    workspace: Workspace,
    condition: str = "true",
    seed: int = 0,
    players: Sequence[str] = (),
    *,
    has_members: bool,
) -> Games:
    """Build the view `selected`, and count its games. `players` are those of --player."""
    workspace.use(
        SQL,
        condition=condition,
        seed=seed,
        described_macro=described_macro(players),
        has_members=has_members,
    )
    try:
        counts = workspace.run("game_counts")
    except duckdb.BinderException as error:
        cause = printable(str(error).splitlines()[0])
        raise UsageError(
            f"--where must be a condition on the columns of `games`. {cause}"
        ) from None
    return Games(**counts.to_pylist()[0], has_members=has_members)
