"""Searching a game's positions: uniformly, or by a scan and ever deeper rungs."""

import math

from plymill.workers.engine.search import Limit, WhiteScore
from plymill.workers.engine.uci import Engine
from plymill.workers.passes.game import Finding, Game
from plymill.workers.passes.presets import Ladder, Plan, Uniform


def search_game(engine: Engine, game: Game, plan: Plan) -> tuple[list[Finding], list[WhiteScore]]:
    """What the searches found in each position, and the evals to store."""
    engine.new_game(hash_megabytes=plan.hash_megabytes, chess960=game.chess960)
    final = game.final_score()
    count = len(game.moves) + (final is None)
    limit = plan.limit if isinstance(plan, Uniform) else plan.scan
    findings = [_search(engine, game, index, limit) for index in range(count)]
    findings += [Finding(final)] if final else []
    if isinstance(plan, Ladder):
        for rung in plan.rungs:
            wins = [_win(finding.score) for finding in findings]
            for i in reversed(range(count)):
                near = wins[max(i - 1, 0) : i + 2]
                if findings[i].score.mate is None and max(near) - min(near) >= rung.swing:
                    findings[i] = _search(engine, game, i, rung.limit, findings[i].nodes)
    return findings, [finding.score for finding in findings]


def _win(score: WhiteScore) -> float:
    cp = score.cp if score.cp is not None else math.copysign(1000, score.mate or 0)
    return 100 / (1 + math.exp(-0.00368208 * max(-1000, min(1000, cp))))


def _search(engine: Engine, game: Game, index: int, limit: Limit, spent: int = 0) -> Finding:
    result = engine.search(game.position(index), limit)
    best = result.best
    return Finding(best.score, best.moves[0], best.depth, spent + result.nodes)
