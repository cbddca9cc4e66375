"""Checking the metrics of `--metric`, and the SQL that makes them columns of `player_games`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import duckdb

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.base.sqltext import render_sql
from plymill.pipeline.grading.catalog import SKILL
from plymill.pipeline.query.expressions import Expression, checked, checked_aggregate
from plymill.pipeline.query.layers import kinds_named
from plymill.pipeline.query.null_columns import dropped_evals, evals_averaged, with_good_moves
from plymill.pipeline.query.pooling import words_of
from plymill.pipeline.query.scope import Scope
from plymill.pipeline.query.script import sql_type
from plymill.pipeline.query.snapshot import Snapshot
from plymill.schemas import scores, tables
from plymill.schemas.layers import LAYER_COLUMNS, TOP_MOVES_LAYER, kinds_behind, layer_flags
from plymill.schemas.metric import MetricDefinition

_SIDE_FIELDS = [*scores.PLAYER_GAMES, scores.SAMPLE_WEIGHT, *tables.SIDE_CONTEXT, *scores.SIDE_IDS]
_NUMBERS = ("INTEGER", "DOUBLE")


@dataclass(frozen=True)
class _Column:
    """A metric as `metrics.sql` needs it."""

    name: str
    aggregate: str
    without_moves: float | None  # its value for a side none of whose moves meets the condition
    layers: list[str]  # the kinds that it reads


def metrics_script(connection: duckdb.DuckDBPyConnection, scope: Scope) -> str:
    """Check each metric, and return the definition of `stored.with_metrics`.

    The connection must have plymill's macros. No file of the lake is read.
    """
    by_condition: dict[str, list[_Column]] = {}
    for metric in scope.metrics:
        _check_name(metric, scope)
        _check_layers(metric, scope.snapshot)
        if metric.expression:
            condition = _condition(connection, metric)
            by_condition.setdefault(condition, []).append(_column(connection, metric))
    return render_sql("schemas/sql/metrics.sql", by_condition=by_condition)


def layers_of(metrics: Sequence[MetricDefinition], snapshot: Snapshot) -> list[str]:
    """Name the kinds of layer that these metrics read."""
    words = [word for metric in metrics for word in words_of(metric.sql)]
    return list(dict.fromkeys(kinds_named(words, snapshot)))


def _check_name(metric: MetricDefinition, scope: Scope) -> None:
    if metric.name in ("acpl", SKILL, *(method.score_column for method in scope.methods)):
        raise _taken(metric.name)
    if not metric.expression:
        if metric.name not in (f.name for f in _SIDE_FIELDS if sql_type(f.type) in _NUMBERS):
            raise UsageError(
                f"The metric {metric.name} has no `expression`, and `player_games` has no column "
                "of numbers with that name. Add one, such as expression = 'stddev(cp_loss)'."
            )
    elif metric.name.lower() in _taken_names(scope):
        raise _taken(metric.name)


def _taken(name: str) -> UsageError:
    return UsageError(
        f"A column or a method is already named `{name}`, and needs no --metric. For a metric of "
        f"your own, choose another name, such as my_{name}."
    )


def _taken_names(scope: Scope) -> Iterator[str | None]:
    yield from (SKILL, *scores.PLAYERS.names, *(field.name for field in _SIDE_FIELDS))
    for method in scope.methods:
        yield from (method.name, method.score_column, f"acpl_{method.name}")


def _check_layers(metric: MetricDefinition, snapshot: Snapshot) -> None:
    """Refuse a metric that could have no value in any game."""
    top_moves = TOP_MOVES_LAYER.name
    for kind in {*layers_of([metric], snapshot), *([top_moves] if metric.top_moves else [])}:
        layers = [by_kind[kind] for by_kind in snapshot.current_layers.values() if kind in by_kind]
        flags = layer_flags(kind, None)
        if kind == top_moves:
            least = metric.top_moves or 1
            layers = [layer for layer in layers if layer.settings["moves"] >= least]
            flags = f"--top-moves {metric.top_moves or 3}"
        if not layers:
            choice = " --analysis NAME" if len(snapshot.lake.state.analyses) > 1 else ""
            raise UsageError(
                f"The metric {metric.name} needs a layer that these games lack. Add it with "
                f"`plymill grade {flags}{choice}`."
            )


def _condition(connection: duckdb.DuckDBPyConnection, metric: MetricDefinition) -> str:
    role = f"In the metric {metric.name}, `only`"
    only = checked(connection, _no_moves(), metric.only or "true", role)
    if not only.is_condition:
        raise UsageError(f"{role} takes a condition, such as 'ply <= 30', not {only.type}.")
    return with_good_moves(connection, only).sql


def _column(connection: duckdb.DuckDBPyConnection, metric: MetricDefinition) -> _Column:
    text, role = metric.expression or "", f"The metric {metric.name}"
    aggregate = checked_aggregate(connection, _no_moves(), text, role)
    if not (aggregate.is_number or aggregate.is_condition):
        raise UsageError(
            f"{role}, `{printable(text)}`, is {aggregate.type}, which has no mean. Give a number."
        )
    _check_evals(connection, metric, aggregate)
    sql = with_good_moves(connection, aggregate).sql
    query = f"SELECT CASE WHEN isfinite({sql}::DOUBLE) THEN {sql}::DOUBLE END FROM {_no_moves()}"
    [(without_moves,)] = connection.execute(query).fetchall()
    return _Column(metric.name, sql, without_moves, kinds_behind(words_of(metric.sql)))


def _check_evals(
    connection: duckdb.DuckDBPyConnection, metric: MetricDefinition, aggregate: Expression
) -> None:
    """Refuse a share that would leave out the mates, unless `only` has dealt with them."""
    named = set(words_of(metric.only or ""))
    for column, other in evals_averaged(connection, aggregate).items():
        if not {column, other} & named:
            leave_out = f"FILTER ({column} IS NOT NULL)"
            raise dropped_evals(f"The condition on {column}", "CONDITION", leave_out)


def _no_moves() -> str:
    """Give a table with the columns of `moves` and no rows, which is quicker to bind."""
    types = {field.name: field.type for field in scores.MOVES}
    types |= {column.name: column.field.type for _, column in LAYER_COLUMNS}
    columns = ", ".join(f"NULL::{sql_type(kind)} AS {name}" for name, kind in types.items())
    return f"(SELECT {columns} WHERE false) AS moves"
