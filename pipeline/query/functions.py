"""Python functions for SQL that live as long as their database.

DuckDB frees a connection's functions when the connection is closed or collected. An unfinished
Arrow reader or a cursor can still call them after that, which crashes the process. A view keeps
the object that it reads, so each group of functions is also an empty view in a schema of its own.
"""

from collections.abc import Callable
from typing import Any

import duckdb
import pyarrow as pa


class Functions:
    """A group of functions. It takes the place of an earlier group of the same name."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, group: str) -> None:
        self._connection = connection
        self._kept = _Keeper()
        with connection.cursor() as cursor:  # so that `USE` does not change the user's schema
            cursor.execute("CREATE SCHEMA IF NOT EXISTS _functions; USE _functions")
            cursor.from_arrow(self._kept).create_view(f"_{group}_functions", replace=True)

    def define(self, name: str, function: Callable[..., Any], *types: Any, **options: Any) -> None:
        """Define a function, with the arguments of DuckDB's `create_function`."""
        self._kept.functions.append(function)
        self._connection.create_function(name, function, *types, **options)


class _Keeper:
    def __init__(self) -> None:
        self.functions: list[Callable[..., Any]] = []

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pa.table({"nothing": pa.nulls(0)}).__arrow_c_stream__(requested_schema)
