"""The rows of `analyses`, `runs`, `methods` and `nights`."""

import json
from collections import Counter
from collections.abc import Sequence

import msgspec
import pyarrow as pa

from plymill.pipeline.lake.nights import recorded_nights
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.query.unions import shares_of
from plymill.pipeline.query.weights import chances_are_known, common_weight, has_design, run_weight
from plymill.schemas.method import Method
from plymill.schemas.provenance import ANALYSES, METHODS, NIGHTS, RUNS


def analysis_rows(snapshot: Snapshot) -> pa.Table:
    rows = []
    for analysis in snapshot.analyses:
        parts = snapshot.lake.state.parts(analysis.name)
        engine = analysis.engine
        rows.append(
            {
                "analysis": analysis.name,
                "engine": engine and engine.name,
                "network": engine and engine.network,
                "probe": engine and engine.probe,
                "settings": json.dumps(analysis.shown_settings),
                "games": sum(part.games.rows for part in parts),
                "plies": sum(part.plies.rows for part in parts),
                "cpu_seconds": sum(p.games.cpu_seconds + p.plies.cpu_seconds for p in parts),
            }
        )
    return pa.Table.from_pylist(rows, ANALYSES)


def games_by_run(snapshot: Snapshot) -> Counter[str]:
    games = Counter[str]()
    for file in snapshot.lake.state.files_of("run_games"):
        games[file.scope] += file.rows
    return games


def run_rows(snapshot: Snapshot) -> pa.Table:
    games = games_by_run(snapshot)
    rows = [
        msgspec.structs.asdict(run)
        | msgspec.structs.asdict(run.tally)
        | {
            "run": run.id,
            "dumps": [dump.name for dump in run.dumps],
            "dump_ids": [dump.id for dump in run.dumps],
            "selection": msgspec.json.encode(run.selection).decode(),
            "games": games[run.id],
            "filtered": sum(run.tally.filtered.values()),
            "rejected": sum(run.tally.rejected.values()),
            "pending": run.tally.pending,
            "filtered_by_reason": run.tally.filtered,
            "rejected_by_reason": run.tally.rejected,
        }
        for run in snapshot.runs
    ]
    return pa.Table.from_pylist(rows, RUNS)


def design_rows(snapshot: Snapshot) -> pa.Table:
    runs = snapshot.runs
    listed = games_by_run(snapshot)
    # As they were drawn, so that neither a deletion nor an export changes the other games' weights.
    sizes = {run.id: listed[run.id] + run.deleted + run.not_exported for run in runs}
    by_run = shares_of(runs, sizes)
    shares = [by_run.get(run.id) for run in runs]
    return pa.table(
        {
            "run": pa.array([run.id for run in runs], pa.string()),
            "analysis": pa.array([run.analysis for run in runs], pa.string()),
            "run_weight": pa.array(map(run_weight, runs), pa.float64()),
            "has_source": pa.array([bool(run.selection.from_runs) for run in runs], pa.bool_()),
            "population": pa.array([each and each.population for each in shares], pa.int32()),
            "share": pa.array([each and each.share for each in shares], pa.float64()),
        }
    )


def analysis_design_rows(snapshot: Snapshot) -> pa.Table:
    """Describe the weights of each analysis.

    `common_weight` is None where each game has a weight of its own.
    """
    known, rows = snapshot.lake.state.known_runs, []
    for analysis in snapshot.analyses:
        runs = [run for run in snapshot.runs if run.analysis == analysis.name]
        rows.append(
            {
                "analysis": analysis.name,
                "common_weight": None if has_design(runs) else common_weight(runs, known),
                "chances_are_known": chances_are_known(runs, known),
            }
        )
    columns = {
        "analysis": pa.string(),
        "common_weight": pa.float64(),
        "chances_are_known": pa.bool_(),
    }
    return pa.Table.from_pylist(rows, pa.schema(columns))


def reader_rows(snapshot: Snapshot) -> pa.Table:
    """List each run's dumps, with the version of the reader that has read all of the dump, or else
    0.
    """
    rows = [
        {
            "analysis": run.analysis,
            "dump_id": dump.id,
            "version": dump.reader_version if dump.complete else 0,
        }
        for run in snapshot.lake.state.runs.values()
        for dump in run.dumps
    ]
    schema = pa.schema({"analysis": pa.string(), "dump_id": pa.string(), "version": pa.int32()})
    return pa.Table.from_pylist(rows, schema)


def method_rows(methods: Sequence[Method]) -> pa.Table:
    rows = [
        {
            "method": method.name,
            "description": method.description,
            "score_column": method.score_column,
            "parameters": json.dumps(method.parameters),
        }
        for method in methods
    ]
    return pa.Table.from_pylist(rows, METHODS)


def night_rows(snapshot: Snapshot) -> pa.Table:
    rows = [
        msgspec.structs.asdict(night)
        | {
            "seconds": (night.finished - night.started).total_seconds(),
            "cpu_seconds": sum(run.summary.cpu_seconds for run in night.runs)
            + sum(layer.cpu_seconds for run in night.runs for layer in run.summary.layers),
            "runs": [run.summary.run for run in night.runs],
            "dumps": [run.dump for run in night.runs],
            "dumps_left": night.left,
        }
        for night in recorded_nights(snapshot.lake.store)
    ]
    return pa.Table.from_pylist(rows, NIGHTS)
