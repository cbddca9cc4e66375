"""The engine pass over a shard: replayed games in, the same rows with evals out."""

import functools
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import PlymillError
from plymill.schemas.analysis import Analysis
from plymill.workers.engine.search import WhiteScore
from plymill.workers.engine.uci import Engine
from plymill.workers.model.scale import Scale
from plymill.workers.passes.adaptive import search_adaptively
from plymill.workers.passes.checked_engine import CheckedEngine, CrashesEngine
from plymill.workers.passes.game import Evaluation, GameMoves, PositionFinding, games_of
from plymill.workers.passes.ladder import climb_ladder
from plymill.workers.passes.plans import Adaptive, Ladder, Plan, plan_of
from plymill.workers.passes.uniform import search_uniformly


@dataclass(frozen=True)
class EvaluatedGames:
    games: pa.Table
    plies: pa.Table
    crashed: dict[str, str]  # what happened, by the id of each game that is left out


def evaluate_games(
    engine: Engine, analysis: Analysis, games: pa.Table, plies: pa.Table
) -> EvaluatedGames:
    """Fill the engine's columns of GAMES and PLIES rows, replacing any evals of the dump's own."""
    if analysis.engine is None:
        raise PlymillError(f"The analysis {analysis.name} uses no engine.")
    plan = plan_of(analysis)
    checked = CheckedEngine(engine, analysis.engine)
    scale = checked.scale() if isinstance(plan, Adaptive | Ladder) and plan.scale else None
    crashed: dict[str, str] = {}
    starts: list[WhiteScore] = []
    before: list[PositionFinding] = []
    after: list[PositionFinding] = []
    evals: list[WhiteScore] = []
    for game in games_of(games, plies):
        outcome = checked.attempt(game.id, functools.partial(_evaluate, engine, game, plan, scale))
        if isinstance(outcome, CrashesEngine):
            crashed[game.id] = outcome.detail
            continue
        starts.append(outcome.evals[0])
        before += outcome.findings[:-1]
        after += outcome.findings[1:]
        evals += outcome.evals[1:]
    plies = _filled(
        _without(plies, crashed),
        eval_cp=[score.cp for score in evals],
        eval_mate=[score.mate for score in evals],
        best_uci=[finding.best_move for finding in before],
        raw_cp=[finding.raw.cp for finding in after],
        raw_mate=[finding.raw.mate for finding in after],
        depth=[finding.depth for finding in after],
        nodes=[finding.nodes for finding in after],
    )
    return EvaluatedGames(_with_start_evals(_without(games, crashed), starts), plies, crashed)


def _evaluate(engine: Engine, game: GameMoves, plan: Plan, scale: Scale | None) -> Evaluation:
    engine.new_game(hash_megabytes=plan.hash_megabytes, chess960=game.chess960)
    if isinstance(plan, Adaptive):
        return search_adaptively(engine, game, plan, scale)
    if isinstance(plan, Ladder):
        return climb_ladder(engine, game, plan, scale)
    return search_uniformly(engine, game, plan)


def _with_start_evals(games: pa.Table, searched: list[WhiteScore]) -> pa.Table:
    given = map(
        WhiteScore, games["start_eval_cp"].to_pylist(), games["start_eval_mate"].to_pylist()
    )
    # A start eval that the row already has is kept.
    starts = [new if old == WhiteScore() else old for old, new in zip(given, searched, strict=True)]
    return _filled(
        games,
        start_eval_cp=[score.cp for score in starts],
        start_eval_mate=[score.mate for score in starts],
    )


def _without(rows: pa.Table, crashed: dict[str, str]) -> pa.Table:
    return rows.filter(~pc.field("game_id").isin(list(crashed))) if crashed else rows


def _filled(rows: pa.Table, **columns: object) -> pa.Table:
    for name, values in columns.items():
        index = rows.schema.get_field_index(name)
        field = rows.schema.field(index)
        rows = rows.set_column(index, field, pa.array(values, field.type))
    return rows
