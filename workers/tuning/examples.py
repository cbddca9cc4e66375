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
from plymill.workers.model.scale import Scale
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
    source: int = 0  # the number of their dump
    older: bool = False  # from an older engine, so its centipawns have a scale of their own


class Example(NamedTuple):
    """Arrays with a row for each position, from the side to move."""

    inputs: NDArray[np.float16]
    scores: NDArray[np.float32]
    searchable: NDArray[np.bool_]
    mate: NDArray[np.int8]  # 1 or -1 where the search has proved one, which no estimate replaces
    known: NDArray[np.bool_]  # whether the reference has an eval
    true_cp: NDArray[np.float32]  # clamped
    true_mate: NDArray[np.bool_]
    volatility: NDArray[np.float32]  # by the reference: the move's weight in a game's accuracy
    material: NDArray[np.float32]


@dataclass(frozen=True)
class SearchedGame:
    passes: list[Example]
    source: int
    older: bool


def win_percent(cp: Any, numpy: Any = np) -> Any:
    """Return Lichess's win percent minus 50."""
    return 50 * numpy.tanh(0.00184104 * cp)


def search_examples(
    engine: Engine, shard: Shard, identity: EngineIdentity, plan: Adaptive
) -> list[SearchedGame]:
    checked = CheckedEngine(engine, identity)
    scale = checked.scale() if plan.scale else None
    evals = map(WhiteScore, *(shard.plies[name].to_pylist() for name in ("eval_cp", "eval_mate")))
    searched = []
    for game in games_of(shard.games, shard.plies):
        reference = [WhiteScore(), *(next(evals) for _ in game.moves)]
        passes = functools.partial(_passes, engine, game, plan, scale, reference)
        if not isinstance(examples := checked.attempt(game.id, passes), CrashesEngine):
            searched.append(SearchedGame(examples, shard.source, shard.older))
    return searched


def _passes(
    engine: Engine,
    game: GameMoves,
    plan: Adaptive,
    scale: Scale | None,
    reference: list[WhiteScore],
) -> list[Example]:
    engine.new_game(hash_megabytes=plan.hash_megabytes, chess960=game.chess960)
    passes = make_passes(engine, game, plan, scale)
    return [example_of(evidence, reference) for evidence in passes]


def example_of(evidence: Evidence, reference: list[WhiteScore]) -> Example:
    true_cp = np.array(list(_from_mover(evidence.replayed.game, reference)))
    known, true_cp = ~np.isnan(true_cp), np.nan_to_num(true_cp)
    return Example(
        evidence.inputs().astype(np.float16),
        evidence.scores().T.astype(np.float32),
        evidence.replayed.searchable,
        _proved_mates(evidence),
        known,
        true_cp.astype(np.float32),
        np.array([score.mate is not None for score in reference]),
        _volatility(true_cp).astype(np.float32),
        evidence.replayed.material.astype(np.float32),
    )


def _from_mover(game: GameMoves, scores: list[WhiteScore]) -> Iterator[float]:
    for index, score in enumerate(scores):
        sign = game.sign(index)
        yield np.nan if score == WhiteScore() else score.clamped(DECIDED_CP, sign) * sign


def _proved_mates(evidence: Evidence) -> NDArray[np.int8]:
    game, findings = evidence.replayed.game, findings_of(evidence)
    evals = with_proofs(game, findings, [0] * len(findings))
    return np.sign(list(_from_mover(game, evals))).astype(np.int8)


def _volatility(true_cp: Floats) -> Floats:
    """Return the spread of win percent over the plies up to each move, as Lichess weighs moves."""
    wins = win_percent(true_cp) * (-1) ** np.arange(len(true_cp))
    length = min(max(len(wins) // 10, 2), 8, len(wins))
    spreads = np.lib.stride_tricks.sliding_window_view(wins, length).std(axis=1)
    return np.pad(spreads, (max(length - 2, 0), min(length - 1, 1)), "edge").clip(0.5, 12)
