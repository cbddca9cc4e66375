"""The presets' passes: scan every position, then search deeper where most is at stake.

Every pass runs from the last move to the first. The hash table then holds what really happened
next when the engine judges a position, which makes for better scores from fewer nodes.
"""

import math
from dataclasses import dataclass

from plymill.workers.engine.search import Limit
from plymill.workers.engine.uci import Engine
from plymill.workers.passes.game import Evaluation, GameMoves, PositionFinding, with_forced_moves
from plymill.workers.passes.plans import Ladder, Rung
from plymill.workers.passes.reconcile import reconcile, steadied


def climb_ladder(engine: Engine, game: GameMoves, plan: Ladder) -> Evaluation:
    climb = _Climb(engine, game, plan)
    climb.scan()
    for rung in plan.rungs:
        climb.deepen(rung)
    findings = climb.findings()
    return Evaluation(findings, reconcile(game, findings, plan.blending, plan.decided_cp))


@dataclass(frozen=True)
class _Reading:
    """A finding on the scales that stakes are measured in, from White's view."""

    finding: PositionFinding
    cp: int  # clamped
    win: float
    score_range: float  # the range of win percent over the search's last depths

    @property
    def is_mate(self) -> bool:
        return self.finding.raw.mate is not None


class _Climb:
    """A *stop* is a position worth searching: a forced move takes its score from the next one."""

    def __init__(self, engine: Engine, game: GameMoves, plan: Ladder) -> None:
        self._engine, self._game, self._plan = engine, game, plan
        self._stops = [index for index in range(len(game.moves) + 1) if index not in game.forced]
        self._found: dict[int, _Reading] = {}  # by stop

    def scan(self) -> None:
        if final := self._game.final_score(self._game.final_board()):
            self._note(len(self._stops) - 1, PositionFinding(final))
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

    def findings(self) -> list[PositionFinding]:
        by_index = {index: self._found[stop].finding for stop, index in enumerate(self._stops)}
        return with_forced_moves(self._game, by_index)

    def _search(self, stop: int, limit: Limit) -> None:
        result = self._engine.search(self._game.position(self._stops[stop]), limit)
        replaced = self._found[stop].finding if stop in self._found else None
        self._note(stop, PositionFinding.of(result, replaced))

    def _stake(self, stop: int) -> float:
        """Roughly how many points of win percent depend on a position's score being right."""
        own = self._found[stop]
        if own.is_mate or own.finding.best_move is None:
            return 0.0  # a mate or the rules leave no doubt
        neighbours = [self._found[near] for near in (stop - 1, stop + 1) if near in self._found]
        if abs(own.cp) < self._plan.decided_cp and any(other.is_mate for other in neighbours):
            return math.inf  # whether a mate was let in or let slip decides a label
        swing = max((abs(own.win - other.win) for other in neighbours), default=0.0)
        swing_cp = max((abs(own.cp - other.cp) for other in neighbours), default=0)
        # Where the curve is flat, a wrong score costs little, and depth costs the most nodes.
        steepness = math.sqrt(own.win * (100 - own.win)) / 50
        return max((swing + own.score_range) * steepness, swing_cp * self._plan.stake_per_cp)

    def _note(self, stop: int, finding: PositionFinding) -> None:
        plan, sign = self._plan, self._game.sign(self._stops[stop])
        scores = (steadied(finding, plan.blending), finding.raw, *finding.earlier)
        cps = [score.clamped(plan.decided_cp, sign) for score in scores]
        win, *by_depth = (100 / (1 + math.exp(-plan.slope * cp)) for cp in cps)
        self._found[stop] = _Reading(finding, cps[0], win, max(by_depth) - min(by_depth))
