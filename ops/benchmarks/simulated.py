"""Simulated games whose statistics are known exactly.

A player has a skill, which is all there is to their rating. A game score is a mix of standard
normal variables: the player's skill, the opponent's, the game's own sharpness, which both sides
share, and noise. Accuracy is linear in its mix, and ACPL log-normal.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import duckdb
import numpy as np
import pyarrow as pa

from plymill.pipeline.grading.catalog import built_in_methods
from plymill.schemas.scores import PLAYER_GAMES
from plymill.schemas.tables import GAMES, conform, with_columns
from plymill.statistics.correction import PerSample
from plymill.statistics.estimator import Estimator
from plymill.statistics.workspace import Workspace
from plymill.studies.compare.answer import use_sql
from plymill.studies.compare.metrics import Contenders
from plymill.studies.selection.sample import select_games

# Weights of skill, the opponent's skill, the game, noise common to both metrics, and ACPL's own.
_ACPL = np.array([0.3, 0.1, 0.5, 0.7, 0.4])
_ACCURACY = np.array([0.4, 0.2, 0.4, 0.8, 0])
_LOG_MEAN, _LOG_SD = 3.9, 0.5
CONTENDERS = Contenders.of(built_in_methods()[:1])  # ACPL, Lichess's accuracy and skill


def _difference_correlation() -> float:
    """Of White's lead over Black in the two mixes. The game's own part cancels."""
    a, b = (np.array([w[0] - w[1], *w[3:]]) for w in (_ACPL, _ACCURACY))
    return float(a @ b / math.sqrt((a @ a) * (b @ b)))


def _spearman(pearson: float) -> float:
    return 6 / math.pi * math.asin(pearson / 2)


_BETWEEN = float(_ACPL @ _ACCURACY)
SKILL_WEIGHT = float(_ACCURACY[0])

# By table, statistic and metric.
TRUTH = {
    ("distributions", "mean", "accuracy_lichess"): 75.0,
    ("distributions", "mean", "acpl"): math.exp(_LOG_MEAN + _LOG_SD**2 / 2),
    ("distributions", "sd", "accuracy_lichess"): 6.0,
    ("distributions", "median", "acpl"): math.exp(_LOG_MEAN),
    ("distributions", "p10", "accuracy_lichess"): NormalDist(75, 6).inv_cdf(0.1),
    ("correlations", "pearson", "accuracy_lichess"): -_BETWEEN
    * _LOG_SD
    / math.sqrt(math.expm1(_LOG_SD**2)),
    ("correlations", "spearman", "accuracy_lichess"): -_spearman(_BETWEEN),
    ("disagreement", "opposite_verdicts", "accuracy_lichess"): math.acos(_difference_correlation())
    / math.pi,
    ("tracking", "spearman", "accuracy_lichess"): _spearman(SKILL_WEIGHT),
    # A normal variable's rank keeps 3 / pi of what it explains.
    ("tracking", "held_out_r2", "accuracy_lichess"): SKILL_WEIGHT**2 * 3 / math.pi,
    ("tracking", "held_out_r2_difference", "accuracy_lichess"): (SKILL_WEIGHT**2 - _ACPL[0] ** 2)
    * 3
    / math.pi,
    ("reliability", "games_needed", "accuracy_lichess"): 4
    * (1 - SKILL_WEIGHT**2)
    / SKILL_WEIGHT**2,
}


@dataclass(frozen=True)
class Design:
    games: int
    players: int
    unevenness: float = 0.0  # deviation of the logarithm of a player's activity
    sampled: int | None = None  # in a sample by player, one of these is in every game
    per_band: int | None = None  # the study has this many of the games from each rating band
    weighs: bool = True
    deep_share: float | None = None  # the study has a cheap search, and a deep one of this share


def simulate(design: Design, seed: int) -> tuple[pa.Table, pa.Table]:
    """Rows of `games` and of `player_games`. Every accuracy column holds the same score."""
    dice, size = np.random.default_rng(seed), design.games
    skill = dice.standard_normal(design.players)
    activity = np.exp(design.unevenness * dice.standard_normal(design.players))

    def some_of(players: int) -> np.ndarray:
        return dice.choice(players, size, p=activity[:players] / activity[:players].sum())

    first, second = some_of(design.sampled or design.players), some_of(design.players)
    second = np.where(first == second, (second + 1) % design.players, second)
    pair = np.where(dice.random(size) < 0.5, [first, second], [second, first])
    player, opponent = pair.ravel(), pair[::-1].ravel()  # all Whites, then all Blacks
    sharpness = np.tile(dice.standard_normal(size), 2)
    parts = np.vstack(
        [skill[player], skill[opponent], sharpness, dice.standard_normal((2, 2 * size))]
    )
    acpl, accuracy = np.exp(_LOG_MEAN - _LOG_SD * _ACPL @ parts), 75 + 6 * _ACCURACY @ parts
    lead = accuracy[:size] - accuracy[size:] + 4 * dice.standard_normal(size)
    white_score = np.where(abs(lead) < 0.5, 0.5, lead > 0)
    names = pa.array([f"player {seed} {number}" for number in range(design.players)])
    rating, plies = np.rint(1500 + 200 * skill).astype(np.int32), dice.integers(10, 140, size)
    ids = pa.array([f"game {seed} {number}" for number in range(size)])
    games = {
        "game_id": ids,
        "white": names.take(pair[0]),
        "black": names.take(pair[1]),
        "white_elo": rating[pair[0]],
        "black_elo": rating[pair[1]],
        "ply_count": plies,
    }
    sides = {
        "game_id": pa.concat_arrays([ids, ids]),
        "color": np.repeat(["white", "black"], size),
        "player": names.take(player),
        "opponent": names.take(opponent),
        "rating": rating[player],
        "score": np.concatenate([white_score, 1 - white_score]),
        "ply_count": np.tile(plies, 2),
        "decided_share": np.tile(dice.random(size), 2),
        "acpl": acpl,
        "loss_index": acpl / 7,
        "skill": np.rint(100 * (accuracy - 75)),
        "total_weight": np.tile(plies, 2) * 1.7,
    } | {name: accuracy for name in PLAYER_GAMES.names if name.startswith("accuracy_")}
    constants = {"analysis": "embedded", "month": "2024-03", "speed": "blitz"}
    return (
        conform(pa.table(games), GAMES, **constants),
        conform(pa.table(sides), PLAYER_GAMES, **constants),
    )


def expected_acpl(sides: pa.Table) -> float:
    """Return the mean ACPL that these players would have if they played the same pairings again."""
    skill = (sides["rating"].to_numpy() - 1500) / 200
    of_players = _ACPL[0] * skill + _ACPL[1] * np.roll(skill, len(skill) // 2)
    of_chance = _LOG_SD**2 * (_ACPL[2:] @ _ACPL[2:]) / 2
    return float(np.exp(_LOG_MEAN - _LOG_SD * of_players + of_chance).mean())


def banded_weights(games: pa.Table, per_band: int, dice: np.random.Generator) -> np.ndarray:
    """Of a sample of `per_band` games from each 100 points of mean rating."""
    bands = (games["white_elo"].to_numpy() + games["black_elo"].to_numpy()) // 200
    weights = np.zeros(len(games))
    for band in np.unique(bands):
        rows = np.flatnonzero(bands == band)
        chosen = dice.choice(rows, min(per_band, len(rows)), replace=False)
        weights[chosen] = len(rows) / len(chosen)
    return weights


def cheaply_searched(player_games: pa.Table, dice: np.random.Generator) -> pa.Table:
    """Scores with noise, and with a bias that grows with rating."""
    skill, size = (player_games["rating"].to_numpy() - 1500) / 200, len(player_games)
    accuracy = (
        player_games["accuracy_lichess"].to_numpy() + 2 + 1.5 * skill + dice.normal(0, 1.5, size)
    )
    acpl = player_games["acpl"].to_numpy() * np.exp(dice.normal(-0.1 - 0.1 * skill, 0.15))
    return with_columns(player_games, {"accuracy_lichess": accuracy, "acpl": acpl})


def designed(design: Design, games: pa.Table, sides: pa.Table, seed: int) -> Estimator:
    dice = np.random.default_rng([seed, 1])
    weights = banded_weights(games, design.per_band, dice) if design.per_band else None
    if weights is not None and not design.weighs:
        weights = np.sign(weights)
    if design.deep_share is None:
        return Estimator(PerSample(workspace_of(games, sides, weights=weights)))
    cheap = cheaply_searched(sides, dice)
    whole = workspace_of(games, cheap, weights=weights)
    if not design.deep_share:
        return Estimator(PerSample(whole))
    in_subsample = (dice.random(len(games)) < design.deep_share) * (
        1.0 if weights is None else weights
    )
    subsample = (workspace_of(games, s, weights=in_subsample) for s in (sides, cheap))
    return Estimator(PerSample(whole, *subsample))


def workspace_of(
    games: pa.Table,
    player_games: pa.Table,
    seed: int = 0,
    threads: int = 1,
    contenders: Contenders = CONTENDERS,
    weights: np.ndarray | None = None,
) -> Workspace:
    """A workspace over these rows that is ready for `compare`'s tables.

    `weights` has one for each game, and 0 for a game that is left out.
    """
    connection = duckdb.connect(config={"threads": threads})
    # Every simulated player has one name, which serves as their id.
    for view, rows, sides in (
        ("games", games, ("white", "black")),
        ("player_games", player_games, ("player", "opponent")),
    ):
        connection.register(view, with_columns(rows, {f"{side}_id": rows[side] for side in sides}))
    workspace = Workspace(connection)
    if has_members := weights is not None:
        everyone = np.ones(len(games), bool)
        columns = {"weight": weights, "white_sampled": everyone, "black_sampled": everyone}
        members = pa.table({"game_id": games["game_id"]} | columns).filter(weights > 0)
        workspace.register("members", members)
        workspace.is_weighted = True
    select_games(workspace, seed=seed, has_members=has_members)
    use_sql(Estimator(PerSample(workspace)), contenders, is_filtered=False, has_members=has_members)
    return workspace
