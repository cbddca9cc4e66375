"""One search of every position, first to last: the pass that a simple script would make."""

from plymill.workers.engine.uci import Engine
from plymill.workers.passes.game import Evaluation, GameMoves, PositionFinding
from plymill.workers.passes.plans import Analyse, Uniform


def search_uniformly(engine: Engine, game: GameMoves, plan: Uniform | Analyse) -> Evaluation:
    search = engine.analyse if isinstance(plan, Analyse) else engine.search

    def finding(index: int) -> PositionFinding:
        return PositionFinding.of(search(game.position(index), plan.limit))

    last, board = len(game.moves), game.final_board()
    # python-chess asks the engine about a drawn position too, if it has a move.
    asks_engine = isinstance(plan, Analyse) and any(board.legal_moves)
    final = None if asks_engine else game.final_score(board)
    findings = [*map(finding, range(last)), PositionFinding(final) if final else finding(last)]
    return Evaluation(findings, [each.raw for each in findings])
