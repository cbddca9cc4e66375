"""Examples to learn from: a game's evidence after one pass, beside the reference's evals."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from plymill.schemas.analysis import EngineIdentity
from plymill.workers.engine.search import WhiteScore
from plymill.workers.engine.uci import Engine
from plymill.workers.model.evidence import Evidence
from plymill.workers.model.network import Floats
from plymill.workers.passes.adaptive import DECIDED_CP, findings_of, make_passes
from plymill.workers.passes.checked_engine import CheckedEngine, CrashesEngine
from plymill.workers.passes.game import GameMoves, games_of
from plymill.workers.passes.plans import Adaptive
from plymill.workers.passes.reconcile import with_proofs


@dataclass(frozen=True)
class Shard:
    """GAMES and PLIES rows whose evals are the reference."""

    games: pa.Table
    plies: pa.Table
    source: int = 0  # the number of their dump. Each has its own centipawn scale.
    older: bool = False  # from an older engine, so it is left out of the bias constraints


class Example(NamedTuple):
    """Arrays with a row for each position, from the side to move."""

    inputs: NDArray[np.float16]
    scores: NDArray[np.float32]
    searchable: NDArray[np.bool_]
    mate: NDArray[np.int8]  # 1 or -1 where the search has proved one, which no estimate replaces
    known: NDArray[np.bool_]  # whether the reference has an eval
    true_cp: NDArray[np.float32]  # clamped
    true_mate: NDArray[np.bool_]
    source: NDArray[np.int16]
    material: NDArray[np.float32]
    length: NDArray[np.float32]  # of the game
    usual_loss: NDArray[np.float32]  # by the reference, of the mover's other moves
    usual_accuracy: NDArray[np.float32]  # the harmonic mean of the mover's moves, up to 1


@dataclass(frozen=True)
class SearchedGame:
    passes: list[Example]  # the last is what gets reconciled
    source: int
    older: bool


def win_percent(cp: Any, numpy: Any = np) -> Any:
    """Lichess's, less 50."""
    return 50 * numpy.tanh(0.00184104 * cp)


def move_accuracy(loss: Any, numpy: Any = np) -> Any:
    """Lichess's, up to 1. Greater losses than these would dominate a harmonic mean."""
    return 1.031668 * numpy.exp(-0.043544 * numpy.clip(loss, 0, 60)) - 0.021669


def search_examples(
    engine: Engine, shard: Shard, identity: EngineIdentity, plan: Adaptive
) -> list[SearchedGame]:
    checked = CheckedEngine(engine, identity)
    evals = map(WhiteScore, *(shard.plies[name].to_pylist() for name in ("eval_cp", "eval_mate")))
    searched = []
    for game in games_of(shard.games, shard.plies):
        reference = [WhiteScore(), *(next(evals) for _ in game.moves)]
        passes = functools.partial(_passes, engine, game, plan, reference, shard.source)
        if not isinstance(examples := checked.attempt(game.id, passes), CrashesEngine):
            searched.append(SearchedGame(examples, shard.source, shard.older))
    return searched


def _passes(
    engine: Engine, game: GameMoves, plan: Adaptive, reference: list[WhiteScore], source: int
) -> list[Example]:
    engine.new_game(hash_megabytes=plan.hash_megabytes, chess960=game.chess960)
    true_cp = np.array(list(_from_mover(game, reference)))
    known = ~np.isnan(true_cp)
    usual_loss, usual_accuracy = _usual_play(true_cp)
    return [
        Example(
            evidence.inputs().astype(np.float16),
            evidence.scores().T.astype(np.float32),
            evidence.replayed.searchable,
            _proved_mates(evidence),
            known,
            np.nan_to_num(true_cp).astype(np.float32),
            np.array([score.mate is not None for score in reference]),
            np.full(len(known), source, np.int16),
            evidence.replayed.material.astype(np.float32),
            np.full(len(known), len(known), np.float32),
            usual_loss.astype(np.float32),
            usual_accuracy.astype(np.float32),
        )
        for evidence in make_passes(engine, game, plan)
    ]


def _from_mover(game: GameMoves, scores: list[WhiteScore]) -> Iterator[float]:
    for index, score in enumerate(scores):
        sign = game.sign(index)
        yield np.nan if score == WhiteScore() else score.clamped(DECIDED_CP, sign) * sign


def _proved_mates(evidence: Evidence) -> NDArray[np.int8]:
    game, findings = evidence.replayed.game, findings_of(evidence)
    evals = with_proofs(game, findings, [0] * len(findings))
    return np.sign(list(_from_mover(game, evals))).astype(np.int8)


def _usual_play(true_cp: Floats) -> tuple[Floats, Floats]:
    """Of the side to move. A short game says little, so it starts from eight average moves."""
    wins = win_percent(true_cp)
    losses = np.nan_to_num(np.append(wins[:-1] + wins[1:], 0)).clip(0)
    usual_loss, usual_accuracy = np.zeros((2, len(losses)))
    for side in (slice(0, None, 2), slice(1, None, 2)):
        if len(own := losses[side].clip(max=20)):
            usual_loss[side] = (own.sum() - own + 8 * 2.7) / (len(own) - 1 + 8)
            usual_accuracy[side] = 1 / np.mean(1 / move_accuracy(losses[side]))
    return usual_loss, usual_accuracy
