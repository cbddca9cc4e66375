"""The passes of `deep`, which needs no model: scan every position, then search deeper where a wrong
score would matter most.

Every pass runs from the last move to the first. The hash table then holds what really happened
next when the engine judges a position, which makes for better scores from fewer nodes.
"""

import math
from dataclasses import dataclass

import numpy as np

from plymill.workers.engine.search import Limit, WhiteScore
from plymill.workers.engine.uci import Engine
from plymill.workers.model.scale import Scale
from plymill.workers.passes.game import Evaluation, GameMoves, PositionFinding, with_forced_moves
from plymill.workers.passes.plans import Ladder, Rung
from plymill.workers.passes.reconcile import reconcile, steadied


def climb_ladder(engine: Engine, game: GameMoves, plan: Ladder, scale: Scale | None) -> Evaluation:
    search = _LadderSearch(engine, game, plan)
    search.scan()
    for rung in plan.rungs:
        search.deepen(rung)
    findings = search.findings()
    evals = reconcile(game, findings, plan.blending, plan.decided_cp)
    if scale:
        converted = scale.convert(np.array([score.cp or 0 for score in evals]))
        evals = [
            WhiteScore(int(cp)) if score.cp else score
            for score, cp in zip(evals, converted, strict=True)
        ]
    return Evaluation(findings, evals)


@dataclass(frozen=True)
class _ScaledFinding:
    """A finding on the scales that stakes are measured in, from White's view."""

    finding: PositionFinding
    cp: int  # clamped
    win: float
    score_range: float  # the range of win percent over the search's last depths

    @property
    def is_mate(self) -> bool:
        return self.finding.raw.mate is not None


class _LadderSearch:
    """The passes over one game.

    `_unforced` has the indices of the positions that need a search, because a position with one
    legal move takes its score from the next. A `number` is an index into that list.
    """

    def __init__(self, engine: Engine, game: GameMoves, plan: Ladder) -> None:
        self._engine, self._game, self._plan = engine, game, plan
        self._unforced = [index for index in range(len(game.moves) + 1) if index not in game.forced]
        self._found: dict[int, _ScaledFinding] = {}  # by number

    def scan(self) -> None:
        if final := self._game.final_score(self._game.final_board()):
            self._record(len(self._unforced) - 1, PositionFinding(final))
        for number in reversed(range(len(self._unforced) - len(self._found))):
            self._search(number, self._plan.scan)

    def deepen(self, rung: Rung) -> None:
        searched: set[int] = set()
        number = last = len(self._unforced) - 1
        while number >= 0:
            if number in searched or self._stake(number) < rung.stake:
                number -= 1
                continue
            self._search(number, rung.limit)
            searched.add(number)
            number = min(number + 1, last)  # the new score may have raised the next one's stake

    def findings(self) -> list[PositionFinding]:
        by_index = {
            index: self._found[number].finding for number, index in enumerate(self._unforced)
        }
        return with_forced_moves(self._game, by_index)

    def _search(self, number: int, limit: Limit) -> None:
        result = self._engine.search(self._game.position(self._unforced[number]), limit)
        replaced = self._found[number].finding if number in self._found else None
        self._record(number, PositionFinding.of(result, replaced))

    def _stake(self, number: int) -> float:
        """Roughly how many points of win percent depend on a position's score being right."""
        own = self._found[number]
        if own.is_mate or own.finding.best_move is None:
            return 0.0  # a mate, or a result by the rules, is certain
        neighbours = [self._found[near] for near in (number - 1, number + 1) if near in self._found]
        if abs(own.cp) < self._plan.decided_cp and any(other.is_mate for other in neighbours):
            return math.inf  # whether a mate was allowed or missed decides a label
        swing = max((abs(own.win - other.win) for other in neighbours), default=0.0)
        swing_cp = max((abs(own.cp - other.cp) for other in neighbours), default=0)
        # Where the curve is flat, a wrong score costs little, and depth costs the most nodes.
        steepness = math.sqrt(own.win * (100 - own.win)) / 50
        return max((swing + own.score_range) * steepness, swing_cp * self._plan.stake_per_cp)

    def _record(self, number: int, finding: PositionFinding) -> None:
        plan, sign = self._plan, self._game.sign(self._unforced[number])
        scores = (steadied(finding, plan.blending), finding.raw, *finding.earlier)
        cps = [score.clamped(plan.decided_cp, sign) for score in scores]
        win, *by_depth = (100 / (1 + math.exp(-plan.slope * cp)) for cp in cps)
        self._found[number] = _ScaledFinding(finding, cps[0], win, max(by_depth) - min(by_depth))
