"""Reading the games that `plymill tune` is given, from dumps or from a lake."""

from pathlib import Path

import pyarrow as pa

from plymill.api.grading import grade
from plymill.api.keywords import read_options
from plymill.api.querying import connected, open_scope, retried_if_stale
from plymill.base.assets import read_asset
from plymill.base.errors import PlymillError
from plymill.pipeline.lake.lake import Lake
from plymill.schemas.query_options import (
    ScopeOptions,
)
from plymill.schemas.tables import GAMES, PLIES, conform


def games_of_dumps(dump: str, scratch: Path, limit: int) -> tuple[str, pa.Table, pa.Table]:
    """A name for the dump, and the rows of its first games that have evals."""
    summary = grade(dump, scratch, evals="embedded", limit=limit, jobs=1)
    names = ", ".join(each.name for each in Lake.open(scratch).state.runs[summary.run].dumps)
    if not summary.graded + summary.already_in_lake:
        raise PlymillError(
            f"No game of {names} has [%eval] comments. Name a dump that has some, or grade games "
            "with --preset deep and name that analysis with --reference."
        )
    return names, *_rows(scratch, None, summary.run, limit, seed=0)


def games_of_lake(
    lake: str, analysis: str, limit: int, seed: int
) -> tuple[str, pa.Table, pa.Table]:
    """The analysis's full name, and the rows of a random choice of its games."""
    name = Lake.open(lake).state.find_analysis(analysis).name
    return name, *_rows(lake, name, None, limit, seed)


@retried_if_stale
def _rows(
    lake: str | Path, analysis: str | None, run: str | None, limit: int, seed: int
) -> tuple[pa.Table, pa.Table]:
    options = read_options(ScopeOptions, {"analysis": analysis, "run": run})
    with connected(open_scope(lake, options)) as database:
        games = database.sql(
            read_asset("workers/tuning/games.sql"), params={"seed": str(seed), "limit": limit}
        ).to_arrow_table()
        database.register("chosen", games)
        plies = database.sql(
            read_asset("workers/tuning/plies.sql"), params={"seed": str(seed)}
        ).to_arrow_table()
    return conform(games, GAMES), conform(plies, PLIES)
