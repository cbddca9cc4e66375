"""Warnings for someone whose own SQL would give a wrong answer without an error."""

from collections.abc import Iterator

import duckdb

from plymill.base.assets import read_asset
from plymill.base.sqltext import render_sql
from plymill.pipeline.query.provenance import games_by_run
from plymill.pipeline.query.snapshot import Snapshot
from plymill.pipeline.query.unions import outermost, share_a_dump
from plymill.pipeline.query.weights import Weights, has_design
from plymill.schemas.layers import layer_flags


def unequal_weights(connection: duckdb.DuckDBPyConnection, snapshot: Snapshot) -> str | None:
    """One warning for all analyses, if the games of any had unequal chances of being chosen."""
    if not has_design(snapshot.runs):
        return None
    games = games_by_run(snapshot)
    runs = outermost([run for run in snapshot.runs if games[run.id]])
    query = render_sql(
        "pipeline/query/unequal_weights.sql",
        runs=[run.id for run in runs],
        runs_overlap=share_a_dump(runs, snapshot.lake.state.known_runs),
    )
    by_analysis = {
        analysis: Weights(spread, are_known)
        for analysis, are_known, spread in connection.sql(query).fetchall()
    }
    unequal = {analysis: weights for analysis, weights in by_analysis.items() if weights.vary}
    if not unequal:
        return None
    whose = f"The games of {' and '.join(unequal)}" if len(snapshot.analyses) > 1 else "These games"
    problem = f"{whose} were sampled with unequal weights, so a plain mean or count is biased."
    if all(weights.are_known for weights in unequal.values()):
        return (
            f"{problem} Weight it by player_games.sample_weight, or use `plymill estimate`, which "
            "also gives an interval."
        )
    return (
        f"{problem} The weights of these runs together are not known, so sample_weight is 1 and "
        "`plymill estimate` cannot use them. Choose one sample with --run; `FROM runs` lists them."
    )


def missing_rows(
    connection: duckdb.DuckDBPyConnection, snapshot: Snapshot, kind: str
) -> Iterator[str]:
    """A warning for each analysis that has games without this kind of layer."""
    for analysis, layers in snapshot.current_layers.items():
        layer = layers.get(kind)
        covered, games = coverage(connection, snapshot, analysis, layer.key if layer else "")
        if covered < games:
            extent = f"only {covered:,}" if covered else "none"
            choice = f" --analysis {analysis}" if len(snapshot.lake.state.analyses) > 1 else ""
            command = f"plymill grade {layer_flags(kind, layer)}{choice}"
            yield (
                f"The {kind} layer covers {extent} of the {games:,} games of {analysis}, so this "
                f"query misses rows. Add them with `{command}`, and then "
                "start `plymill sql` again."
            )


def coverage(
    connection: duckdb.DuckDBPyConnection, snapshot: Snapshot, analysis: str, layer: str
) -> tuple[int, int]:
    """Count the games that the layer covers, and all games. The log counts only whole files."""
    if snapshot.has_games_of_other_runs:
        query = read_asset("pipeline/query/coverage.sql")
        [(covered, games)] = connection.execute(
            query, {"analysis": analysis, "layer": layer}
        ).fetchall()
        return covered, games
    return (
        sum(file.rows for file in snapshot.files_of("layer_games") if file.scope == layer),
        sum(part.games.rows for part in snapshot.parts if part.games.analysis == analysis),
    )
