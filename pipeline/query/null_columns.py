"""The columns of `moves` whose NULL is a known fact, so that no mean may leave those rows out."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import duckdb

from plymill.base.errors import UsageError
from plymill.pipeline.query.expressions import Expression

Node = dict[str, Any]  # of DuckDB's syntax tree

# These are NULL for a move that is no error. Each has the condition that the move was judged.
_LABELS = {
    "judgement": "coalesce(eval_before_cp, eval_before_mate) IS NOT NULL "
    "AND (eval_cp IS NOT NULL OR eval_mate <> 0)",
    "label": "is_blunder IS NOT NULL",
}
# In a comparison, a move that is not among the top moves ranks below all of them.
_RANK = "coalesce(move_rank, CASE WHEN NOT is_top_move THEN 1000 END)"
# An eval is in one column of its pair, and the other is NULL.
_EVALS = [(f"{eval}_cp", f"{eval}_mate") for eval in ("eval", "eval_before", "raw")]
_OTHER_KIND = dict(_EVALS) | {mate: centipawns for centipawns, mate in _EVALS}
_CONDITIONS = {"COMPARISON", "BETWEEN", "CONJUNCTION"}
_NULL_TESTS = {
    "OPERATOR_IS_NULL",
    "OPERATOR_IS_NOT_NULL",
    "OPERATOR_COALESCE",
    "COMPARE_DISTINCT_FROM",
    "COMPARE_NOT_DISTINCT_FROM",
    "count",
}


def with_good_moves(connection: duckdb.DuckDBPyConnection, expression: Expression) -> Expression:
    """Read the label of a move that is no error as `none`, except where NULL is tested for.

    A comparison with `move_rank` likewise keeps the moves that are not among the top moves.
    """

    def filled(column: str, parent: str | None) -> Node | None:
        if column == "move_rank" and str(parent).startswith("COMPARE_"):
            return _root(connection, _RANK)
        if column not in _LABELS:
            return None
        sql = f"coalesce({column}, CASE WHEN {_LABELS[column]} THEN 'none' END)"
        return _root(connection, sql)

    tree = _parsed(connection, expression.sql)
    if (rewritten := _with_columns_replaced(tree, filled)) == tree:
        return expression
    [(query,)] = connection.execute(
        "SELECT json_deserialize_sql(?)", [json.dumps(rewritten)]
    ).fetchall()
    return replace(expression, sql=f"({query.removeprefix('SELECT ')})")


def evals_tested(connection: duckdb.DuckDBPyConnection, expression: Expression) -> dict[str, str]:
    """Give each column of evals that a condition reads, with the column of the other kind.

    The condition may be cast to a number, as in `(eval_cp > 0)::INT`. Other numbers give none.
    """
    root = _root(connection, expression.sql)
    return _evals_in(root) if expression.is_condition or _is_cast_condition(root) else {}


def evals_averaged(connection: duckdb.DuckDBPyConnection, aggregate: Expression) -> dict[str, str]:
    """Do what `evals_tested` does, for the conditions whose mean an aggregate takes."""
    averaged = (
        node["arguments"][0]["expression"]
        for node in _nodes(_root(connection, aggregate.sql))
        if node.get("function_name") in ("avg", "mean") and not node["filter"]
    )
    return _evals_in(list(filter(_is_cast_condition, averaged)))


def dropped_evals(subject: str, condition: str, how_to_leave_out: str) -> UsageError:
    """Explain that a share would silently leave out the moves with the other kind of eval."""
    return UsageError(
        f"An eval is either centipawns or a mate. {subject} is NULL for moves with the other "
        f"kind, and its share would leave them out. Write `({condition}) IS TRUE` to count them as "
        f"false, or leave them out with {how_to_leave_out}. win_percent_before and "
        "win_percent_after cover both kinds."
    )


def _is_cast_condition(node: Node) -> bool:
    return bool(node["class"] == "CAST" and node["child"]["class"] in _CONDITIONS)


def _evals_in(tree: Any) -> dict[str, str]:
    columns = list[str]()
    _with_columns_replaced(tree, lambda column, _: columns.append(column))
    return {column: _OTHER_KIND[column] for column in columns if column in _OTHER_KIND}


def _nodes(tree: Any) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for part in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(part)


def _root(connection: duckdb.DuckDBPyConnection, sql: str) -> Node:
    return dict(_parsed(connection, sql)["statements"][0]["node"]["select_list"][0])


def _parsed(connection: duckdb.DuckDBPyConnection, sql: str) -> Node:
    [(tree,)] = connection.execute("SELECT json_serialize_sql(?)", [f"SELECT {sql}"]).fetchall()
    return dict(json.loads(tree))


def _with_columns_replaced(
    tree: Any, replacement: Callable[[str, str | None], Node | None], parent: str | None = None
) -> Any:
    """Copy the tree. The columns of subqueries, and those that are tested for NULL, stay."""
    if isinstance(tree, list):
        return [_with_columns_replaced(each, replacement, parent) for each in tree]
    if not isinstance(tree, dict):
        return tree
    if tree.get("class") == "COLUMN_REF":
        column = tree["column_names"][-1].lower()
        return (parent not in _NULL_TESTS and replacement(column, parent)) or tree
    kind = tree.get("function_name", tree["type"]) if "class" in tree else parent
    return {
        key: part if key == "subquery" else _with_columns_replaced(part, replacement, kind)
        for key, part in tree.items()
    }
