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
    sql = one_expression(text, f"{role} takes one SQL expression, and no other part of a query.")
    try:
        types = connection.sql(f"SELECT {sql} FROM {source}").types
    except (duckdb.ProgrammingError, duckdb.NotSupportedError) as error:
        cause = _cause(error, connection.sql(f"FROM {source}").columns)
        raise UsageError(f"{role} `{printable(text)}` is not valid here. {cause}") from None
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


def _cause(error: duckdb.Error, columns: list[str]) -> str:
    # The rest of DuckDB's message shows our query, which the user never wrote.
    message, _, _ = str(error).partition("\n\nLINE")
    cause = " ".join(map(printable, message.splitlines()))
    # DuckDB's own candidates miss a longer name, such as `game_speed` for `speed`.
    if unknown := _UNKNOWN_COLUMN.search(message):
        cause += f".{did_you_mean(unknown[1].lower(), columns)}"
    return cause
