"""Choosing the games that the statistics describe."""

from dataclasses import dataclass

from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.statistics.workspace import Workspace
from plymill.schemas.errors import UsageError
from plymill.schemas.selection import Filters


@dataclass(frozen=True)
class Question:
    filters: Filters
    seed: int
    ply_games: int  # the most games whose single moves are read


@dataclass(frozen=True)
class Games:
    graded_games: int  # before the filters
    games: int
    bot_games: int
    faulty_games: int  # from a period that their source lists as bad
    has_subject: bool  # one player is in all of them
    ply_games: int


@dataclass(frozen=True)
class Seats:
    player_games: int  # that every metric scores
    players: int
    sampled_players: int


def select_games(workspace: Workspace, snapshot: Snapshot, question: Question) -> Games:
    """Define `selected`, and `ply_sample` with its `ply_games`."""
    if question.filters.has_evals is not None and snapshot.analyses[0].engine:
        raise UsageError(
            "An engine's analysis does not record whether a game came with evals. Give "
            "--has-evals or --no-evals to `plymill grade`, and name that run here with --run."
        )
    counts = workspace.run("selected", filters=question.filters, seed=question.seed).to_pylist()[0]
    workspace.run(
        "ply_sample", limit=question.ply_games, is_sample=counts["games"] > question.ply_games
    )
    return Games(**counts, ply_games=min(counts["games"], question.ply_games))


def seat_players(workspace: Workspace, snapshot: Snapshot, games: Games) -> Seats:
    """Define `seats`: the player-games of `selected`."""
    counts = workspace.run(
        "seats",
        is_filtered=games.games < games.graded_games,
        player_runs=[run.id for run in snapshot.runs if run.selection.sample_by == "player"],
    )
    return Seats(**counts.to_pylist()[0])
