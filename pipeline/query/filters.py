"""The filters of `grade`, as a SQL condition on graded games."""

from collections.abc import Sequence

import duckdb

from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.base.sqltext import render_sql
from plymill.schemas.analysis import Analysis
from plymill.schemas.selection import Filters


def filter_condition(
    filters: Filters, analysis: Analysis, where: str | None = None, *, are_dated: bool = False
) -> str:
    """Give a condition on `games`. `analysis` is the one that must know of embedded evals.

    With `are_dated`, every game has a day, so its tags need not be read for one.
    """
    if filters.has_evals is not None and analysis.engine:
        raise UsageError(
            "An engine's analysis does not record whether a game came with evals. Give "
            "--has-evals or --no-evals to `plymill grade`, and name that run here with --run."
        )
    condition = render_sql("pipeline/query/filters.sql", filters=filters, are_dated=are_dated)
    if where is None:
        return condition
    usage = "--where takes one SQL condition on `games`, such as \"eco LIKE 'B%'\"."
    return f"{condition}\n    AND {one_expression(where, usage)}"


def described_macro(players: Sequence[str]) -> str:
    """Give the SQL that defines `is_described(player_id)`, for the names of --player."""
    return render_sql("pipeline/query/is_described.sql", players=players)


def one_expression(text: str, usage: str) -> str:
    """Return the text as one expression in brackets.

    It is parsed and written again, so that it cannot reach past them.
    """
    try:
        return f"({duckdb.SQLExpression(text)})"
    except (duckdb.Error, TypeError) as error:
        raise UsageError(f"{usage} {printable(str(error).splitlines()[0])}") from None
