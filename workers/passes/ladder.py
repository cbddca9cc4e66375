"""The presets' passes: scan every position, then search deeper where most is at stake.

Every pass runs from the last move to the first. The hash table then holds what really happened
next when the engine judges a position, which makes for better scores from fewer nodes.
"""

import math

from plymill.workers.engine.search import Limit, WhiteScore
from plymill.workers.engine.uci import Engine
from plymill.workers.passes.game import Evaluation, Finding, Game
from plymill.workers.passes.presets import Ladder, Rung
from plymill.workers.passes.reconcile import reconcile, steadied


def climb_ladder(engine: Engine, game: Game, plan: Ladder) -> Evaluation:
    climb = _Climb(engine, game, plan)
    climb.scan()
    for rung in plan.rungs:
        climb.deepen(rung)
    findings = climb.findings()
    return Evaluation(findings, reconcile(game, findings, plan))


class _Climb:
    """A *stop* is a position worth searching: a forced move takes its score from the next one."""

    def __init__(self, engine: Engine, game: Game, plan: Ladder) -> None:
        self._engine, self._game, self._plan = engine, game, plan
        self._stops = [index for index in range(len(game.moves) + 1) if index not in game.forced]
        self._found: dict[int, Finding] = {}  # by stop

    def scan(self) -> None:
        if final := self._game.final_score():
            self._found[len(self._stops) - 1] = Finding(final)
        for stop in reversed(range(len(self._stops) - len(self._found))):
            self._search(stop, self._plan.scan)

    def deepen(self, rung: Rung) -> None:
        searched: set[int] = set()
        stop = last = len(self._stops) - 1
        while stop >= 0:
            if stop in searched or self._stake(stop) < rung.stake:
                stop -= 1
                continue
            self._search(stop, rung.limit)
            searched.add(stop)
            stop = min(stop + 1, last)  # the new score may have opened a gap to the next one

    def findings(self) -> list[Finding]:
        game = self._game
        by_index = {index: self._found[stop] for stop, index in enumerate(self._stops)}
        for index in sorted(game.forced, reverse=True):
            after = by_index[index + 1]
            score = game.score_before(index, after.raw)
            by_index[index] = Finding(score, game.moves[index], after.depth)
        return [by_index[index] for index in range(len(by_index))]

    def _search(self, stop: int, limit: Limit) -> None:
        result = self._engine.search(self._game.position(self._stops[stop]), limit)
        self._found[stop] = Finding.of(
            result, self._found[stop].nodes if stop in self._found else 0
        )

    def _stake(self, stop: int) -> float:
        """Roughly how many points of win percent depend on a position's score being right."""
        finding = self._found[stop]
        score = steadied(finding, self._plan)
        if finding.best_move is None or score.cp is None:
            return 0.0  # the rules or a mate leave no doubt
        neighbours = {
            near: steadied(self._found[near], self._plan)
            for near in (stop - 1, stop + 1)
            if near in self._found
        }
        if abs(score.cp) < self._plan.decided_cp and any(
            other.cp is None for other in neighbours.values()
        ):
            return math.inf  # whether a mate was let in or let slip decides a label
        win = self._win_percent(score, stop)
        swings = [abs(win - self._win_percent(other, near)) for near, other in neighbours.items()]
        by_depth = [self._win_percent(other, stop) for other in (finding.raw, *finding.earlier)]
        # Where the curve is flat, a wrong score costs little, and depth costs the most nodes.
        steepness = math.sqrt(win * (100 - win)) / 50
        return (max(swings, default=0.0) + max(by_depth) - min(by_depth)) * steepness

    def _win_percent(self, score: WhiteScore, stop: int) -> float:
        cp = score.clamped(self._plan.decided_cp, self._game.sign(self._stops[stop]))
        return 100 / (1 + math.exp(-self._plan.slope * cp))
