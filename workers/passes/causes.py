"""The causes pass: why each of Lichess's errors was wrong."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.grading.causes.cause import Outcome, cause_of
from plymill.pipeline.grading.causes.wording import explanation
from plymill.pipeline.grading.labels import with_derived
from plymill.schemas.layers import CAUSES, CausesSettings
from plymill.workers.engine.uci import Engine
from plymill.workers.passes.error_lines import ErrorLines
from plymill.workers.passes.error_search import ErrorSearch


def explain_errors(
    engine: Engine, settings: CausesSettings, games: pa.Table, plies: pa.Table
) -> pa.Table:
    """Give the layer's rows for these games. An error that crashes the engine gets none."""
    if not len(plies):
        return CAUSES.empty_table()
    errors = with_derived(games, plies, ["mover_mate_before"]).filter(
        pc.field("judgement").is_valid()
    )
    results = ErrorSearch(engine, settings.engine, settings.hash_megabytes).each(
        games, plies, errors, lambda error: ErrorLines(engine, settings, error).outcomes()
    )
    rows = [error.row | _columns(*outcomes) for error, outcomes in results if outcomes]
    return pa.Table.from_pylist(rows, CAUSES)


def _columns(played: Outcome, better: Outcome | None) -> dict[str, Any]:
    cause = cause_of(played, better)
    better_line = better.line.san() if better else []
    return {
        "better_san": better and better_line[0],
        "better_uci": better and better.line.moves[0].uci(),
        "better_line": " ".join(better_line) or None,
        "refutation": " ".join(played.refutation.san()) or None,
        "cause": cause.name,
        "motifs": [motif.name for motif in cause.motifs],
        "explanation": explanation(cause, played, better),
    }
