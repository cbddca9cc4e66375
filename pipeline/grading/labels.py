"""The columns of `plies` that are derived from evals: labels, and what `moves` reads."""

from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from plymill.pipeline.grading.batch import GradingBatch, bounded_batches
from plymill.pipeline.grading.book.marking import mark_book
from plymill.pipeline.grading.catalog import built_in_methods
from plymill.schemas.analysis import Analysis
from plymill.schemas.tables import GCHESS_CRITICAL, PLIES, STORED_PLIES, with_columns

LABEL_METHODS = {"classification": "pawnbook", "judgement": "lichess"}
ADDED_COLUMNS = [name for name in STORED_PLIES.names if name not in PLIES.names]

_NAMES_IN_STEPS = {
    "mover_cp_before": "_cp_before",
    "mover_mate_before": "_mate_before",
    "cp_loss": "_lichess_cp_loss",
}


def derived_columns(batch: GradingBatch, names: Iterable[str]) -> pa.Table:
    """Some of the labels and ADDED_COLUMNS, for the batch's plies in their order."""
    return pa.table({name: _derived_column(batch, name) for name in names})


def _derived_column(batch: GradingBatch, name: str) -> pa.ChunkedArray:
    if name in LABEL_METHODS:
        query = f"SELECT label FROM _graded('bounded', '{LABEL_METHODS[name]}')"
        return batch.connection.sql(query).to_arrow_table()["label"]
    if name == GCHESS_CRITICAL.name:
        query = "SELECT _row FROM _reviewed('bounded', 'gchess') WHERE is_critical"
        return pc.is_in(batch.steps["_row"], batch.connection.sql(query).to_arrow_table()["_row"])
    return batch.steps[_NAMES_IN_STEPS.get(name, name)]


def with_derived(games: pa.Table, plies: pa.Table, names: Collection[str]) -> pa.Table:
    """Add the named `derived_columns` to `plies`, which must follow the order of `games`."""
    if not len(plies):
        return plies
    batches = bounded_batches(games, plies, built_in_methods())
    derived = pa.concat_tables(derived_columns(batch, names) for batch in batches)
    return with_columns(plies, {name: derived[name] for name in names})


def label_plies(games: pa.Table, plies: pa.Table) -> pa.Table:
    return with_derived(games, plies, LABEL_METHODS)


def marked_plies(analysis: Analysis, games: pa.Table, plies: pa.Table) -> pa.Table:
    """Plies that have their evals, with their book moves and all best moves that are known."""
    plies = mark_book(games, plies)
    return plies if analysis.engine else _with_implied_best_moves(games, plies)


def _with_implied_best_moves(games: pa.Table, plies: pa.Table) -> pa.Table:
    """Lichess names a best move at every error. Where it names none, that move was played."""
    with_best = pc.unique(plies["game_id"].filter(pc.is_valid(plies["best_uci"])))
    if not len(with_best):
        return plies
    is_error = pc.is_valid(label_plies(games, plies)["judgement"])
    is_implied = pc.and_(
        pc.and_(is_error, pc.is_null(plies["best_uci"])), pc.is_in(plies["game_id"], with_best)
    )
    return with_columns(
        plies, {"best_uci": pc.if_else(is_implied, plies["uci"], plies["best_uci"])}
    )
