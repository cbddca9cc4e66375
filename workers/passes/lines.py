"""The lines pass: a deeper search, with three lines, of the position before each error."""

from typing import Any

import chess
import pyarrow as pa

from plymill.pipeline.grading.errors import error_rows
from plymill.schemas.analysis import Analysis, EngineIdentity
from plymill.schemas.layers import LINES_LAYER, SEARCHED_ERRORS, STORED_LINES, LinesSettings
from plymill.schemas.tables import conform
from plymill.workers.engine.search import Limit, Line
from plymill.workers.engine.uci import Engine
from plymill.workers.passes.error_search import ErrorSearch
from plymill.workers.passes.plans import deepest_limit, plan_of

# Each of the three lines gets twice the nodes of the analysis's deepest search, or two plies more.
_NODES_FACTOR, _EXTRA_DEPTH = 6, 2
# However cheap the analysis, a drill's answer has to be right.
_LEAST_NODES, _LEAST_DEPTH = 60_000, 12
# A dump does not say what its evals cost. This is about what `standard` gives.
_EMBEDDED_NODES = 500_000


def lines_settings(analysis: Analysis, engine: EngineIdentity) -> LinesSettings:
    depth, nodes = None, None
    if analysis.engine is None:
        nodes = _EMBEDDED_NODES
    else:
        deepest = deepest_limit(plan_of(analysis))
        if deepest.nodes:
            nodes = max(_NODES_FACTOR * deepest.nodes, _LEAST_NODES)
        else:
            depth = max((deepest.depth or 0) + _EXTRA_DEPTH, _LEAST_DEPTH)
    return LinesSettings(analysis.name, LINES_LAYER.version, engine, depth, nodes)


def search_errors(
    engine: Engine, settings: LinesSettings, games: pa.Table, plies: pa.Table
) -> dict[str, pa.Table]:
    """The layer's tables for these games. An error that crashes the engine gets no lines."""
    limit = Limit(settings.depth, settings.nodes)
    results = ErrorSearch(engine, settings.engine, settings.hash_megabytes).each(
        games,
        plies,
        error_rows(games, plies),
        lambda error: engine.search(error.position, limit, settings.lines).lines,
    )
    searched: list[dict[str, Any]] = []
    lines: list[dict[str, Any]] = []
    for error, found in results:
        searched.append(error.row | {"fen": error.board.fen()})
        lines += [
            error.row | _row(error.board, rank, line)
            for rank, line in enumerate(found or (), start=1)
        ]
    return {
        name: conform(pa.Table.from_pylist(rows, schema), schema, layer=settings.layer.key)
        for name, rows, schema in [
            ("searched_errors", searched, SEARCHED_ERRORS),
            ("lines", lines, STORED_LINES),
        ]
    }


def _row(board: chess.Board, rank: int, line: Line) -> dict[str, Any]:
    scratch = board.copy(stack=False)
    sans = [scratch.san_and_push(chess.Move.from_uci(move)) for move in line.moves]
    return {
        "rank": rank,
        "san": sans[0],
        "uci": line.moves[0],
        "eval_cp": line.score.cp,
        "eval_mate": line.score.mate,
        "depth": line.depth,
        "line_san": " ".join(sans),
        "line_uci": " ".join(line.moves),
    }
