"""The SQL of the methods, and a DuckDB database to run it in."""

import json
from collections.abc import Iterable, Sequence
from importlib import resources

import duckdb
import msgspec
import msgspec.inspect as kinds

from plymill.schemas.method import Method

MACRO_FILES = ("formulas", "grading", "scoring")


def read_sql(name: str) -> str:
    return (resources.files("plymill.schemas") / "sql" / f"{name}.sql").read_text("utf-8")


def quoted(text: str) -> str:
    """`text` as a SQL string."""
    return "'" + text.replace("'", "''") + "'"


def quoted_list(texts: Iterable[str]) -> str:
    return "[" + ", ".join(map(quoted, texts)) + "]"


def _sql_type(kind: kinds.Type) -> str:
    match kind:
        case kinds.StructType(fields=fields):
            members = (f'"{field.name}" {_sql_type(field.type)}' for field in fields)
            return f"STRUCT({', '.join(members)})"
        case kinds.UnionType(types=(first, *_)):
            return _sql_type(first)
    scalars = {kinds.IntType: "INTEGER", kinds.FloatType: "DOUBLE", kinds.BoolType: "BOOLEAN"}
    return scalars.get(type(kind), "VARCHAR")


def macro_script(methods: Sequence[Method]) -> str:
    """The statements that define the methods' parameters and every formula."""
    # Every use of a parameter expands `_method`, and a JSON string binds much faster than a struct.
    branches = "".join(
        f"\n    WHEN {quoted(method.name)} THEN {quoted(json.dumps(msgspec.to_builtins(method)))}"
        for method in methods
    )
    unknown = f". Choose from {', '.join(m.name for m in methods)}, or add one with --method-file."
    parameters = (
        f"CREATE TYPE _parameters AS {_sql_type(kinds.type_info(Method))};\n\n"
        f"CREATE MACRO _method(method_name) AS CASE method_name{branches}\n"
        f"    ELSE error(concat('There is no method ', method_name, {quoted(unknown)}))\n"
        "END::JSON::_parameters;\n"
    )
    return "\n".join([parameters, *map(read_sql, MACRO_FILES)])


def open_database(**settings: str | int | bool) -> duckdb.DuckDBPyConnection:
    """An empty database in memory that never reaches for the network."""
    return duckdb.connect(config={"autoinstall_known_extensions": False, **settings})
