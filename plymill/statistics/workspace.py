"""Running a study's SQL files, each after the tables that it needs.

A file is a Jinja template. It either defines the one table, view or set of macros that it is named
after, or is a query. If it reads what other files define, its first line names them:

    -- Needs: sides, ply_games
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from plymill.base.sqltext import render_sql
from plymill.pipeline.pgn.phases import PHASES
from plymill.statistics import bands
from plymill.statistics.jackknife import GROUPS, Sums

FOLDS = 5  # of every cross-validation
_CONSTANTS = {"groups": GROUPS, "folds": FOLDS, "speeds": bands.SPEEDS, "phases": PHASES}
_NEEDS = "-- Needs: "
_GROUP_COLUMNS = ("player_group", "opponent_group", "weight")

SumsByKey = Mapping[tuple[Any, ...], Sums]


@dataclass(frozen=True)
class _Statement:
    """A file's SQL with its values filled in, and the statements that must run before it."""

    name: str
    sql: str
    needs: tuple["_Statement", ...]


class Workspace:
    """One sample's connection, on which a study's tables are built when a query needs them.

    A table is built once. It is built again only if other values change its SQL, or that of a table
    that it needs.
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        self.is_weighted = False  # otherwise every `weight` is 1, and counting is faster
        self._folders: dict[str, str] = {}  # of each file, by its name
        self._values: dict[str, dict[str, Any]] = {}  # by folder
        self._registered: set[str] = set()
        self._built: dict[str, _Statement] = {}
        self._shown: list[str] = []  # for `take_sql`
        self._shown_tables: dict[str, _Statement] = {}
        self._shared_tables: dict[str, _Statement] = {}
        # No result depends on the order of rows, and keeping it would cost memory.
        connection.execute("SET preserve_insertion_order = false")
        self.use("statistics/sql")

    def use(self, folder: str, /, **values: Any) -> None:
        """Make a folder's SQL files known, and set values that all of them can use.

        A later call for the same folder adds values or replaces them.
        """
        for file in resources.files("plymill").joinpath(folder).iterdir():
            if self._folders.setdefault(file.name.removesuffix(".sql"), folder) != folder:
                raise ValueError(f"{folder}/{file.name} has the name of a file in another folder.")
        self._values.setdefault(folder, {}).update(values)

    def register(self, name: str, rows: pa.Table) -> None:
        """Give a table's rows from Python, in place of any file of that name."""
        self.connection.register(name, rows)
        self._registered.add(name)

    def build(self, table: str, /, **values: Any) -> None:
        """Build a table that no file's first line asks for, and keep its SQL for the report."""
        statement = self._statement(table, values)
        self._build(statement)
        self._show(statement)

    def ask(self, query: str, /, **values: Any) -> pa.Table:
        """Return a query's rows. The `values` also reach the files that it needs."""
        return self._rows(self._prepared(query, values, is_shown=False))

    def run(self, query: str, /, **values: Any) -> pa.Table:
        """Do what `ask` does, and keep the SQL for the report."""
        self._shown.append(sql := self._prepared(query, values, is_shown=True))
        return self._rows(sql)

    def stream(self, query: str, /, **values: Any) -> pa.RecordBatchReader:
        """Do what `ask` does, for more rows than may fit in memory."""
        return self.connection.sql(self._prepared(query, values, is_shown=False)).to_arrow_reader()

    def sums(self, query: str, /, keys: Sequence[str], **values: Any) -> SumsByKey:
        """Sum a query's rows for each value of the columns `keys`, in the order of those values.

        The query must also have `player_group`, `opponent_group` and `weight`. Every other column
        is a term to sum. A row with a NULL key is left out.
        """
        rows = self._prepared(query, values | {"keys": keys}, is_shown=True)
        relation = self.connection.sql(rows)
        types = dict(zip(relation.columns, relation.types, strict=True))
        terms = [name for name in types if name not in (*keys, *_GROUP_COLUMNS)]
        # Counting is four times as fast as summing exactly.
        flags = [name for name in terms if types[name] == "BOOLEAN"]
        return self._slot_sums("sums", keys, {"rows": rows, "terms": terms, "flags": flags})

    def merged_sums(self, table: str, /, keys: Sequence[str], **values: Any) -> SumsByKey:
        """Return what `sums` does, from a table that `by_slot` in `slots.sql` has already summed.

        Several figures can then share one pass over the rows. `terms` names the columns to read.
        """
        return self._slot_sums("merged_sums", keys, values | {"source": table})

    def take_sql(self, *, is_shared: bool = False) -> str:
        """Return the queries since the last call, with the tables that they need.

        A reader runs shared SQL before all the rest, so its tables are not repeated later.
        """
        if is_shared:
            self._shared_tables = self._shown_tables
        shown, self._shown, self._shown_tables = self._shown, [], dict(self._shared_tables)
        return "\n\n".join(shown)

    def _slot_sums(self, query: str, keys: Sequence[str], values: dict[str, Any]) -> SumsByKey:
        self._shown.append(sql := self._prepared(query, values | {"keys": keys}, is_shown=True))
        # `execute` binds the query once, and `sql` twice.
        return _sums_by_key(self.connection.execute(sql).fetchnumpy(), keys)

    def _prepared(self, query: str, values: dict[str, Any], *, is_shown: bool) -> str:
        """Build what the query needs, and return its SQL."""
        statement = self._statement(query, values)
        for table in statement.needs:
            self._build(table)
            if is_shown:
                self._show(table)
        return statement.sql

    def _statement(self, name: str, values: dict[str, Any]) -> _Statement:
        size = "exact_sum(weight)" if self.is_weighted else "count(*)"
        shared = _CONSTANTS | {"weighted": self.is_weighted, "size": size}
        found: dict[str, _Statement] = {}

        def rendered(name: str) -> _Statement:
            if name not in found:
                folder = self._folders[name]
                sql = render_sql(f"{folder}/{name}.sql", **values | self._values[folder] | shared)
                needs, sql = _split_off_needs(sql)
                unregistered = (need for need in needs if need not in self._registered)
                found[name] = _Statement(name, sql, tuple(map(rendered, unregistered)))
            return found[name]

        return rendered(name)

    def _build(self, table: _Statement) -> None:
        for need in table.needs:
            self._build(need)
        if self._built.get(table.name) != table:
            self.connection.execute(table.sql)
            self._built[table.name] = table

    def _show(self, table: _Statement) -> None:
        for need in table.needs:
            self._show(need)
        if self._shown_tables.get(table.name) != table:
            self._shown.append(table.sql)
            self._shown_tables[table.name] = table

    def _rows(self, sql: str) -> pa.Table:
        return self.connection.sql(sql).to_arrow_table()


def _split_off_needs(sql: str) -> tuple[list[str], str]:
    first_line, _, rest = sql.partition("\n")
    if not first_line.startswith(_NEEDS):
        return [], sql
    return [name.strip() for name in first_line.removeprefix(_NEEDS).split(",")], rest.strip()


def _sums_by_key(slot_sums: Mapping[str, Any], keys: Sequence[str]) -> SumsByKey:
    """Turn the sums of each slot, from `slots.sql`, into the sums without each group."""
    terms = [name for name in slot_sums if name not in (*keys, "slot")]
    columns = (slot_sums[key].tolist() for key in keys)
    row_keys = list(zip(*columns, strict=True)) or [()] * len(slot_sums["slot"])
    numbers = {key: number for number, key in enumerate(sorted(set(row_keys)))}
    key_numbers = np.array([numbers[key] for key in row_keys], dtype=np.int64)
    values, slots = np.zeros((len(terms), len(numbers), 3 * GROUPS)), slot_sums["slot"]
    for term, term_values in zip(terms, values, strict=True):
        term_values[key_numbers, slots] = np.ma.filled(slot_sums[term].astype(float), np.nan)
    by_player, by_opponent, by_pairing = np.split(values, 3, axis=2)
    nothing = np.zeros_like(by_player[..., :1])
    left_out = np.concatenate([nothing, by_player + by_opponent, by_pairing], axis=2)
    replicates = by_player.sum(axis=2, keepdims=True) - left_out
    rows = by_player[terms.index("rows")].copy()
    return {
        key: Sums(dict(zip(terms, replicates[:, number], strict=True)), rows[number])
        for key, number in numbers.items()
    }
