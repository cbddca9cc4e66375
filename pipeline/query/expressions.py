"""Checking the user's SQL before any row is read."""

import re
from dataclasses import dataclass

import duckdb
from duckdb.sqltypes import DuckDBPyType

from plymill.base.checking import did_you_mean
from plymill.base.errors import UsageError
from plymill.base.plaintext import printable
from plymill.pipeline.query.filters import one_expression

_UNKNOWN_COLUMN = re.compile(r'Referenced column "(.*?)" not found')
_NOT_FOR_CONDITIONS = re.compile(r"No function matches .* '(\w+)\(BOOLEAN\)'")
_NUMBER_TYPES = {"float", "double", "decimal"} | {
    sign + size
    for sign in ("", "u")
    for size in ("tinyint", "smallint", "integer", "bigint", "hugeint")
}


@dataclass(frozen=True)
class Expression:
    sql: str  # in brackets
    type: DuckDBPyType

    @property
    def is_number(self) -> bool:
        return self.type.id in _NUMBER_TYPES

    @property
    def is_condition(self) -> bool:
        return self.type.id == "boolean"


def checked(connection: duckdb.DuckDBPyConnection, source: str, text: str, role: str) -> Expression:
    """`text`, if it gives one value for each row of `source`. `role` names it in messages."""
    sql, types = _bound(connection, source, text, role)
    try:
        connection.sql(f"SELECT {sql}, count(*) FROM {source} GROUP BY 1").types  # noqa: B018
    except duckdb.BinderException:
        types = []
    if len(types) != 1:
        raise UsageError(
            f"{role} `{printable(text)}` must give one value for each row, from that row alone. "
            "Leave out aggregates and window functions: write `acpl`, not `avg(acpl)`."
        )
    return Expression(sql, types[0])


def checked_aggregate(
    connection: duckdb.DuckDBPyConnection, no_rows: str, text: str, role: str
) -> Expression:
    """Return `text`, if it gives one value for all rows of a table. `no_rows` is an empty one."""
    sql, types = _bound(connection, no_rows, text, role)
    if len(types) != 1 or len(connection.sql(f"SELECT {sql} FROM {no_rows}")) != 1:
        raise UsageError(
            f"{role} `{printable(text)}` must give one value for all of a side's moves. Use an "
            "aggregate and no window function: write `avg(cp_loss)`, not `cp_loss`."
        )
    return Expression(sql, types[0])


def _bound(
    connection: duckdb.DuckDBPyConnection, source: str, text: str, role: str
) -> tuple[str, list[DuckDBPyType]]:
    """Return the expression's SQL, and the types of the columns that it gives."""
    sql = one_expression(text, f"{role} takes one SQL expression, and no other part of a query.")
    try:
        return sql, connection.sql(f"SELECT {sql} FROM {source}").types
    except (duckdb.ProgrammingError, duckdb.NotSupportedError) as error:
        cause = cause_of(error, connection.sql(f"FROM {source}").columns)
        raise UsageError(f"{role} `{printable(text)}` is not valid here. {cause}") from None


def cause_of(error: duckdb.Error, columns: list[str]) -> str:
    """Say in one line what is wrong with the user's SQL. It may suggest one of `columns`."""
    # The rest of DuckDB's message shows our query, which the user never wrote.
    message, _, _ = str(error).partition("\n\nLINE")
    if function := _NOT_FOR_CONDITIONS.search(message):
        return (
            f"{function[1]} takes a number. For a condition, write {function[1]}((CONDITION)::INT)."
        )
    cause = " ".join(map(printable, message.splitlines()))
    # DuckDB's own candidates miss a longer name, such as `game_speed` for `speed`.
    if unknown := _UNKNOWN_COLUMN.search(message):
        cause += f".{did_you_mean(unknown[1].lower(), columns)}"
    return cause
