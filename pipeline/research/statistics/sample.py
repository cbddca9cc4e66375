"""Choosing the games that the statistics describe."""

from dataclasses import dataclass

from plymill.pipeline.query.filters import filter_condition
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.research.statistics.workspace import Workspace
from plymill.schemas.selection import Filters


@dataclass(frozen=True)
class Games:
    graded_games: int  # before the filters
    games: int
    bot_games: int
    faulty_games: int  # from a period that their source lists as bad
    has_subject: bool  # one player is in all of them


@dataclass(frozen=True)
class Sides:
    player_games: int  # that every metric scores
    players: int
    sampled_players: int
    busiest_games: int  # of the player who has the most


def select_games(workspace: Workspace, snapshot: Snapshot, filters: Filters, seed: int) -> Games:
    """Define `selected`."""
    condition = filter_condition(filters, snapshot.analyses[0])
    return Games(**workspace.run("selected", condition=condition, seed=seed).to_pylist()[0])


def sample_plies(workspace: Workspace, games: Games, limit: int) -> int:
    """Define `ply_sample`, the plies of `ply_games`, and say how many games those are."""
    workspace.run("ply_sample", limit=limit, is_sample=games.games > limit)
    return min(games.games, limit)


def select_sides(workspace: Workspace, snapshot: Snapshot, games: Games) -> Sides:
    """Define `sides`: the player-games of `selected`."""
    counts = workspace.run(
        "sides",
        is_filtered=games.games < games.graded_games,
        player_runs=[run.id for run in snapshot.runs if run.selection.sample_by == "player"],
    )
    return Sides(**counts.to_pylist()[0])
