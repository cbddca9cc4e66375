"""How far an analysis agrees with a reference, on the games that they share."""

import logging
from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from plymill.base.assets import read_asset
from plymill.base.sqltext import render_sql
from plymill.pipeline.lake.state import LakeState
from plymill.pipeline.query.rating_pools import RatingPools
from plymill.schemas.method import Method
from plymill.statistics.bands import ALL
from plymill.studies.fidelity.bootstrap import Bootstrap, Floats, Ratio
from plymill.studies.fidelity.levels import (
    HIGHEST_MINUS_LOWEST,
    THIRDS,
    GameLevel,
    levels_of,
)

# Graded at a time, which bounds the memory: about 150,000 plies for each analysis.
BATCH_GAMES = 2000

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Benchmark:
    """What every analysis is measured against, and how."""

    reference: str
    baseline: str | None  # another analysis, whose ratios are subtracted game by game
    method: Method
    runs: tuple[str, ...]
    seed: int
    condition: str = "true"  # SQL over `games`
    splits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Measurement:
    measure: str
    ratio: Ratio
    difference: Ratio | None = None  # from the baseline's


@dataclass(frozen=True)
class Agreement:
    analysis: str
    games: int
    measurements: tuple[Measurement, ...]
    split: str = ALL
    level: str = ALL
    levels: tuple["Agreement", ...] = ()  # one for each level of each split

    def __getitem__(self, measure: str) -> Measurement:
        return next(
            measurement for measurement in self.measurements if measurement.measure == measure
        )


def measure_agreement(
    connection: duckdb.DuckDBPyConnection, state: LakeState, analysis: str, benchmark: Benchmark
) -> Agreement | None:
    """Compare an analysis with the reference, or return None if they share no game.

    `connection` must see every analysis of the lake.
    """
    baseline = benchmark.baseline if benchmark.baseline != analysis else None
    sides = [analysis, baseline] if baseline else [analysis]
    names = {"analyses": [benchmark.reference, *sides]}
    connection.execute(_sql("ratios"))
    connection.sql(f"FROM games WHERE {benchmark.condition}").create_view("filtered_games")
    connection.execute(_sql("shared"), names | {"runs": benchmark.runs, "batch_games": BATCH_GAMES})
    games = len(connection.table("shared"))
    if not games:
        return None
    pools = RatingPools.of(connection, "shared")
    if pools.condition and set(benchmark.splits) - {"speed"}:
        _log.warning("%s", *pools.caveats(f"The levels of rating for {analysis} use"))
        connection.execute(render_sql("studies/fidelity/sql/one_pool.sql", in_pool=pools.condition))
    levels = levels_of(connection.sql(_sql("players")).to_arrow_table(), benchmark.splits)
    bootstraps: dict[tuple[str, GameLevel], Bootstrap] = {}
    for batch in range(-(-games // BATCH_GAMES)):
        asked = {"batch": batch, "reference": benchmark.reference, "method": benchmark.method.name}
        rows: pa.Table = connection.sql(_sql("agreement"), params=names | asked).to_arrow_table()
        measures = rows.column_names[4:]
        for side in sides:
            players = rows.filter(pc.field("analysis") == side)
            pairs = _pairs(players.select(measures))
            for level in levels:
                # A game's two players are resampled together.
                counts = level.holds(players).reshape(-1, 2)
                of_games = np.einsum("gp,gpmk->gmk", counts, pairs.reshape(*counts.shape, -1, 2))
                if not batch:
                    bootstraps[side, level] = Bootstrap(len(measures), benchmark.seed)
                bootstraps[side, level].add(of_games, counts.any(axis=1).sum())
    measures = [name.replace("score", benchmark.method.move.measure) for name in measures]

    def at(level: GameLevel) -> Agreement:
        own = bootstraps[analysis, level]
        differences = (
            own.ratios(bootstraps[baseline, level]) if baseline else [None] * len(measures)
        )
        measurements = tuple(map(Measurement, measures, own.ratios(), differences))
        return Agreement(analysis, int(own.games), measurements, level.split, level.name)

    whole, *parts = map(at, levels)
    thirds = [bootstraps[analysis, level] for level in levels if level.split == THIRDS]
    if len(thirds) > 1:  # ratings may all be the same
        gaps = tuple(map(Measurement, measures, thirds[-1].ratios(minus=thirds[0])))
        fewest = int(min(thirds[0].games, thirds[-1].games))
        parts.append(Agreement(analysis, fewest, gaps, THIRDS, HIGHEST_MINUS_LOWEST))
    costs = (
        Measurement("cpu_ms_per_ply", _cpu_ms_per_ply(state, analysis)),
        Measurement("reference_cpu_ms_per_ply", _cpu_ms_per_ply(state, benchmark.reference)),
    )
    return Agreement(analysis, games, whole.measurements + costs, levels=tuple(parts))


def _sql(name: str) -> str:
    return read_asset(f"studies/fidelity/sql/{name}.sql")


def _pairs(rows: pa.Table) -> Floats:
    columns = [pc.list_flatten(column).to_numpy().reshape(-1, 2) for column in rows.columns]
    return np.stack(columns, axis=1)


def _cpu_ms_per_ply(state: LakeState, analysis: str) -> Ratio:
    """Return an analysis's cost over all of its games, since the log keeps CPU time by file and not
    by game.
    """
    parts = state.parts(analysis)
    seconds = sum(part.games.cpu_seconds for part in parts)
    plies = sum(part.plies.rows for part in parts)
    return Ratio(round(1000 * seconds / plies, 6) if seconds and plies else None)
