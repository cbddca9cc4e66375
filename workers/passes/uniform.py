"""The plain pass of `--nodes` and `--depth`: the search that a simple script would make."""

from plymill.workers.engine.uci import Engine
from plymill.workers.passes.game import Evaluation, Finding, Game
from plymill.workers.passes.presets import Uniform


def search_uniformly(engine: Engine, game: Game, plan: Uniform) -> Evaluation:
    def search(index: int) -> Finding:
        return Finding.of(engine.search(game.position(index), plan.limit))

    last, final = len(game.moves), game.final_score()
    findings = [*map(search, range(last)), Finding(final) if final else search(last)]
    return Evaluation(findings, [finding.raw for finding in findings])
