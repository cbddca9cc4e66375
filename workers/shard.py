"""Grading one shard: replay, evals and book moves. Labels and scores follow when shards merge."""

import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.errors import PlymillError
from plymill.pipeline.grading.labels import marked_plies
from plymill.pipeline.pgn.rejects import Reason, reject_rows
from plymill.pipeline.sampling.candidates import read_candidates
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import GAMES, PLIES, REJECTS, conform
from plymill.workers.engine.uci import Engine
from plymill.workers.passes.evaluate import evaluate_games


def grade_shard(
    analysis: Analysis, candidates: pa.Table, engine: Engine | None
) -> dict[str, pa.Table]:
    """Every candidate ends up in `games` or in `rejects`. Plies follow the order of `games`."""
    replayed = read_candidates(candidates, embedded_evals=analysis.engine is None)
    games = conform(replayed.games, GAMES, analysis=analysis.name)
    plies = conform(replayed.plies, PLIES, analysis=analysis.name)
    rejects = replayed.rejects
    if analysis.engine:
        if engine is None:
            raise PlymillError(f"This worker has no engine. Install {analysis.engine.name}.")
        evaluated = evaluate_games(engine, analysis, games, plies)
        games, plies, crashes = evaluated.games, evaluated.plies, evaluated.crashed
        crashed = candidates.filter(pc.is_in(candidates["game_id"], pa.array(crashes, pa.string())))
        details = [crashes[game_id] for game_id in crashed["game_id"].to_pylist()]
        rejects = pa.concat_tables([rejects, reject_rows(crashed, Reason.ENGINE_CRASH, details)])
    return {
        "games": games,
        "plies": marked_plies(analysis, games, plies),
        "rejects": conform(rejects, REJECTS, analysis=analysis.name),
    }
