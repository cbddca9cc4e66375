"""Running the templates in `sql/` over a lake, and keeping the SQL that made each table."""

import logging
import time
from collections.abc import Iterable, Sequence
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from plymill.pipeline.grading.macros import render_sql
from plymill.pipeline.pgn.phases import PHASES
from plymill.pipeline.research.statistics import bands
from plymill.pipeline.research.statistics.figures import Figure, Table
from plymill.pipeline.research.statistics.jackknife import GROUPS, Cell
from plymill.pipeline.research.statistics.metrics import metrics_of
from plymill.schemas.method import Method

FOLDS = 5  # of every cross-validation
_SECONDS_WORTH_A_WORD = 5
_CONSTANTS = {"groups": GROUPS, "folds": FOLDS, "speeds": bands.SPEEDS, "phases": PHASES}

_log = logging.getLogger(__name__)


class Workspace:
    """A connection on which the working tables are built."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, methods: Sequence[Method]) -> None:
        self.metrics = metrics_of(methods)
        # A fitted method scores single moves as Lichess does, so it has no figures on them.
        self.methods = [method for method in methods if not method.strength]
        self.all_methods = methods
        # Only players that no fit has seen can judge how well the metrics track rating.
        self.held_out_percent = min(
            (m.strength.held_out_percent for m in methods if m.strength), default=None
        )
        self.connection = connection
        self.is_weighted = False  # otherwise every `weight` is 1, and counting is faster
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

    def run_parts(self, template: str, **values: Any) -> list[pa.Table]:
        """As `run`, for each of the `parts` of this workspace's cells."""
        return [self.run(template, **values)]

    def cells(self, template: str, **values: Any) -> dict[tuple[Any, ...], Cell]:
        """Sum the template's rows for each key, in the keys' order.

        Its columns are the keys, then `own` and `rival`, the groups of the player and the
        opponent, then `weight`, then the terms to sum. A row with a NULL key is left out.
        """
        rows = self._render(template, values)
        query = self.connection.sql(rows)
        columns = query.columns
        keys, terms = columns[: columns.index("own")], columns[columns.index("weight") + 1 :]
        # Counting is four times as fast as summing exactly.
        flags = [name for name, kind in zip(columns, query.types, strict=True) if kind == "BOOLEAN"]
        sums = self.run("sums", rows=rows, keys=keys, terms=terms, flags=flags)
        return _cells(sums, keys, ["rows", "n", *terms])

    def table(self, name: str, figures: Iterable[Figure]) -> Table:
        """Computes the figures, which are given lazily."""
        started = time.monotonic()
        table = Table(name, tuple(figures), self.take_sql())
        if (seconds := time.monotonic() - started) > _SECONDS_WORTH_A_WORD:
            _log.info("Computed %s in %.0f s.", name, seconds)
        return table

    def take_sql(self) -> str:
        """What has run since the last call."""
        statements, self._statements = self._statements, []
        return "\n\n".join(statements)

    def _rows(self, sql: str) -> pa.Table:
        rows = self.connection.sql(sql)
        return pa.table({}) if rows is None else rows.to_arrow_table()

    def _render(self, template: str, values: dict[str, Any]) -> str:
        known: dict[str, object] = {
            "metrics": self.metrics,
            "methods": self.methods,
            "weighted": self.is_weighted,
            "held_out_percent": self.held_out_percent,
            "size": "exact_sum(weight)" if self.is_weighted else "count(*)",
        }
        path = f"pipeline/research/statistics/sql/{template}.sql"
        return render_sql(path, **_CONSTANTS, **known, **values)


def _cells(sums: pa.Table, keys: list[str], terms: list[str]) -> dict[tuple[Any, ...], Cell]:
    row_keys = list(zip(*(sums[key].to_pylist() for key in keys), strict=True))
    numbers = {key: number for number, key in enumerate(sorted(set(row_keys)))}
    cell_numbers = np.array([numbers[key] for key in row_keys], dtype=np.int64)
    values = np.zeros((len(terms), len(numbers), 3 * GROUPS))
    for term, of_term in zip(terms, values, strict=True):
        of_term[cell_numbers, sums["slot"].to_numpy()] = sums[term].to_numpy()
    own, rival, pairing = np.split(values, 3, axis=2)
    left_out = np.concatenate([np.zeros_like(own[..., :1]), own + rival, pairing], axis=2)
    replicates = own.sum(axis=2, keepdims=True) - left_out
    return {
        key: Cell(dict(zip(terms, replicates[:, number], strict=True)), own[0, number].copy())
        for key, number in numbers.items()
    }
