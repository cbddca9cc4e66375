"""Making neighbouring evals agree where the rules of minimax say that they must.

A move cannot improve the mover's position, and the best move leaves it as it is. Noise that breaks
this only ever lowers accuracy, because losses count and gains do not.
"""

import msgspec

from plymill.workers.engine.search import WhiteScore
from plymill.workers.passes.game import GameMoves, PositionFinding
from plymill.workers.passes.plans import Blending


def steadied(finding: PositionFinding, blending: Blending) -> WhiteScore:
    """The raw score averaged with the previous depth's, since scores oscillate with depth."""
    previous = finding.earlier[0].cp if finding.earlier else None
    if finding.raw.cp is None or previous is None:
        return finding.raw
    return _blend(finding.raw.cp, previous, blending.previous_depth)


def reconcile(
    game: GameMoves, findings: list[PositionFinding], blending: Blending, decided_cp: int
) -> list[WhiteScore]:
    """The eval of each position, by fixed rules."""
    evals = [_with_previous_pass(finding, blending) for finding in findings]
    _carry_mates_forward(game, findings, evals)
    for index in reversed(range(len(game.moves))):
        evals[index] = _proven(game, index, evals) or _blended_with_next(
            game, index, findings, evals, blending, decided_cp
        )
    return evals


def with_proofs(
    game: GameMoves, findings: list[PositionFinding], estimates: list[int]
) -> list[WhiteScore]:
    """The eval of each position: its estimate, unless a mate, a forced move or the rules decide."""
    evals = [
        WhiteScore(cp) if finding.best_move and finding.raw.mate is None else finding.raw
        for finding, cp in zip(findings, estimates, strict=True)
    ]
    _carry_mates_forward(game, findings, evals)
    for index in reversed(range(len(game.moves))):
        evals[index] = _proven(game, index, evals) or evals[index]
    return evals


def _with_previous_pass(finding: PositionFinding, blending: Blending) -> WhiteScore:
    """Average with the previous pass. Their errors differ, so even a shallower search helps."""
    score = steadied(finding, blending)
    if finding.replaced is None or blending.previous_pass is msgspec.UNSET:
        return score
    previous = steadied(finding.replaced, blending)
    if score.cp is None or previous.cp is None:
        return score
    weight = blending.previous_pass * _relative_weight(finding.replaced, finding, blending)
    return _blend(score.cp, previous.cp, weight)


def _carry_mates_forward(
    game: GameMoves, findings: list[PositionFinding], evals: list[WhiteScore]
) -> None:
    """A mate is a proof: it still stands after the mating line's move, or after any defence."""
    for index, move in enumerate(game.moves):
        mate = evals[index].mate
        if mate is None or evals[index + 1].mate is not None or not findings[index + 1].depth:
            continue
        sign = game.sign(index)
        if mate * sign < 0:
            evals[index + 1] = WhiteScore(mate=mate)
        elif mate * sign > 1 and move == findings[index].best_move:
            evals[index + 1] = WhiteScore(mate=mate - sign)


def _proven(game: GameMoves, index: int, evals: list[WhiteScore]) -> WhiteScore | None:
    """The eval of a position, if a forced move or a mate leaves nothing to estimate."""
    before, after = evals[index], evals[index + 1]
    if index in game.forced:
        return game.score_before(index, after)
    if after.mate is not None:
        sign = game.sign(index)
        if after.mate * sign >= 0 and (before.mate or 0) * sign <= 0:
            return game.score_before(index, after)
    return before if before.cp is None else None


def _blended_with_next(
    game: GameMoves,
    index: int,
    findings: list[PositionFinding],
    evals: list[WhiteScore],
    blending: Blending,
    decided_cp: int,
) -> WhiteScore:
    """Move a position's eval toward the next one's, if its move gained or was the engine's best."""
    before, after, sign = evals[index], evals[index + 1], game.sign(index)
    earlier, later = before.clamped(decided_cp, sign), after.clamped(decided_cp, -sign)
    gained = (later - earlier) * sign > 0
    if earlier == later or not (gained or game.moves[index] == findings[index].best_move):
        return before
    weight = blending.after_gain if gained else blending.after_best_move
    weight *= _relative_weight(findings[index + 1], findings[index], blending)
    return _blend(earlier, later, weight)


def _relative_weight(finding: PositionFinding, other: PositionFinding, blending: Blending) -> float:
    # A score that the rules settle has depth 0, and counts as the deepest.
    full = blending.full_depth
    depth, other_depth = (min(each.depth, full) or full for each in (finding, other))
    return blending.per_depth ** (depth - other_depth)


def _blend(cp: int, other_cp: int, weight: float) -> WhiteScore:
    return WhiteScore(cp=round((cp + weight * other_cp) / (1 + weight)))
