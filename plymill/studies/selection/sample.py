"""Choosing the games that the statistics describe, and their weights."""

from dataclasses import dataclass

import duckdb

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.query.weights import Weights, has_design
from plymill.statistics.estimator import Estimator
from plymill.statistics.workspace import Workspace


@dataclass(frozen=True)
class Games:
    graded_games: int  # before the filters
    games: int
    bot_games: int
    faulty_games: int  # from a period that their source lists as bad
    has_subject: bool  # one player is in all of them
    has_members: bool = False  # only the games that runs list are used


@dataclass(frozen=True)
class Sides:
    player_games: int  # that every metric scores
    players: int
    sampled_players: int
    busiest_games: int  # of the player who has the most
    # With a fitted method: the largest share of the held-out player-games in one player's games.
    busiest_held_out_share: float | None = None


def list_members(workspace: Workspace, snapshot: Snapshot, *, always: bool) -> Weights | None:
    """Define `members` if a run's design matters. Plain fractions are pooled without weights."""
    is_by_player = any(run.selection.sample_by == "player" for run in snapshot.runs)
    if not (always or has_design(snapshot.runs) or is_by_player):
        return None
    found = workspace.run("weights").to_pylist()
    return Weights(**found[0]) if found else Weights(spread=1.0, are_known=True)


def select_games(workspace: Workspace, condition: str, seed: int, *, has_members: bool) -> Games:
    """Define `selected`."""
    try:
        counts = workspace.run("selected", condition=condition, seed=seed, has_members=has_members)
    except duckdb.BinderException as error:
        cause = printable(str(error).splitlines()[0])
        raise UsageError(
            f"--where must be a condition on the columns of `games`. {cause}"
        ) from None
    return Games(**counts.to_pylist()[0], has_members=has_members)


def sample_plies(estimator: Estimator, games: Games, limit: int) -> int:
    """Define `ply_sample`, the plies of `ply_games`, and say how many games those are."""
    estimator.run("ply_sample", limit=limit, is_sample=games.games > limit)
    return min(games.games, limit)


def select_sides(estimator: Estimator, games: Games) -> Sides:
    """Define `sides`: the player-games of `selected`."""
    is_filtered = games.games < games.graded_games
    counts = estimator.run("sides", is_filtered=is_filtered, has_members=games.has_members)
    return Sides(**counts.whole.to_pylist()[0])
