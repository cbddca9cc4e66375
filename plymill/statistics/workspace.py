"""Running the templates in `sql/` over a lake, and keeping the SQL that made each table."""

import functools
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from plymill.base.sqltext import render_sql
from plymill.pipeline.pgn.phases import PHASES
from plymill.pipeline.query.filters import described_macro
from plymill.schemas.method import Method
from plymill.statistics import bands
from plymill.statistics.jackknife import GROUPS, Sums
from plymill.statistics.metrics import metrics_of

FOLDS = 5  # of every cross-validation
_CONSTANTS = {"groups": GROUPS, "folds": FOLDS, "speeds": bands.SPEEDS, "phases": PHASES}

SumsByKey = Mapping[tuple[Any, ...], Sums]


class Workspace:
    """One sample's connection, on which its working tables are built."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, methods: Sequence[Method]) -> None:
        self.metrics = metrics_of(methods)
        # A fitted method scores single moves as Lichess does, so it has no figures on them.
        self.methods = [method for method in methods if not method.fit]
        # Only players that no fit has seen can judge how well the metrics track rating.
        self.held_out_percent = min(
            (m.fit.held_out_percent for m in methods if m.fit), default=None
        )
        self.connection = connection
        self.is_weighted = False  # otherwise every `weight` is 1, and counting is faster
        self.named_players: Sequence[str] = ()  # by --player
        self._statements: list[str] = []
        # No result depends on the order of rows, and keeping it would cost memory.
        connection.execute("SET preserve_insertion_order = false")

    def run(self, template: str, **values: Any) -> pa.Table:
        """The rows of the template's last statement. The SQL is kept for the report."""
        self._statements.append(self._render(template, values))
        return self._rows(self._statements[-1])

    def ask(self, template: str, **values: Any) -> pa.Table:
        """As `run`, for a query that no table builds on."""
        return self._rows(self._render(template, values))

    def sums(self, template: str, **values: Any) -> SumsByKey:
        """Sum the template's rows for each key, in the keys' order.

        Its columns are one or more keys, then `player_group`, `opponent_group` and `weight`, then
        the terms to sum. A row with a NULL key is left out. A template may also give the sums
        itself, with the columns of `sums.sql`.
        """
        self._statements.append(self._summed(self._render(template, values)))
        return _sums_by_key(self._rows(self._statements[-1]))

    def store_sums(self, name: str, template: str, **values: Any) -> None:
        """As `sums`, into the table `name`, so that several figures need one pass over the rows."""
        sums = self._summed(self._render(template, values))
        self._statements.append(f"CREATE OR REPLACE TEMP TABLE {name} AS\n{sums}")
        self.connection.execute(self._statements[-1])

    def take_sql(self) -> str:
        """What has run since the last call."""
        statements, self._statements = self._statements, []
        return "\n\n".join(statements)

    def _summed(self, rows: str) -> str:
        query = self.connection.sql(rows)
        columns = query.columns
        if "slot" in columns:
            return rows
        keys = columns[: columns.index("player_group")]
        terms = columns[columns.index("weight") + 1 :]
        # Counting is four times as fast as summing exactly.
        flags = [name for name, kind in zip(columns, query.types, strict=True) if kind == "BOOLEAN"]
        return self._render("sums", {"rows": rows, "keys": keys, "terms": terms, "flags": flags})

    def _rows(self, sql: str) -> pa.Table:
        rows = self.connection.sql(sql)
        return pa.table({}) if rows is None else rows.to_arrow_table()

    def _render(self, template: str, values: dict[str, Any]) -> str:
        known: dict[str, object] = {
            "metrics": self.metrics,
            "methods": self.methods,
            "described_macro": described_macro(self.named_players),
            "weighted": self.is_weighted,
            "held_out_percent": self.held_out_percent,
            "size": "exact_sum(weight)" if self.is_weighted else "count(*)",
        }
        return render_sql(_paths()[template], **_CONSTANTS, **known, **values)


@functools.cache
def _paths() -> dict[str, str]:
    """The path of each SQL file by its name."""
    studies = ("selection", "estimate", "player", "compare", "calibrate")
    folders = ["statistics/sql", *(f"studies/{study}/sql" for study in studies)]
    return {
        file.name.removesuffix(".sql"): f"{folder}/{file.name}"
        for folder in folders
        for file in resources.files("plymill").joinpath(folder).iterdir()
    }


def _sums_by_key(group_sums: pa.Table) -> SumsByKey:
    """Turn the sums of each group, from `sums.sql`, into the sums without each group."""
    columns = group_sums.column_names
    keys, terms = columns[: columns.index("slot")], columns[columns.index("slot") + 1 :]
    row_keys = list(zip(*(group_sums[key].to_pylist() for key in keys), strict=True))
    numbers = {key: number for number, key in enumerate(sorted(set(row_keys)))}
    key_numbers = np.array([numbers[key] for key in row_keys], dtype=np.int64)
    values = np.zeros((len(terms), len(numbers), 3 * GROUPS))
    for term, term_values in zip(terms, values, strict=True):
        term_values[key_numbers, group_sums["slot"].to_numpy()] = group_sums[term].to_numpy()
    by_player, by_opponent, by_pairing = np.split(values, 3, axis=2)
    nothing = np.zeros_like(by_player[..., :1])
    left_out = np.concatenate([nothing, by_player + by_opponent, by_pairing], axis=2)
    replicates = by_player.sum(axis=2, keepdims=True) - left_out
    return {
        key: Sums(dict(zip(terms, replicates[:, number], strict=True)), by_player[0, number].copy())
        for key, number in numbers.items()
    }
