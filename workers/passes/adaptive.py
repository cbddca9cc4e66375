"""The passes of `bulk`, `fine` and `standard`: a very short scan, then deeper searches of the
positions that are most in doubt. As in `ladder.py`, each pass runs from the last move to the first.
"""

import functools
import math
from collections.abc import Iterator

import numpy as np

from plymill.workers.engine.search import LONGEST_MATE, MATE, Trace, WhiteScore
from plymill.workers.engine.uci import Engine
from plymill.workers.model.evidence import Evidence, cp_of
from plymill.workers.model.network import Floats, Network, beliefs_of, best_fit, expected_errors
from plymill.workers.model.replay import ReplayedGame
from plymill.workers.model.scale import Scale
from plymill.workers.passes.game import Evaluation, GameMoves, PositionFinding, with_forced_moves
from plymill.workers.passes.plans import Adaptive, Blending
from plymill.workers.passes.reconcile import reconcile, with_proofs

DECIDED_CP = 1000  # the methods score all larger evals almost alike
_DECIDED_VALUE = 0.89  # about the same, on the model's scale of -1 to 1


def search_adaptively(
    engine: Engine, game: GameMoves, plan: Adaptive, scale: Scale | None
) -> Evaluation:
    *_, evidence = make_passes(engine, game, plan, scale)
    findings = findings_of(evidence)
    if plan.model is None:
        return Evaluation(findings, reconcile(game, findings, Blending(), DECIDED_CP))
    return Evaluation(findings, with_proofs(game, findings, _estimates(evidence, plan.model)))


def make_passes(
    engine: Engine, game: GameMoves, plan: Adaptive, scale: Scale | None
) -> Iterator[Evidence]:
    """Yield the evidence after each pass. It is one object, which the next pass changes."""
    replayed = ReplayedGame(game)
    evidence = Evidence(replayed, scale)
    node_limits = np.zeros(len(replayed.positions))  # of each position's latest search

    def search(chosen: np.typing.NDArray[np.bool_], nodes: int) -> None:
        chosen = chosen & replayed.searchable & (node_limits < nodes)
        if indices := np.flatnonzero(chosen)[::-1].tolist():
            positions = [replayed.positions[index] for index in indices]
            evidence.add(indices, engine.trace_each(positions, nodes))
            node_limits[indices] = nodes

    search(replayed.searchable, plan.scan_nodes)
    yield evidence
    for deepening in plan.passes:
        if plan.model:
            errors = weighed_errors(plan, plan.model.outputs(evidence.inputs()), evidence.scores())
            doubtful = errors >= deepening.error * plan.model.error_unit
        else:
            doubtful = _stakes(evidence.values) >= (deepening.stake or 0.0)
        is_mate = np.abs(evidence.values[:, 0]) == 1
        search((doubtful & ~is_mate) | evidence.unfinished, deepening.nodes)
        yield evidence


def weighed_errors(plan: Adaptive, outputs: Floats, scores: Floats) -> Floats:
    """Return each position's expected error, measured against the losses of its game."""
    errors: Floats = expected_errors(outputs)
    if not plan.clean_losses:
        return errors
    least, usual = plan.clean_losses
    values = best_fit(beliefs_of(outputs, scores))
    # On the model's scale, 1 is 50 points of win percent. `fsum` is exact, so all hosts agree.
    total = 50 * math.fsum(np.maximum(values[:-1] + values[1:], 0).tolist())
    mean_loss = total / max(len(values) - 1, 1)
    cleanness = usual / min(max(mean_loss, least), usual)
    # A cleaner game's errors are smaller too, so the plain ratio would only give it equal nodes.
    return errors * (cleanness * cleanness)


def _stakes(values: Floats) -> Floats:
    """The stakes of `ladder.py`, on the model's scale, where 1 is 50 points of win percent."""
    value = values[:, 0]
    # Each value is from the side to move, so the change across a move is the sum of two values.
    swings = np.pad(np.abs(value[:-1] + value[1:]), 1)
    swing = np.maximum(swings[:-1], swings[1:])
    stakes = 50 * (swing + np.ptp(values, axis=1)) * np.sqrt(1 - value * value)
    mates = np.pad(np.abs(value) == 1, 1)
    is_next_to_mate = mates[:-2] | mates[2:]
    return np.where(is_next_to_mate & (np.abs(value) < _DECIDED_VALUE), np.inf, stakes)


def _estimates(evidence: Evidence, model: Network) -> list[int]:
    """Centipawns from White's view."""
    beliefs = beliefs_of(model.outputs(evidence.inputs()), evidence.scores())
    cp, raw = cp_of(best_fit(beliefs)), cp_of(evidence.values[:, 0])
    # The model was not fitted on the size of a decisive lead, so keep the engine's score there.
    both_decided = (np.minimum(cp, raw) > DECIDED_CP) | (np.maximum(cp, raw) < -DECIDED_CP)
    cp = np.where(both_decided, raw, cp) * evidence.replayed.game.sign(0)
    cp[1::2] *= -1  # the other side is to move in every second position
    estimates: list[int] = np.rint(cp).astype(int).tolist()
    return estimates


def findings_of(evidence: Evidence) -> list[PositionFinding]:
    game, final = evidence.replayed.game, evidence.replayed.final
    findings = {
        index: _finding(traces, game.sign(index))
        for index, traces in enumerate(evidence.traces)
        if traces
    }
    if final:
        findings[len(game.moves)] = PositionFinding(final)
    return with_forced_moves(game, findings)


def _finding(traces: list[Trace], sign: int) -> PositionFinding:
    last = traces[-1]
    return PositionFinding(
        _white_score(last.score * sign),
        last.best_move,
        max(last.depth, 1),  # depth 0 means that the rules settle a position
        sum(trace.nodes for trace in traces),
        (_white_score(last.score_1 * sign),),
    )


@functools.lru_cache(maxsize=4096)
def _white_score(score: int) -> WhiteScore:
    if abs(score) <= MATE - LONGEST_MATE:
        return WhiteScore(score)
    return WhiteScore(mate=(MATE if score > 0 else -MATE) - score)
